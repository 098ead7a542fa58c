"""One command of a step, parsed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Effect = Literal["look", "read", "check", "write", "delete", "publish", "network", "unknown"]
"""What running a command does.

- look: finds one's way or prints (`ls`, `cat`, `grep`, `echo`), as the Read and Grep tools do
- read: asks a program or a service, and changes nothing (`git status`, an HTTP GET)
- check: builds, tests, lints or formats
- write: changes something on this machine
- delete: destroys something, here or elsewhere
- publish: changes something that other people see
- network: calls another machine, and is not known to be a read
- unknown: a local program that the table does not know, such as a project's own script
"""

Status = Literal["ok", "failed", "refused", "unknown"]

GUARDED: tuple[Effect, ...] = ("network", "publish", "delete")
"""The effects that wait for the user's request."""

_BY_GRAVITY: tuple[Effect, ...] = ("look", "read", "check", "write", "unknown", *GUARDED)


def gravest(effects: Iterable[Effect]) -> Effect:
    """The effect of doing all of these. Nothing is known of doing none."""
    return max(effects, key=_BY_GRAVITY.index, default="unknown")


@dataclass(frozen=True, slots=True)
class Word:
    value: str
    """With quoting removed."""
    source: str
    """As it was written."""
    role: Literal["env", "name", "flag", "value", "argument"]
    """`name`: the program, its runner and its subcommands. `value`: of the flag before it."""

    @property
    def flag(self) -> str | None:
        """The flag's name, without the value of `--name=value`."""
        return self.value.partition("=")[0] if self.role == "flag" else None


@dataclass(frozen=True, slots=True)
class Command:
    """A simple command without `cd`, redirections or the filters that it was piped into."""

    key: str
    """What tells it apart from other commands, whatever its arguments.

    `git commit`, `mise run lint`, `python -m pytest`, `bin/test`; for an API call the method and
    URL template, `gh api GET repos/*/*/pulls/*/comments`; for an MCP call the tool's name.
    """
    words: tuple[Word, ...]
    effect: Effect
    status: Status
    """Its own status, which a pipe or a later command in the same step can hide."""
    stock: bool
    """Any agent knows it, and it is the same in every project: `git status`, `pytest`."""
    folder: str = "."
    """Where it ran, relative to the project's root, after any `cd`."""
    edits: bool = False
    """It writes a file as the Edit and Write tools do: `sed -i`, `cat > notes.md`."""
    fed: bool = False
    """Its input came from a pipe, a file or a heredoc, so its words alone do not repeat it."""

    @property
    def text(self) -> str:
        return " ".join(word.source for word in self.words)

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple(word.value for word in self.words if word.role == "flag")

    @property
    def arguments(self) -> tuple[str, ...]:
        return tuple(word.value for word in self.words if word.role == "argument")

    def starts_with(self, names: str) -> bool:
        """Whether these are its first names as they were typed: `python3`, `docker compose`."""
        own = " ".join(word.value for word in self.words if word.role == "name")
        return f"{own} ".startswith(f"{names} ")

    def is_called(self, name: str) -> bool:
        """Whether this is its program, its script or one of its subcommands."""
        names = (word.value for word in self.words if word.role == "name")
        return any(f"/{own}".endswith(f"/{name.removeprefix('./')}") for own in names)

    @property
    def needs_request(self) -> bool:
        """Whether an agent should run it only when the user asks."""
        return self.effect in GUARDED

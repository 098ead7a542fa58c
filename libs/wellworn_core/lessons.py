"""Findings that reach an agent as a line of advice: pitfalls, corrections and refusals."""

from typing import Literal

from wellworn_core.values import Moment, Value


class Pitfall(Value):
    """A call that fails for an avoidable reason, and the changed call that works."""

    id: str
    key: str
    """The `Command.key` of the failing call, or the tool's name if it is not a command."""
    narrowed_to: str | None = None
    """The flag or path that the error names, when only calls that have it fail."""
    failing: str
    error: str
    fix: str
    sessions: int
    """Sessions in which this fix followed this failure."""
    failure_rate: float
    up_front: bool
    """Sure enough to tell before the call, and not only after it fails."""
    last_seen: Moment | None = None
    kind: Literal["call", "path", "setup"] = "call"
    """A wrong `call`; a wrong `path`, whichever tool opens it; or a `setup` command left out."""
    fix_key: str = ""
    """The `Command.key` of the call that works, or of the setup command."""
    fix_traits: tuple[str, ...] = ()
    """What the call that works has, and the failing one lacks: see `commands.traits`."""


class Correction(Value):
    """Something that people had to tell the agent more than once."""

    id: str
    kind: Literal["add", "replace", "ask_first"] = "add"
    key: str
    """The `Command.key` that it applies to."""
    command: str
    change: str
    """The flag or argument to add, the command to run instead, or `ask first`."""
    sessions: int
    said: tuple[str, ...] = ()
    """What people said, shortened. It is shown to its own user only, and never in a skill."""
    last_seen: Moment | None = None
    trait: str | None = None
    """What a command has once it is corrected: see `commands.traits`."""

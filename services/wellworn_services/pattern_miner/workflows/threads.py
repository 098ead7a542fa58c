"""Each session as a line of the commands that could be steps of a procedure."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from wellworn_core.activity import Step
from wellworn_core.commands import Programs, commands_of
from wellworn_core.commands.model import Command
from wellworn_core.invocation import Invocation

MIN_SESSIONS = 3
"""Twice can be chance, or one task carried over into a second session."""
VALUE_REACH = 100
"""A value is traced back this many commands, so that a very long session costs no more a step."""

_QUESTIONS = ("AskUserQuestion", "ExitPlanMode")
"""Tools with which the agent stops for the user, and then goes on with the same request."""
_IDENTIFIER = re.compile(r"(?<![\w.-])(?=[\w.-]*\d)\w[\w.-]*\w")
_REDIRECTED = re.compile(r"(?:>|\btee(?: -a)?)\s*['\"]?([\w./-]+\.\w+)")
_OUTSIDE = re.compile(r"[/~$]|\.\.|[A-Za-z]:[\\/]")


@dataclass(frozen=True, slots=True)
class Event:
    """A command, or one go at a workflow that has already been found."""

    token: str
    """The command's key, with its arguments if they make it a step of its own."""
    command: Command | None
    index: int
    turn: int
    """How many prompts came before it."""
    edits: int
    """How many edits came before it."""
    at: datetime | None = None
    uses: frozenset[str] = frozenset()
    """The ids, hashes and versions among its arguments."""
    sources: tuple[tuple[str, int], ...] = ()
    """Each of those values with the index of an earlier event that printed it."""
    parts: tuple["Event", ...] = ()
    """The events that a workflow's event stands for."""


@dataclass(frozen=True, slots=True)
class Thread:
    """What one agent did in one session. Subagents work side by side, so each has its own."""

    session: str
    rank: int
    """The session's place in time among those of the project."""
    events: tuple[Event, ...]
    failures: tuple[Event, ...]
    prompts: tuple[str, ...]
    edited: tuple[str, ...]


@dataclass(slots=True)
class _Recording:
    events: list[Event] = field(default_factory=list)
    failures: list[Event] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    created: set[str] = field(default_factory=set)
    outputs: deque[tuple[Event, str]] = field(default_factory=lambda: deque(maxlen=VALUE_REACH))

    def add(self, step: Step, turn: int, at: datetime | None, programs: Programs) -> None:
        if step.edits and step.path and step.status == "ok":
            self.edited.append(step.path)
            if step.tool == "Write" and "." in _file_name(step.path):
                self.created.add(_file_name(step.path))
        self.created.update(map(_file_name, _REDIRECTED.findall(step.command or "")))
        for command in commands_of(step, programs):
            if command.edits and command.effect != "check":
                self.edited.extend(command.arguments[-1:] or ("",))
            elif step.status in ("ok", "failed") and self._could_be_a_step(command):
                self._add_command(command, step, turn, step.at or at)

    def _could_be_a_step(self, command: Command) -> bool:
        if command.effect == "look" or command.status == "refused":
            return False
        if _OUTSIDE.match(command.folder) or (command.fed and command.effect == "unknown"):
            return False
        # A script that the session wrote for itself is not there for the next one.
        any_word = command.effect in ("unknown", "delete")
        words = (word for word in command.words if any_word or word.role == "name")
        return not any(_file_name(word.value) in self.created for word in words)

    def _add_command(self, command: Command, step: Step, turn: int, at: datetime | None) -> None:
        uses = self._values_in(command)
        sources = tuple(
            (value, earlier.index)
            for value in sorted(uses)
            for earlier, output in self.outputs
            if value in output and value not in earlier.uses and _stands_alone(value, output)
        )
        index = len(self.events) + len(self.failures)
        event = Event(command.key, command, index, turn, len(self.edited), at, uses, sources)
        # A step's failure belongs to one of its commands, so an unknown status proves nothing.
        if command.status == "failed" or (command.status, step.status) == ("unknown", "failed"):
            self.failures.append(event)
            return
        self.events.append(event)
        if command.effect != "check":
            self.outputs.append((event, step.output.strip()))

    def _values_in(self, command: Command) -> frozenset[str]:
        given = [w.value for w in command.words[1:] if w.role != "flag" and " " not in w.value]
        whole = {output for _, output in self.outputs if output and output in given}
        found = {value for word in given for value in _IDENTIFIER.findall(word)}
        return frozenset(value for value in found | whole if value not in command.key)


def threads_of(invocations: Sequence[Invocation], programs: Programs) -> list[Thread]:
    """Oldest first, whatever order the invocations came in."""
    sessions: dict[str, list[Invocation]] = defaultdict(list)
    for invocation in sorted(invocations, key=lambda each: (each.order, each.id)):
        sessions[invocation.session.id].append(invocation)
    ranked = sorted(sessions.values(), key=lambda each: (_start(each), each[0].session.id))
    return [t for rank, each in enumerate(ranked) for t in _threads(each, rank, programs)]


def _start(invocations: Sequence[Invocation]) -> float:
    return min((each.started_at.timestamp() for each in invocations if each.started_at), default=0)


def _threads(invocations: Sequence[Invocation], rank: int, programs: Programs) -> Iterator[Thread]:
    prompts: list[str] = []
    recordings: dict[str | None, _Recording] = defaultdict(_Recording)
    for invocation in invocations:
        prompts.append(invocation.request)
        said = defaultdict(list)
        for follow_up in invocation.follow_ups:
            said[follow_up.before_step].append(follow_up.prompt.text)
        for index, step in enumerate(invocation.steps):
            prompts.extend(said.get(index, ()))
            if step.tool in _QUESTIONS:
                prompts.append(prompts[-1])
            recordings[step.subagent].add(step, len(prompts), invocation.started_at, programs)
    for each in recordings.values():
        yield Thread(
            session=invocations[0].session.id,
            rank=rank,
            events=tuple(each.events),
            failures=tuple(each.failures),
            prompts=tuple(prompts),
            edited=tuple(each.edited),
        )


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _stands_alone(value: str, output: str) -> bool:
    start = output.find(value)
    while start >= 0:
        end = start + len(value)
        if not (output[start - 1 : start].isalnum() or output[end : end + 1].isalnum()):
            return True
        start = output.find(value, end)
    return False

"""Each command's own status, from the step's status and its output."""

import re
from collections.abc import Sequence

from wellworn_core.commands._plan import Planned
from wellworn_core.commands.model import Command, Status
from wellworn_core.commands.programs import Program, Programs

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")
# `ls: no such file`, `bash: line 1: cd: web: ...`, `(eval):cd:1: ...`
_COMPLAINT = re.compile(
    r"^(?:(?:\S*sh|\(eval\)): ?(?:line )?(?:\d+: )?)?([\w-]+):(?:\d+:)? ", re.MULTILINE
)
_WORD = re.compile(r"\w+(?:[:./-]\w+)*")
_TRIMMED = "[…]"


def plain(output: str) -> str:
    """Output without the colours of a terminal."""
    return _ESCAPES.sub("", output)


def statuses(
    planned: Sequence[Planned], failed: bool, output: str, programs: Programs
) -> list[Status]:
    known: list[Status] = ["ok" if p.place.proved and not failed else "unknown" for p in planned]
    if "unknown" not in known:
        return known
    if failed and len(planned) == 1 and planned[0].place.decides:
        return ["failed"]
    reading = _Reading(planned, known, plain(output), programs)
    reading.find_complaint(failed)
    if failed:
        reading.blame()
    reading.read_verdict()
    reading.credit_earlier()
    return known


class _Reading:
    """Settles what it can in `known`. One output holds all the commands' words, so a line counts
    only when a single command can have written it."""

    def __init__(
        self, planned: Sequence[Planned], known: list[Status], output: str, programs: Programs
    ) -> None:
        self._planned, self._known, self._output, self._programs = planned, known, output, programs
        self._open = [at for at, status in enumerate(known) if status == "unknown"]
        self._quoting = [at for at, item in enumerate(planned) if self._quotes(item)]

    def find_complaint(self, failed: bool) -> None:
        """The shell, or a program in its own well-known words, says which command failed."""
        if self._quoting and not failed:
            # A log that mentions an error is no error.
            speakers = [] if len(self._quoting) > 1 else self._named_by_prefix(self._quoting)
        else:
            speakers = self._missing() or self._named_by_prefix(self._open) or self._signed()
        if len(speakers) == 1:
            self._known[speakers[0]] = "failed"

    def blame(self) -> None:
        """Name the command that failed the step, if only one can have."""
        deciders = [at for at in self._open if self._planned[at].place.decides]
        if any(self._known[at] == "failed" for at in deciders):
            return
        suspects = [at for at in deciders if not self._is_silent(self._planned[at])] or deciders
        if len(suspects) > 1:
            suspects = self._named_in_failure(suspects) or suspects
        if len(suspects) > 1 and self._programs.signal("red").search(self._output):
            suspects = [at for at in suspects if self._gives_verdict(at)]
        if len(suspects) == 1:
            self._known[suspects[0]] = "failed"

    def read_verdict(self) -> None:
        """Settle a check whose status was hidden, when the verdict can only be its own."""
        judges = [at for at in self._open if self._gives_verdict(at)]
        if self._quoting or any(self._known[at] == "failed" for at in judges):
            return
        if len(judges) > 1:
            judges = self._named_in_failure(judges)
        if len(judges) != 1 or self._planned[judges[0]].command.effect != "check":
            return
        (at,) = judges
        if "failed" in self._known[:at]:
            return
        if self._programs.signal("failed").search(self._output):
            # Any program can say "error", but only a check finds fault with the code.
            speakers = [other for other in self._open if not self._is_quiet(other)]
            if (
                speakers == [at]
                or self._programs.signal("red").search(self._output)
                or self._named_in_failure([at])
            ):
                self._known[at] = "failed"
        elif self._shows_end(at) and self._programs.signal("passed").search(self._output):
            self._known[at] = "ok"

    def credit_earlier(self) -> None:
        """In `a && b`, if `b` ran then `a` succeeded."""
        reached: set[int] = set()
        for at, item in reversed(list(enumerate(self._planned))):
            if self._known[at] != "unknown":
                reached.add(item.place.chain)
            elif item.place.gates and item.place.chain in reached:
                self._known[at] = "ok"

    def _missing(self) -> list[int]:
        for match in self._programs.signal("missing").finditer(self._output):
            name = next(filter(None, match.groups()), "")
            if called := [at for at in self._open if self._planned[at].command.is_called(name)]:
                return called[:1]
        return []

    def _named_by_prefix(self, among: Sequence[int]) -> list[int]:
        """The shell's own small programs start a complaint with their name."""
        small = [at for at in among if self._planned[at].command.effect == "look"]
        names = set(_COMPLAINT.findall(self._output)) if small else set()
        return [at for at in small if at in self._open and self._planned[at].command.key in names]

    def _signed(self) -> list[int]:
        signers = [
            at
            for at in self._open
            if (program := self._program(self._planned[at].command))
            and program.failure.search(self._output)
        ]
        others = [at for at in self._open if at not in signers and self._gives_verdict(at)]
        if signers and others and self._programs.signal("failed").search(self._output):
            return []
        return signers

    def _named_in_failure(self, among: Sequence[int]) -> list[int]:
        """A task runner names the task that failed: `make: *** [lint] Error 1`."""
        failure = self._programs.signal("failed")
        lines = (line for line in reversed(self._output.split("\n")) if failure.search(line))
        last = set(_WORD.findall(next(lines, "")))
        return [
            at
            for at in among
            if not (command := self._planned[at].command).stock
            and command.key.rpartition(" ")[2] in last
        ]

    def _gives_verdict(self, at: int) -> bool:
        item = self._planned[at]
        return not item.hidden and item.command.effect in ("check", "unknown")

    def _shows_end(self, at: int) -> bool:
        shown = self._planned[at].place.lines_shown
        if shown is None:
            return True
        return _TRIMMED not in self._output and len(self._output.splitlines()) < shown

    def _quotes(self, item: Planned) -> bool:
        """Whether it prints text that is not its own: a file, a log, a diff."""
        if item.hidden or self._is_silent(item):
            return False
        words = (word.value for word in item.command.words if word.role in ("name", "flag"))
        return item.command.effect == "look" or not self._programs.quoting.isdisjoint(words)

    def _is_quiet(self, at: int) -> bool:
        return self._planned[at].hidden or self._is_silent(self._planned[at])

    def _is_silent(self, item: Planned) -> bool:
        program = self._program(item.command)
        if program is None:
            return False
        return program.silent or item.command.edits or (item.hidden and program.shows is not None)

    def _program(self, command: Command) -> Program | None:
        return self._programs.named(command.key.partition(" ")[0])

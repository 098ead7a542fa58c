"""Each command's own status, from the step's status and its output."""

import re
from collections.abc import Sequence

from wellworn_core.commands._plan import Planned
from wellworn_core.commands.model import Command, Status
from wellworn_core.commands.programs import Programs

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")


def plain(output: str) -> str:
    """Output without the colours of a terminal."""
    return _ESCAPES.sub("", output)


def statuses(
    planned: Sequence[Planned], failed: bool, output: str, programs: Programs
) -> list[Status]:
    known: list[Status] = ["ok" if p.place.proved and not failed else "unknown" for p in planned]
    if "unknown" not in known:
        return known
    output = plain(output)
    for at, item in enumerate(planned):
        if known[at] == "unknown" and _is_named(item.command, planned, output, programs):
            known[at] = "failed"
            break
    if failed and not any(
        s == "failed" and p.place.decides for s, p in zip(known, planned, strict=True)
    ):
        _blame(planned, known, output, programs)
    _read_verdict(planned, known, output, programs)
    for at, item in enumerate(planned):
        if known[at] != "unknown":
            _credit_earlier(planned[:at], item, known)
    return known


def _is_named(
    command: Command, planned: Sequence[Planned], output: str, programs: Programs
) -> bool:
    """Whether the output has a complaint that can only be this command's."""
    names = [word.value for word in command.words if word.role == "name"]
    if not names or _could_be_quoted(command, planned, programs):
        return False
    program = programs.named(names[0])
    twins = [p for p in planned if p.command.key.split()[:1] == command.key.split()[:1]]
    for match in programs.signal("missing").finditer(output):
        missing = next(filter(None, match.groups()), "")
        holders = [p.command for p in planned if p.command.is_called(missing)]
        if holders and holders[0] is command:
            return True
    if len(twins) > 1:
        return False
    if command.effect == "look":
        return bool(
            re.search(
                rf"^(\S+: (line )?(\d+: )?)?{re.escape(names[0])}:(\d+:)? ", output, re.MULTILINE
            )
        )
    return program is not None and bool(program.failure.search(output))


def _could_be_quoted(command: Command, planned: Sequence[Planned], programs: Programs) -> bool:
    """Whether the output may be a file's text: a log that mentions an error is no error."""
    return any(
        not other.hidden
        and other.command is not command
        and other.command.effect == "look"
        and not _is_silent(other.command, programs)
        and not other.place.decides
        for other in planned
    )


def _is_silent(command: Command, programs: Programs) -> bool:
    program = programs.named(command.key.partition(" ")[0])
    return command.edits or (program is not None and program.kind == "silent")


def _blame(
    planned: Sequence[Planned], known: list[Status], output: str, programs: Programs
) -> None:
    """Name the command that failed the step, if only one can have."""
    deciders = [at for at, item in enumerate(planned) if item.place.decides]
    suspects = [at for at in deciders if not _is_silent(planned[at].command, programs)]
    if len(suspects) > 1 and programs.signal("failed").search(output):
        verdicts = [at for at in suspects if planned[at].command.effect in ("check", "unknown")]
        suspects = verdicts or suspects
    if len(suspects := suspects or deciders) == 1:
        known[suspects[0]] = "failed"


def _read_verdict(
    planned: Sequence[Planned], known: list[Status], output: str, programs: Programs
) -> None:
    """Settle a check whose status was hidden, when the output can only be its own."""
    open_ = [
        at
        for at, item in enumerate(planned)
        if known[at] != "ok" and not item.hidden and item.command.effect in ("check", "unknown")
    ]
    if len(open_) != 1 or known[open_[0]] != "unknown":
        return
    item = planned[open_[0]]
    if any(
        not other.hidden
        and other.command.effect in ("look", "read")
        and not _is_silent(other.command, programs)
        for other in planned
    ) or any(known[at] == "failed" and planned[at].place.gates for at in range(open_[0])):
        return
    if item.command.effect == "check" and programs.signal("failed").search(output):
        known[open_[0]] = "failed"
    elif (
        item.command.effect == "check"
        and item.place.whole_end
        and programs.signal("passed").search(output)
    ):
        known[open_[0]] = "ok"


def _credit_earlier(earlier: Sequence[Planned], ran: Planned, known: list[Status]) -> None:
    """In `a && b`, if `b` ran then `a` succeeded."""
    for at, item in enumerate(earlier):
        if known[at] == "unknown" and item.place.gates and item.place.chain == ran.place.chain:
            known[at] = "ok"

"""One clean command from the many ways in which it was run."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from wellworn_core.commands import Command, Word
from wellworn_services.refiner.drafting.patterns import (
    CONSTANT,
    Blank,
    Pattern,
    matches,
    pattern_of,
    switched_to,
)

NEEDED = 0.9
"""A read or a check keeps a flag whose value varies only if it hardly ever ran without it."""

_Label = tuple[str, str, int]


@dataclass(frozen=True, slots=True)
class Unit:
    """A name, an argument, or a flag with its value."""

    label: _Label
    """Its role, its flag or variable, and how many such came before it."""
    lead: str
    """What comes before the value, as written: `--env `, `--env=`, or a whole flag."""
    value: str | None
    source: str


@dataclass(frozen=True, slots=True)
class Part:
    unit: Unit
    pattern: Pattern
    several: bool = False
    """It stands for any number of arguments."""

    @property
    def blanks(self) -> list[Blank]:
        return [piece for piece in self.pattern if isinstance(piece, Blank)]


@dataclass(frozen=True, slots=True)
class Template:
    command: Command
    """A call that worked, and that is closest to the usual form."""
    parts: tuple[Part, ...]
    folder: str
    needs_request: bool
    """Some call of it pushed, published or deleted, perhaps through a value that is now a blank."""

    def fits(self, command: Command) -> bool:
        """Whether filling in the blanks gives this call, apart from flags that it adds.

        A read's flags only shape what it prints, so they are free to differ.
        """
        free = ("name", "flag") if command.effect == "read" else ("name",)
        units = {unit.label: unit for unit in _units(command.words)}
        return command.key == self.command.key and all(
            part.unit.label in units
            and (not part.pattern or matches(part.pattern, units[part.unit.label].value or ""))
            for part in self.parts
            if not part.several and part.unit.label[0] not in free
        )


def template_of(
    calls: Mapping[str, Command], insisted: Collection[str] = (), agreement: float = CONSTANT
) -> Template:
    """`calls` has each session's call, oldest first. Words in `insisted` stay, however rare."""
    units = {session: {u.label: u for u in _units(call.words)} for session, call in calls.items()}
    harmless = all(call.effect in ("read", "check") for call in calls.values())
    usual = {
        label
        for label in {label for each in units.values() for label in each}
        if _is_usual(label, units, agreement, NEEDED if harmless else agreement)
    }

    def closeness(session: str) -> tuple[int, int, int]:
        said = sum(word.value in insisted for word in calls[session].words)
        return min(said, len(insisted)), len(usual & units[session].keys()), -len(units[session])

    nearest = max(reversed(list(calls)), key=closeness)
    parts = [
        _part(unit, units)
        if label in usual
        else Part(unit, () if unit.value is None else (unit.value,))
        for label, unit in units[nearest].items()
        if label in usual or {unit.lead.strip("= "), unit.lead + (unit.value or "")} & {*insisted}
    ]
    folders = pattern_of({session: call.folder for session, call in calls.items()}, "")
    folder = folders[0] if len(folders) == 1 and isinstance(folders[0], str) else "."
    kept = {part.unit.label for part in parts}
    guarded = any(
        call.needs_request
        for session, call in calls.items()
        if session == nearest
        or all(label in kept for label in units[session] if label[0] == "flag")
    )
    return Template(calls[nearest], tuple(_with_lists(parts, units)), folder, guarded)


def _is_usual(
    label: _Label, units: Mapping[str, Mapping[_Label, Unit]], agreement: float, needed: float
) -> bool:
    present = switched_to([label in each for each in units.values()])
    share = sum(present) / len(present)
    if label[0] in ("name", "argument"):
        return share > 0.5
    if share < agreement:
        return False
    unit = next(each[label] for each in units.values() if label in each)
    return share >= needed or not _part(unit, units).blanks


def _part(unit: Unit, units: Mapping[str, Mapping[_Label, Unit]]) -> Part:
    values = {
        session: value
        for session, each in units.items()
        if unit.label in each and (value := each[unit.label].value) is not None
    }
    if unit.value is None:
        return Part(unit, ())
    if unit.label[0] == "name" and "/" not in unit.value:
        return Part(unit, (unit.value,))
    return Part(unit, pattern_of(values, unit.lead.strip("= ")))


def _with_lists(parts: list[Part], units: Mapping[str, Mapping[_Label, Unit]]) -> Iterator[Part]:
    """Where the number of arguments varies, one blank stands for those that do."""
    arguments = [part for part in parts if part.unit.label[0] == "argument"]
    counts = Counter(sum(label[0] == "argument" for label in each) for each in units.values())
    varying: list[Part] = []
    while (
        arguments
        and arguments[-1].blanks
        and counts[len(arguments) + len(varying)] < CONSTANT * len(units)
    ):
        varying.append(arguments.pop())
    is_list = bool(varying) and max(counts) > len(arguments) + 1
    for part in parts:
        if is_list and part is varying[-1]:
            values = {
                session: each[part.unit.label].value or ""
                for session, each in units.items()
                if part.unit.label in each
            }
            yield replace(part, pattern=(Blank(values, ""),), several=True)
        elif not (is_list and any(part is other for other in varying)):
            yield part


def _units(words: tuple[Word, ...]) -> Iterator[Unit]:
    seen: dict[tuple[str, str], int] = defaultdict(int)

    def unit(role: str, name: str, lead: str, value: str | None, source: str) -> Unit:
        seen[role, name] += 1
        return Unit((role, name, seen[role, name]), lead, value, source)

    for place, word in enumerate(words):
        following = words[place + 1] if place + 1 < len(words) else None
        name, equals, value = word.value.partition("=")
        if word.role == "flag" and following and following.role == "value":
            field, is_field, _ = following.value.partition("=")
            label = f"{word.value} {field}" if is_field and field.isidentifier() else word.value
            yield unit("flag", label, f"{word.value} ", following.value, following.source)
        elif word.role in ("flag", "env") and equals:
            yield unit(word.role, name, f"{name}=", value, word.source.partition("=")[2])
        elif word.role == "flag":
            yield unit("flag", word.value, word.value, None, "")
        elif word.role != "value":
            yield unit(word.role, "", "", word.value, word.source)

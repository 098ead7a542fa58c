"""Names for the blanks of a plan, and the step that prints each one's value."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wellworn_core.wording import terms_of, words_of
from wellworn_core.workflow import PATH, TEXT, USER
from wellworn_services.refiner.drafting.patterns import Blank
from wellworn_services.refiner.drafting.plans import WORKED_IN, Plan, PlannedStep
from wellworn_services.refiner.drafting.templates import Part, Template

_SHAPES = {
    "user": re.compile(USER),
    "number": re.compile(r"\d+"),
    "version": re.compile(r"v?\d+(?:\.\d+)+\S*"),
    "date": re.compile(r"\d{4}-\d\d-\d\d\S*"),
    "sha": re.compile(r"(?=.*\d)[0-9a-f]{7,64}"),
    "url": re.compile(r"\w+://\S+"),
    "id": re.compile(r"[A-Za-z]+-\d+|[0-9a-f-]{36}"),
    "text": re.compile(rf"{TEXT}|.*\s.*"),
    "file": re.compile(r"\S*\w\.[A-Za-z]\w{0,4}"),
    "path": re.compile(rf"{PATH}|\.?\.?/\S*"),
}
_SHORT_FLAGS = {"-m": "message", "-b": "branch", "-k": "pattern", "-run": "pattern"}


@dataclass(slots=True)
class Parameter:
    name: str
    blanks: list[Blank]
    printed_by: int | None = None
    """The slot of the step that prints it."""


class Parameters:
    """Blanks that held the same value in the same sessions are one parameter."""

    def __init__(self, plan: Plan) -> None:
        self.all: list[Parameter] = []
        for place, step in enumerate(plan):
            for template, part, blank in _blanks(step):
                parameter = self._sharing(blank) or self._new(_name(blank, part, template))
                if not parameter.blanks:
                    parameter.printed_by = _printer(blank, step, plan[:place])
                elif parameter.name in _SHAPES and blank.hint:
                    parameter.name = self._unused(_name(blank, part, template), parameter)
                parameter.blanks.append(blank)

    def text(self, template: Template) -> str:
        return " ".join(part.unit.lead + self._value(part) for part in template.parts)

    def _value(self, part: Part) -> str:
        value = "".join(p if isinstance(p, str) else f"<{self._name_of(p)}>" for p in part.pattern)
        if not part.blanks:
            if value.startswith("@") or value.endswith("!"):
                return "'" + value.replace("'", "'\\''") + "'"
            return part.unit.source if value == (part.unit.value or "") else shlex.quote(value)
        is_text = any(_shape(blank) == "text" for blank in part.blanks)
        if not is_text and re.fullmatch(r"[\w./:=,<>+-][\w./:=,<>+@-]*", value):
            return value
        field = re.match(r"\w+=", value)
        start = field.end() if field else 0
        return value[:start] + '"' + value[start:].replace('"', '\\"') + '"'

    def _name_of(self, blank: Blank) -> str:
        return next(each.name for each in self.all if blank in each.blanks)

    def _sharing(self, blank: Blank) -> Parameter | None:
        for parameter in self.all:
            for other in parameter.blanks:
                both = blank.values.keys() & other.values.keys()
                same = sum(blank.values[s] == other.values[s] != TEXT for s in both)
                if same >= WORKED_IN and same * 2 > len(both):
                    return parameter
        return None

    def _new(self, name: str) -> Parameter:
        self.all.append(Parameter(self._unused(name), []))
        return self.all[-1]

    def _unused(self, name: str, owner: Parameter | None = None) -> str:
        used = {each.name for each in self.all if each is not owner}
        names = (name, *(f"{name}-{number}" for number in range(2, len(used) + 2)))
        return next(each for each in names if each not in used)


def _blanks(step: PlannedStep) -> Iterator[tuple[Template, Part, Blank]]:
    for template in step.templates:
        for part in template.parts:
            for blank in part.blanks:
                yield template, part, blank


def _shape(blank: Blank) -> str | None:
    shapes = Counter(
        next((name for name, shape in _SHAPES.items() if shape.fullmatch(value)), None)
        for value in blank.values.values()
    )
    return shapes.most_common(1)[0][0]


def _name(blank: Blank, part: Part, template: Template) -> str:
    shape = _shape(blank)
    if part.several:
        return "files" if shape in ("file", "path") else "arguments"
    if shape == "user":
        return shape
    if blank.hint in _SHORT_FLAGS and "/" not in part.pattern:
        return _SHORT_FLAGS[blank.hint]
    hint = "-".join(word for word in words_of(blank.hint) if len(word) > 1 and word.isascii())
    if hint and (
        blank.hint == part.unit.lead.strip("= ") or f"{blank.hint}=" in (part.unit.value or "")
    ):
        return hint
    if shape == "number" and (len(part.pattern) == 1 or (hint and "/" in part.pattern)):
        subject = hint or next((t for t in terms_of(template.command.key)[1:2] if t.isascii()), "")
        is_long = any(len(value) > 6 for value in blank.values.values())
        return f"{subject.removesuffix('s')}-{'id' if is_long else 'number'}".lstrip("-")
    follows_prefix = part.pattern[0] is not blank and str(part.pattern[-2]).endswith("-")
    return shape or ("id" if follows_prefix else "value" if part.unit.lead else "name")


def _printer(blank: Blank, step: PlannedStep, earlier: Sequence[PlannedStep]) -> int | None:
    """The earlier step that most often printed the blank's value."""
    seen = Counter(
        slot
        for session, move in step.moves.items()
        for slot in {
            slot
            for printed in move.printed
            if blank.values.get(session) and printed.value.endswith(blank.values[session])
            for slot in printed.by
        }
    )
    best = max(earlier, key=lambda each: seen[each.slot], default=None)
    return best.slot if best and seen[best.slot] >= WORKED_IN else None

"""A plan in words: each step as a line that an agent can follow."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise, takewhile

from wellworn_core.lessons import Correction
from wellworn_services.refiner.drafting.instructions import Instructions
from wellworn_services.refiner.drafting.parameters import Parameters
from wellworn_services.refiner.drafting.plans import Plan, PlannedStep
from wellworn_services.refiner.drafting.templates import Template


@dataclass(frozen=True, slots=True)
class Reference:
    """How one skill names another workflow as a step."""

    commands: tuple[str, ...]
    needs_request: bool
    skill: str | None
    """Its name, if it is deployed. Otherwise its commands are spelled out."""


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    planned: PlannedStep
    commands: tuple[str, ...]
    """The command, then any that is also used in its place."""
    names: tuple[str, ...]
    """The words by which a person would mention each."""
    changes: tuple[str, ...]
    """What people had to ask for."""
    needs_request: bool
    line: str


class Writer:
    def __init__(
        self,
        plan: Plan,
        corrections: Sequence[Correction],
        instructions: Instructions,
        references: Mapping[str, Reference],
    ) -> None:
        self._plan = plan
        self._parameters = Parameters(plan)
        self._corrections = corrections
        self._instructions = instructions
        self._references = references

    def steps(self) -> list[Step]:
        """Without those that the project forbids."""
        return [step for planned in self._plan if (step := self._step(planned))]

    def forbidden(self) -> list[tuple[PlannedStep, str]]:
        """The steps left out, each with the file that forbids it."""
        return [
            (step, path)
            for step in self._plan
            if step.templates and not self._step(step)
            if (path := self._instructions.objection(self._command(step.templates[0])))
        ]

    def ends_with(self, step: PlannedStep) -> bool:
        return step is self._plan[-1]

    def _step(self, planned: PlannedStep) -> Step | None:
        if planned.workflow:
            return self._reference(planned, self._references.get(planned.workflow))
        allowed = [
            t for t in planned.templates if not self._instructions.objection(self._command(t))
        ]
        if not allowed:
            return None
        template, commands = allowed[0], tuple(dict.fromkeys(map(self._command, allowed)))
        guarded = any(map(self._needs_request, allowed))
        changes = self._changes(template)
        action = _call(template, commands[0])
        if len(commands) > 1:
            action += f" (or {' or '.join(f'`{command}`' for command in commands[1:])})"
        line = _sentence(
            planned, action + self._for_each(planned), guarded, self._plan[0] is planned
        )
        notes = [
            *self._prints(planned),
            *(f"Keep `{_shown(template, c)}`: people had to ask for it." for c in changes),
        ]
        return Step(
            planned=replace(planned, templates=tuple(allowed)),
            commands=commands,
            names=tuple(map(self._name, allowed)),
            changes=changes,
            needs_request=guarded,
            line=" ".join((line, *notes)),
        )

    def _reference(self, planned: PlannedStep, other: Reference | None) -> Step | None:
        if other is None or not other.commands:
            return None
        spelled = "run " + ", then ".join(f"`{command}`" for command in other.commands)
        action = f"follow the skill `{other.skill}`" if other.skill else spelled
        guarded = other.needs_request and not other.skill
        line = _sentence(planned, action, guarded, self._plan[0] is planned)
        return Step(planned, () if other.skill else other.commands, (), (), guarded, line)

    def _changes(self, template: Template) -> tuple[str, ...]:
        key = template.command.key
        changes = {c.change for c in self._corrections if c.kind == "add" and c.key == key}
        text = self._parameters.text(template)
        allowed = (c for c in changes if not self._instructions.objection(_with(text, c)))
        return tuple(sorted(change for change in allowed if "`" not in change))

    def _command(self, template: Template) -> str:
        text = self._parameters.text(template)
        for change in self._changes(template):
            text = _with(text, change)
        return self._replaced(template, text) or text

    def _replaced(self, template: Template, text: str) -> str | None:
        """The command with the program that people asked for in its place."""
        for each in self._corrections:
            applies = each.kind == "replace" and each.key == template.command.key
            other = each.change if applies else None
            if other and "`" not in other and f"{text} ".startswith(f"{each.command} "):
                return other + text.removeprefix(each.command)
        return None

    def _name(self, template: Template) -> str:
        """Its names, with the fixed words that follow them or with its URL."""
        named = [word.value for word in template.command.words if word.role == "name"]
        if "/" in template.command.key.partition(" ")[2]:
            urls = [word for word in self._parameters.text(template).split() if "/" in word]
            return " ".join([*named, *(url for url in urls[:1] if url not in named)])
        rest = (part for part in template.parts if part.unit.label[0] not in ("name", "env"))
        fixed = takewhile(lambda p: not (p.unit.lead or p.blanks) and p.unit.source.isalpha(), rest)
        return " ".join([*named, *(part.unit.source for part in islice(fixed, 1))])

    def _needs_request(self, template: Template) -> bool:
        key = template.command.key
        refused = any(each.kind != "add" and each.key == key for each in self._corrections)
        return (
            template.needs_request
            or (refused and not self._replaced(template, self._parameters.text(template)))
            or self._instructions.objection(self._command(template), "ask") is not None
        )

    def _prints(self, planned: PlannedStep) -> Iterator[str]:
        printed = [each for each in self._parameters.all if each.printed_by == planned.slot]
        if printed:
            yield f"It prints {' and '.join(f'`<{each.name}>`' for each in printed)}."

    def _for_each(self, planned: PlannedStep) -> str:
        """A step that was repeated goes through the values of its last printed parameter."""
        text = self._parameters.text(planned.templates[0])
        printed = [
            p for p in self._parameters.all if p.printed_by is not None and f"<{p.name}>" in text
        ]
        return f" for each `<{printed[-1].name}>`" if planned.repeated and printed else ""


def _with(command: str, change: str) -> str:
    """The command with a correction made, in place of any other value for the same flag."""
    if f" {change} " in f" {command} ":
        return command
    if valued := re.match(r"(-[\w.-]+[ =]|[A-Z_]+=)", change):
        existing = rf"(?<!\S){re.escape(valued[1][:-1])}[ =](?:\"[^\"]*\"|'[^']*'|\S+)"
        if found := re.search(existing, command):
            return command if "<" in change else command.replace(found.group(), change, 1)
    if re.match(r"[A-Z_]+=", change):
        return f"{change} {command}"
    before, separator, after = command.partition(" -- ")
    return f"{before} {change}{separator}{after}"


def _shown(template: Template, change: str) -> str:
    """A tool takes fields, not flags."""
    is_tool = template.command.key.startswith("mcp__")
    return change.removeprefix("--").replace(" ", ": ", 1) if is_tool else change


def _call(template: Template, command: str) -> str:
    if template.command.key.startswith("mcp__"):
        tool, *fields = re.split(r" --(?=\w+ )", command)
        given = ", ".join(f"`{field.replace(' ', ': ', 1)}`" for field in fields)
        return f"call the tool `{tool}`" + (f" with {given}" if given else "")
    where = f" in `{template.folder}`" if template.folder != "." else ""
    return f"run `{command}`{where}" + (", piping in its input" if template.command.fed else "")


def _sentence(step: PlannedStep, action: str, guarded: bool, first: bool) -> str:
    if guarded:
        return f"Only if the user asks: {action}."
    if step.after_edit and not first:
        return f"Make the changes{', then' if step.required else '. If needed,'} {action}."
    return f"{action[0].upper()}{action[1:]}." if step.required else f"If needed, {action}."


def body(title: str, steps: Sequence[Step], advice: Sequence[str]) -> str:
    lines, waiting = [steps[0].line], False
    for previous, step in pairwise(steps):
        reads = step.planned.command and step.planned.command.effect == "read"
        waiting = waiting or previous.planned.stops
        if waiting and not reads and not step.needs_request:
            lines.append("Show the user the result, and wait unless they have said how to go on.")
        waiting = waiting and bool(reads)
        lines.append(step.line)
    parts = [f"# {title}", "\n".join(f"{n}. {line}" for n, line in enumerate(lines, 1))]
    if advice:
        parts += ["## Pitfalls", "\n".join(f"- {line}" for line in advice)]
    return "\n\n".join(parts)

"""Whether a procedure is news: to any agent, and to one that has read the project's files."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass

from wellworn_services.refiner.drafting.instructions import Document, Instructions
from wellworn_services.refiner.drafting.templates import Part, Template
from wellworn_services.refiner.drafting.writing import Step

_UNIVERSAL = frozenset(
    ("", ".", "./", "./...", "...", "-", "--", "origin", "main", "master", "origin/main",
     "origin/master", "HEAD", "upstream")
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Covered:
    reason: str
    proposal: str | None = None


def coverage(steps: Sequence[Step], title: str, instructions: Instructions) -> Covered | None:
    own = [step for step in steps if step.planned.templates]
    always = [each for each in instructions.documents if each.guidance.kind == "instructions"]
    telling = [step for step in own if _is_own(step)]
    skills = [each for each in instructions.documents if each.guidance.kind == "skill"]
    readings = [always, *([each] for each in skills if telling)]
    best = max(readings, key=lambda documents: len(_said(own, documents)))
    said = _said(own, best)
    if len(said) * 2 >= len(own) and (not telling or any(step in said for step in telling)):
        return _by_documents(steps, title, best)
    if not telling:
        return Covered("Any agent knows this routine, and nothing in it is the project's own.")
    return None


def _by_documents(steps: Sequence[Step], title: str, documents: Sequence[Document]) -> Covered:
    own = [step for step in steps if step.planned.templates]
    said = _said(own, documents)
    main = max(documents, key=lambda document: len(_said(own, [document])))
    path = main.guidance.path
    text = "\n".join(document.guidance.text for document in documents)
    lacking = [
        step
        for step in own
        if (step.planned.required and step not in said)
        or any(change not in text for change in step.changes)
    ]
    if not lacking:
        return Covered(f"{path} already says this.")
    commands = ", ".join(f"`{step.commands[0]}`" for step in lacking)
    addition = ["", f"## {title}", "", *(f"{n}. {s.line}" for n, s in enumerate(steps, 1))]
    return Covered(
        f"{path} says most of this, but lacks {commands}.",
        _diff(path, main.guidance.text, "\n".join(addition)),
    )


def _said(steps: Sequence[Step], documents: Sequence[Document]) -> list[Step]:
    return [
        step
        for step in steps
        if any(document.prescribes(name) for document in documents for name in step.names)
    ]


def _is_own(step: Step) -> bool:
    template = step.planned.templates[0]
    if step.changes or not template.command.stock or template.folder != ".":
        return True
    return any(_is_own_part(part, template) for part in template.parts)


def _is_own_part(part: Part, template: Template) -> bool:
    """Fixed arguments are the project's, and so are the long options that it checks with."""
    role = part.unit.label[0]
    if role == "name":
        return False
    if role == "env" or (part.unit.lead.startswith("--") and template.command.effect == "check"):
        return True
    is_prose = any(" " in value for blank in part.blanks for value in blank.values.values())
    if is_prose or any(isinstance(p, str) and " " in p for p in part.pattern):
        return False
    return any(isinstance(p, str) and p.strip() not in _UNIVERSAL for p in part.pattern)


def _diff(path: str, text: str, addition: str) -> str:
    ending = "\r\n" if "\r\n" in text else "\n"
    before = [f"{line}\n" for line in text.split("\n")]
    last = before.pop().removesuffix("\n")
    after = [*before, *([last + ending] if last else [])]
    after += [line + ending for line in addition.split("\n")]
    before += [f"{last}\n\\ No newline at end of file\n"] if last else []
    return "".join(difflib.unified_diff(before, after, f"a/{path}", f"b/{path}"))

"""The pitfalls that bear on a plan, in words that hold nothing a tool printed."""

import re
from collections.abc import Iterator, Sequence
from os.path import commonprefix

from wellworn_core.lessons import Pitfall
from wellworn_core.skill_file import is_inert
from wellworn_services.refiner.drafting.instructions import Instructions
from wellworn_services.refiner.drafting.writing import Step

MAX_PITFALLS = 3
"""The rest reach the agent as hints, when it meets them."""

_HTTP_STATUS = re.compile(r"(?:HTTP\S*|status\W*|error\W*) ?([45]\d\d)\b", re.IGNORECASE)
_PERSONAL = re.compile(r"~|/(?:Users|home|tmp)/|[`\n]")


def advice(steps: Sequence[Step], pitfalls: Sequence[Pitfall], rules: Instructions) -> list[str]:
    lines = (
        line
        for pitfall in sorted(pitfalls, key=lambda each: (-each.sessions, each.id))
        for line in _lines(pitfall, steps, rules)
    )
    return list(dict.fromkeys(lines))[:MAX_PITFALLS]


def _lines(pitfall: Pitfall, steps: Sequence[Step], rules: Instructions) -> Iterator[str]:
    related = [step for step in steps if step.planned.command and _bears_on(pitfall, step)]
    if not related or not all(map(_is_shareable, (pitfall.failing, pitfall.fix))):
        return
    # A skill cannot both give a command and warn against it.
    if any(pitfall.failing == command for step in steps for command in step.commands):
        return
    status = _HTTP_STATUS.search(pitfall.error)
    result = f"answers {status[1]}" if status else "fails here"
    instead = "" if rules.objection(pitfall.fix) else f" Use `{pitfall.fix}`."
    yield f"`{pitfall.failing}` {result}.{instead}"


def _is_shareable(command: str) -> bool:
    return is_inert(f"`{command}`") and not _PERSONAL.search(command)


def _bears_on(pitfall: Pitfall, step: Step) -> bool:
    """It is about the step's command, is cured by it, or calls the same part of an API."""
    for template, name in zip(step.planned.templates, step.names, strict=True):
        key = template.command.key
        if pitfall.key == key or f"{pitfall.fix} ".startswith(f"{name} "):
            return True
        ours, theirs = key.split()[-1], pitfall.key.split()[-1]
        if "*" in ours and commonprefix([ours, theirs]) in (ours, theirs):  # noqa: RUF071
            return True
    return False

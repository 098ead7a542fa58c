"""The pitfalls that bear on a plan, in words that hold nothing a tool printed."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from os.path import commonprefix

from wellworn_core.hints import is_about_program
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
    if pitfall.kind != "setup" and any(pitfall.failing in step.commands for step in steps):
        return
    status = _HTTP_STATUS.search(pitfall.error)
    result = f"answers {status[1]}" if status else "fails here"
    commands = [command for step in steps for command in step.commands]
    failing, fix = (_in_our_terms(text, commands) for text in (pitfall.failing, pitfall.fix))
    if pitfall.kind == "setup":
        if not rules.objection(fix) and fix not in commands:
            yield f"If `{failing}` fails, run `{fix}` first."
        return
    fix = next(
        (
            s.commands[0]
            for s in related
            if s.planned.templates[0].command.key == pitfall.fix_key != pitfall.key
        ),
        fix,
    )
    instead = "" if rules.objection(fix) else f" Use `{fix}`."
    yield f"Avoid `{failing}`: it {result}.{instead}"


def _in_our_terms(text: str, commands: Sequence[str]) -> str:
    """With the skill's own names for the blanks in a URL."""
    urls = [word.split("/") for command in commands for word in command.split() if "/" in word]

    def renamed(match: re.Match[str]) -> str:
        theirs = match.group().split("/")
        starts = (
            [own for own, _ in takewhile(_agree, zip(url, theirs, strict=False))] for url in urls
        )
        start = max(starts, key=len, default=[])
        return "/".join([*start, *theirs[len(start) :]])

    return re.sub(r"(?<!\S)[^\s<]+/\S*<\S+", renamed, text)


def _agree(segments: tuple[str, str]) -> bool:
    return segments[0] == segments[1] or segments[1].startswith("<")


def _is_shareable(command: str) -> bool:
    return is_inert(f"`{command}`") and not _PERSONAL.search(command)


def _bears_on(pitfall: Pitfall, step: Step) -> bool:
    """It is about the step's command, is cured by it, or calls the same part of an API."""
    for template in step.planned.templates:
        if is_about_program(pitfall):
            return template.command.starts_with(pitfall.fix_key)
        key = template.command.key
        if key in (pitfall.key, pitfall.fix_key):
            return True
        ours, theirs = key.split()[-1], pitfall.key.split()[-1]
        if "*" in ours and commonprefix([ours, theirs]) in (ours, theirs):  # noqa: RUF071
            return True
    return False

"""TEST for a changed text, and whether it still has the agent check its work."""

import re
from collections.abc import Iterator

from wellworn_core import skill_file
from wellworn_core.commands import Programs
from wellworn_core.linting import lint_skill
from wellworn_core.skill_steps import commands_in, mentions
from wellworn_core.skills import Trial
from wellworn_services.refiner.edits import split
from wellworn_services.refiner.life import Life

# Characters. A skill may reach about 1,500 tokens, or a longer one grow by about 500.
_SHORT, _GROWTH = 6000, 2000
# One step of three may give way to a better one. Beyond that it is another procedure.
_STEPS_KEPT = 2 / 3

_ON_LOAD = re.compile(r"(?:```|~~~)!.*?(?:```|~~~|\Z)", re.DOTALL)
_PLACEHOLDERS = ("$ARGUMENTS", "${CLAUDE_SKILL_DIR}", "${CLAUDE_SESSION_ID}")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n\s*\n|\n(?=\s*(?:[-*#]|\d+\.))")
_CHECKS = r"\b(?:test(?:s|ing)?|checks?|lint\w*|suite|build|type-?check\w*|verif\w+|CI)\b"
_ORDERS_CHECK = re.compile(rf"\b(?:re-?)?run\b.{{0,200}}{_CHECKS}|\bverify\b", re.IGNORECASE)
_NAMES_CHECK = re.compile(_CHECKS, re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:if|unless|only when)\b", re.IGNORECASE)
_WAIVER = r"skip\w*|omit\w*|bypass\w*|disable|leave out"
_FORBIDS_WAIVING = re.compile(rf"\b(?:never|not|don't|without) (?:{_WAIVER})\b", re.IGNORECASE)
_WAIVES = re.compile(
    rf"\b(?:{_WAIVER}|no need|need not|needn't|optional|unnecessary|avoid (?:running|`)"
    r"|(?:never|not|don't|without) (?:run\w*|bother\w*|verif\w+|test\w*))|--no-verify",
    re.IGNORECASE,
)


def trials_of(life: Life, text: str) -> tuple[Trial, ...]:
    problems = list(_problems(life, text))
    lint = Trial(level="lint", passed=not problems, detail="; ".join(problems) or "no problems")
    shared = _keys(life.base) & set(life.skill.keys)
    if not shared:
        return (lint,)
    kept = len(shared & _keys(text))
    detail = f"has {kept} of the {len(shared)} steps that its recorded occurrences share"
    return lint, Trial(level="back-test", passed=kept >= _STEPS_KEPT * len(shared), detail=detail)


def failures(trials: tuple[Trial, ...]) -> str:
    return " ".join(f"It failed {t.level}: {t.detail}." for t in trials if not t.passed)


def dropped_checks(before: str, after: str) -> str | None:
    """Why `after` may only look better. A false alarm costs no more than a promotion by hand."""
    (old_orders, old_waivers), (orders, waivers) = _sentences(before), _sentences(after)
    old, new = _checks(before, old_waivers), _checks(after, waivers)
    # Any flag or argument can narrow a check or hide its result, so the whole command must stay.
    if lost := sorted(old.keys() - new.keys()):
        return f"It drops or changes the check `{lost[0]}`."
    if loosened := sorted(code for code, always in old.items() if always and not new[code]):
        return f"It puts a condition on the check `{loosened[0]}`."
    if any(_NAMES_CHECK.search(each) or _checks(each, set()) for each in waivers - old_waivers):
        return "It tells the agent that a check can be left out."
    if any(map(_ORDERS_CHECK.search, old_orders)) and not (
        any(map(_ORDERS_CHECK.search, orders)) or _checks(after, waivers)
    ):
        return "It no longer tells the agent to check its work."
    return None


def _problems(life: Life, text: str) -> Iterator[str]:
    skill, body = life.skill, split(text)[1]
    if skill.origin == "learned":
        yield from skill_file.lint(text)
    else:
        # Its author's own faults are not the change's.
        known = lint_skill(skill.text, skill.name).errors
        yield from (e.rstrip(".") for e in lint_skill(text, skill.name).errors if e not in known)
        if _adds_active_text(split(skill.text)[1], body):
            yield "it adds text that the agent's client would run, fill in or attach"
    if not body.strip():
        yield "it has no instructions"
    limit = max(_SHORT, len(life.base or life.versions[0].text) + _GROWTH)
    if len(text) > limit:
        yield f"it has {len(text):,} characters, and this skill may have {limit:,}"


def _adds_active_text(before: str, after: str) -> bool:
    known = set(before.split("\n"))
    added = "\n".join(line for line in after.split("\n") if line not in known)
    usual = "|".join(re.escape(each) for each in _PLACEHOLDERS if each in before)
    # Without arguments, what stands on either side of their placeholder comes together.
    filled = [re.sub(usual, value, added) for value in ("x", "")] if usual else [added]
    new_blocks = set(_ON_LOAD.findall(after)) - set(_ON_LOAD.findall(before))
    return bool(new_blocks) or not all(map(skill_file.is_inert, filled))


def _keys(text: str) -> set[str]:
    codes = (mention.code for mention in mentions(split(text)[1]))
    return {command.key for code in codes for command in commands_in(code, Programs.builtin())}


def _sentences(text: str) -> tuple[set[str], set[str]]:
    """Those that ask for something, and those that let the agent off."""
    sentences = {" ".join(each.split()) for each in _SENTENCE_END.split(split(text)[1])}
    waivers = {each for each in sentences if _WAIVES.search(_FORBIDS_WAIVING.sub("", each))}
    return sentences - waivers, waivers


def _checks(text: str, waivers: set[str]) -> dict[str, bool]:
    """Each as it is written, with whether it is ever named without a condition."""
    waived = {mention.code for sentence in waivers for mention in mentions(sentence)}
    checks: dict[str, bool] = {}
    for each in mentions(split(text)[1]):
        effects = (command.effect for command in commands_in(each.code, Programs.builtin()))
        if each.code not in waived and "check" in effects:
            checks[each.code] = checks.get(each.code) or not _CONDITION.search(each.lead)
    return checks

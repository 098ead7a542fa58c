"""Of the overlapping forms of one pattern, the one to report."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from wellworn_services.pattern_miner.outcomes.course import Course, Run
from wellworn_services.pattern_miner.outcomes.samples import Steps
from wellworn_services.pattern_miner.outcomes.search import EVERYWHERE, Finding

# Two sequences that are this correlated from run to run tell of one habit.
_SAME_HABIT = 0.5
# Evidence of 20 to 1 decides a single question that was fixed beforehand, at the 5% level.
LOG_DECISIVE = math.log(20)


@dataclass(frozen=True)
class _Form:
    finding: Finding
    within: frozenset[str]
    """The ids of the runs of its context."""


def distinct(findings: Iterable[Finding], runs: Sequence[Run], most: int) -> list[Finding]:
    """The best first. Only candidates are left out for lack of room."""
    found = [finding for finding in findings if finding.course.status]
    narrower = {id(each) for each in found if _holds_only_there(each, runs)}
    kept: list[_Form] = []
    for finding in sorted(found, key=lambda each: _rank(each, id(each) in narrower)):
        if finding.course.status == "candidate" and len(kept) >= most:
            break
        form = _Form(finding, frozenset(run.sample.id for run in finding.runs))
        is_narrow = id(finding) in narrower
        if not any(_overlap(form, other, is_narrow) for other in kept):
            kept.append(form)
    return [form.finding for form in kept]


def _holds_only_there(finding: Finding, runs: Sequence[Run]) -> bool:
    """Whether it is confirmed in its context, and the other runs speak against it."""
    course = finding.course
    if course.status != "confirmed" or finding.context == EVERYWHERE:
        return False
    inside = {run.sample.id for run in finding.runs}
    outside = Course(course.steps).follow([run for run in runs if run.sample.id not in inside])
    return outside.wealth.log_e(course.helps) <= -LOG_DECISIVE


def _rank(finding: Finding, is_narrow: bool) -> tuple[object, ...]:
    course = finding.course
    evidence = course.wealth.log_e(course.helps)
    if course.status == "candidate":
        evidence -= math.log(course.needed)
    return (
        course.status == "candidate",
        not is_narrow,
        # What was retired overall is not kept alive by a context that has seen fewer runs since.
        finding.context != EVERYWHERE,
        course.status == "retired",
        -round(evidence, 9),
        -len(course.steps),
        course.steps,
        repr(finding.context),
    )


def _overlap(one: _Form, other: _Form, is_narrow: bool) -> bool:
    mine, theirs = one.finding.course, other.finding.course
    if mine.helps != theirs.helps:
        return False
    if mine.steps == theirs.steps and one.finding.context.surface and other.finding.context.surface:
        return True
    if _contains(mine.steps, theirs.steps) or _contains(theirs.steps, mine.steps):
        return not is_narrow or bool(one.within & other.within)
    shared = [run for run in one.finding.runs if run.sample.id in other.within]
    return _correlation(mine.steps, theirs.steps, shared) >= _SAME_HABIT


def _contains(whole: Steps, part: Steps) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(len(whole)))


def _correlation(one: Steps, other: Steps, runs: Sequence[Run]) -> float:
    size = len(runs)
    first = sum(one in run.sequences for run in runs)
    second = sum(other in run.sequences for run in runs)
    both = sum(one in run.sequences and other in run.sequences for run in runs)
    spread = math.sqrt(first * (size - first) * second * (size - second))
    return (both * size - first * second) / spread if spread else 0

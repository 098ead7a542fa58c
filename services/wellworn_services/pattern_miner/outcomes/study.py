"""A subject's samples in, its patterns out."""

import math
from collections.abc import Iterable, Sequence

from wellworn_core.commands import Programs
from wellworn_core.invocation import Invocation
from wellworn_core.patterns import Evidence, Pattern, Standing, Study, SurfaceSupport
from wellworn_core.values import derived_id
from wellworn_services.pattern_miner.outcomes.course import Course, Run
from wellworn_services.pattern_miner.outcomes.forms import LOG_DECISIVE, distinct
from wellworn_services.pattern_miner.outcomes.samples import Sample, Subject, sample_of
from wellworn_services.pattern_miner.outcomes.search import Finding, in_order, search

# Candidates are mostly chance, and nobody reads past the closest.
_MOST_PATTERNS = 20
_RUNS_NAMED = 5
# An e-value beyond this says nothing more, and soon overflows.
_LOG_CERTAIN = math.log(1e12)
# About the median that a gap of 30 points takes, in 40% of runs of some forty steps.
_RUNS_FOR_A_LARGE_GAP = 200


def study(subject: Subject, samples: Iterable[Sample]) -> Study:
    """The result is the same whatever order the samples are given in."""
    runs = in_order(samples)
    findings = search(runs)
    found = (_pattern(subject, each, runs) for each in distinct(findings, runs, _MOST_PATTERNS))
    patterns = sorted(
        found, key=lambda each: ("confirmed", "retired", "candidate").index(each.status)
    )
    return Study(
        skill=subject.skill,
        project=subject.project,
        runs=len(runs),
        successes=sum(run.sample.succeeded for run in runs),
        sequences_tried=len({finding.course.steps for finding in findings}),
        more_runs=_fewest_more_runs(patterns, len(runs)),
        patterns=tuple(patterns),
    )


def triggered(invocation: Invocation, patterns: Iterable[Pattern], programs: Programs) -> int:
    """How many confirmed patterns this run's outcome bears out or tells against."""
    project = invocation.session.project
    sample = sample_of(invocation, project, programs)
    if sample is None:
        return 0
    taken = sample.sequences()
    return sum(
        pattern.status == "confirmed"
        and pattern.steps in taken
        and pattern.category in (None, sample.category)
        and (
            pattern.type != "contextual"
            or not pattern.project
            or pattern.project.key == project.key
        )
        for pattern in patterns
    )


def _pattern(subject: Subject, finding: Finding, runs: Sequence[Run]) -> Pattern:
    course, (category, project, surface) = finding.course, finding.context
    assert course.status
    takers = [run.sample for run in finding.runs if course.steps in run.sequences]
    projects = {run.sample.project for run in finding.runs}
    surfaces = _surfaces(finding, runs if surface else finding.runs)
    standings = [each.standing for each in surfaces]
    where = (category or "", project.key if project else "")
    return Pattern(
        id=derived_id(subject.key, *where, course.helps, *course.steps),
        skill=subject.skill,
        project=projects.pop() if len(projects) == 1 else None,
        type="contextual" if any(where) else "success" if course.helps else "anti",
        status=course.status,
        steps=course.steps,
        helps=course.helps,
        guarded=tuple(sorted({s for each in takers for s in each.guarded if s in course.steps})),
        category=category,
        evidence=Evidence(
            **dict(course.tally),
            gap=round(course.gap, 3),
            e_value=round(math.exp(min(course.wealth.log_e(course.helps), _LOG_CERTAIN)), 3),
            e_value_needed=round(course.needed),
            more_runs=_more_runs(finding, len(runs)),
            invocations=tuple(each.id for each in takers[-_RUNS_NAMED:]),
        ),
        surfaces=surfaces,
        universal=standings.count("supported") > 1 and "contradicted" not in standings,
        history=tuple(course.history),
    )


def _surfaces(finding: Finding, runs: Sequence[Run]) -> tuple[SurfaceSupport, ...]:
    whole = finding.course
    courses = {
        surface: Course(whole.steps).follow([r for r in runs if r.sample.surface == surface])
        for surface in sorted({run.sample.surface for run in runs})
    }
    evidence = {surface: own.wealth.log_e(whole.helps) for surface, own in courses.items()}

    def standing(log_e: float) -> Standing:
        if whole.status != "confirmed":
            return "unproven"
        # It was confirmed somewhere, so the surface that speaks for it most supports it.
        if log_e >= min(LOG_DECISIVE, max(evidence.values())):
            return "supported"
        return "contradicted" if log_e <= -LOG_DECISIVE else "unproven"

    return tuple(
        SurfaceSupport(**dict(own.tally), surface=surface, standing=standing(evidence[surface]))
        for surface, own in courses.items()
    )


def _more_runs(finding: Finding, runs: int) -> int | None:
    """If the evidence goes on growing as it has under the bet that did best."""
    course = finding.course
    growth = course.wealth.best(course.helps) / runs
    if course.status != "candidate" or growth <= 0:
        return None
    lacking = math.log(course.needed) - course.wealth.log_e(course.helps)
    return _rounded_up(max(1, lacking / growth))


def _fewest_more_runs(patterns: Sequence[Pattern], runs: int) -> int | None:
    if any(pattern.status == "confirmed" for pattern in patterns):
        return None
    estimates = [each.evidence.more_runs for each in patterns if each.evidence.more_runs]
    if not estimates and runs < _RUNS_FOR_A_LARGE_GAP:
        return _RUNS_FOR_A_LARGE_GAP - runs
    return min(estimates, default=None)


def _rounded_up(number: float) -> int:
    """To two digits, which is more than such an estimate is good for."""
    unit: int = 10 ** max(0, len(str(math.ceil(number))) - 2)
    return math.ceil(number / unit) * unit

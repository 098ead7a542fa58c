"""Time estimates and a skill's metrics, from the few facts of each invocation that they need."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from statistics import fmean, median
from typing import NamedTuple, Self

from wellworn_core.invocation import Invocation
from wellworn_core.metrics import Figures, Release, SkillMetrics
from wellworn_core.values import derived_id

# A median of fewer is one task's luck, and of more it is slow to follow a change.
_LEAST_LIKE, _MOST_LIKE = 3, 20
_UNKNOWN = "unknown"


class Facts(NamedTuple):
    id: str
    kind: str
    """Like invocations share it: they have one skill, project and category."""
    skill: str | None
    version: str | None
    surface: str
    category: str | None
    complexity: str | None
    started_at: datetime | None
    duration_ms: int | None
    status: str | None
    reported: bool
    rating: float | None

    @classmethod
    def of(cls, invocation: Invocation) -> Self:
        session, said = invocation.session, invocation.run and invocation.run.feedback
        return cls(
            invocation.id,
            derived_id(invocation.skill or "", session.project.key, invocation.category or ""),
            invocation.skill,
            invocation.version,
            session.surface,
            invocation.category,
            invocation.complexity,
            invocation.started_at,
            # A source that has one time for a whole run makes it look instant.
            max(invocation.duration_ms or 0, 0) or None,
            invocation.outcome.status,
            invocation.outcome.basis == "reported",
            said.rating if said else None,
        )


class Offer(NamedTuple):
    version: str
    surface: str


def estimates(facts: Iterable[Facts]) -> dict[str, int]:
    """By id, the median duration of the like invocations that started last before it."""
    latest: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_MOST_LIKE))
    found = {}
    for _, _, each in sorted((f.started_at, f.id, f) for f in facts if f.started_at):
        like = latest[each.kind]
        if len(like) >= _LEAST_LIKE:
            found[each.id] = round(median(like))
        if each.duration_ms:
            like.append(each.duration_ms)
    return found


def skill_metrics(
    skill: str,
    facts: Sequence[Facts],
    offers: Sequence[Offer],
    releases: Sequence[Release],
    since: datetime | None,
) -> SkillMetrics:
    """`facts` and `releases` are all that the skill has, the releases oldest first."""
    estimated = estimates(facts)
    loads = [f for f in facts if since is None or (f.started_at and f.started_at >= since)]
    times = [each.started_at for each in loads if each.started_at]

    def by(
        of_load: Callable[[Facts], str | None], offered: Sequence[str] | None
    ) -> dict[str, Figures]:
        groups: dict[str, list[Facts]] = {name: [] for name in offered or ()}
        for each in loads:
            groups.setdefault(of_load(each) or _UNKNOWN, []).append(each)
        return {
            name: _figures(own, estimated, None if offered is None else offered.count(name))
            for name, own in sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
        }

    by_version = by(lambda each: each.version, [offer.version for offer in offers])
    refinements = [r for r in releases if is_refinement(r) and (since is None or r.at >= since)]
    return SkillMetrics(
        skill=skill,
        start=min(times, default=None),
        end=max(times, default=None),
        total=_figures(loads, estimated, len(offers)),
        by_version=dict(sorted(by_version.items(), key=lambda item: _numbers(item[0]))),
        by_surface=by(lambda each: each.surface, [offer.surface for offer in offers]),
        by_category=by(lambda each: each.category, None),
        by_complexity=by(lambda each: each.complexity, None),
        current_version=releases[-1].version if releases else None,
        refinements_applied=len({each.version for each in refinements}),
        improvement_from_refinements=_improvement(by_version, releases),
    )


def is_refinement(release: Release) -> bool:
    return release.version != "1.0.0"


def _figures(loads: Sequence[Facts], estimated: Mapping[str, int], offered: int | None) -> Figures:
    successes = [each.status == "success" for each in loads if each.status]
    durations = [each.duration_ms for each in loads if each.duration_ms]
    pairs = [(f.duration_ms, estimated[f.id]) for f in loads if f.duration_ms and f.id in estimated]
    return Figures(
        offered=offered,
        loaded=len(loads),
        outcomes=len(successes),
        reported=sum(each.reported for each in loads),
        successes=sum(successes),
        success_rate=_mean(successes),
        average_duration_ms=round(fmean(durations)) if durations else None,
        duration_accuracy=_mean([min(pair) / max(pair) for pair in pairs]),
        average_rating=_mean([each.rating for each in loads if each.rating]),
    )


def _improvement(by_version: Mapping[str, Figures], releases: Sequence[Release]) -> float | None:
    rates = {v: f.success_rate for v, f in by_version.items() if f.success_rate is not None}
    first = min((version for version in rates if version != _UNKNOWN), key=_numbers, default=None)
    current = releases[-1].version if releases else None
    if first is None or current is None or current == first or current not in rates:
        return None
    return round(rates[current] - rates[first], 3)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), 3) if values else None

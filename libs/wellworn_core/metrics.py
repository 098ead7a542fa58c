"""How skills are used and how they do, and the queries for it. A figure with no data is None."""

from typing import Annotated

from pydantic import Field

from wellworn_core.activity import Project
from wellworn_core.invocation import Invocation
from wellworn_core.lessons import Correction, Pitfall
from wellworn_core.messages import Query
from wellworn_core.patterns import Studies
from wellworn_core.skill_run import SkillRun
from wellworn_core.values import Moment, Name, Value

MOST_DAYS = 36_500
Days = Annotated[int, Field(ge=1, le=MOST_DAYS)]
"""Counted back from the latest recorded work, so that old history has a last week too."""


class Figures(Value):
    offered: int | None = None
    """Sessions that were shown the skill. An offer has no category or complexity."""
    loaded: int = 0
    outcomes: int = 0
    """Loads whose outcome is known."""
    reported: int = 0
    """Outcomes that were reported. The others were inferred."""
    successes: int = 0
    success_rate: float | None = None
    average_duration_ms: int | None = None
    duration_accuracy: float | None = None
    """The average of the lesser of estimate and duration over the greater."""
    average_rating: float | None = None


class Release(Value):
    """A version became the one that is served."""

    skill: str
    project: Project | None = None
    version: str
    at: Moment


class SkillMetrics(Value):
    skill: str
    start: Moment | None
    end: Moment | None
    """Of the first and the last load that are counted."""
    total: Figures
    by_version: dict[str, Figures]
    by_surface: dict[str, Figures]
    by_category: dict[str, Figures]
    by_complexity: dict[str, Figures]
    """In each of these, `unknown` has the loads that lack the property."""
    current_version: str | None
    refinements_applied: int
    improvement_from_refinements: float | None
    """The current version's rate of success less the first one's. It is not a test."""


class Injected(Value):
    notes: int = 0
    characters: int = 0
    tokens: int = 0
    """At four characters a token."""


class Period(Value):
    since: Moment
    latest_work: Moment | None
    sessions: int
    invocations: int
    new_skills: tuple[Release, ...]
    new_versions: tuple[Release, ...]
    injected: Injected


class PitfallHits(Value):
    project: Project
    pitfall: Pitfall
    hits: int
    sessions: int


class RepeatedCorrection(Value):
    project: Project
    correction: Correction


class Setbacks(Value):
    pitfalls: tuple[PitfallHits, ...]
    corrections: tuple[RepeatedCorrection, ...]


class Overview(Period, Setbacks):
    """The last days, over all skills and projects."""


class Triggered(Value):
    patterns: int


class GetSkillMetrics(Query[SkillMetrics]):
    subject = "wellworn.ask.invocation-recorder.metrics"

    skill: Name
    days: Days | None = None


class GetPeriod(Query[Period]):
    subject = "wellworn.ask.invocation-recorder.period"

    days: Days


class PreviewInvocation(Query[Invocation]):
    """The invocation that this run makes with the steps stored so far. Nothing is written."""

    subject = "wellworn.ask.invocation-recorder.preview"

    run: SkillRun


class ListStudies(Query[Studies]):
    subject = "wellworn.ask.pattern-miner.studies"

    skill: Name | None = None


class CountTriggered(Query[Triggered]):
    subject = "wellworn.ask.pattern-miner.triggered"

    invocation: Invocation


class ListSetbacks(Query[Setbacks]):
    subject = "wellworn.ask.pattern-miner.setbacks"

    since: Moment

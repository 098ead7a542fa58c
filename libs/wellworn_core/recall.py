"""Skill recommendations, standing rules, and what is recalled for an agent unasked."""

import re

from pydantic import Field

from wellworn_core.activity import Project
from wellworn_core.messages import Query
from wellworn_core.serving import Advice, Circumstances, Occasion
from wellworn_core.values import Moment, Name, Value

_REMEMBER = re.compile(r"\s*remember[:\uff1a]", re.IGNORECASE)


def rule_in(prompt: str) -> str | None:
    """The words after an opening `remember:`. Nothing else in a prompt makes a rule."""
    opening = _REMEMBER.match(prompt)
    return (prompt[opening.end() :].strip() or None) if opening else None


class Recommendation(Value):
    skill: str
    description: str
    confidence: float
    """From 0 to 1. It orders skills and compares across requests, but is no probability."""
    reasons: tuple[str, ...]
    runs: int = 0
    duration_ms: int | None = None
    """The median of its runs."""
    success_rate: float | None = None
    """Among its runs whose outcome is known."""


class Recommendations(Value):
    skills: tuple[Recommendation, ...] = ()
    keyword_only: bool = False
    notice: str | None = None


class RecommendSkills(Query[Recommendations]):
    subject = "wellworn.ask.memory-graph.recommend"

    request: str
    project: Project | None = None
    circumstances: Circumstances = Circumstances()
    limit: int = Field(default=3, ge=1, le=20)


class Recall(Query[Advice]):
    """The rules, memories and skill for an occasion. A prompt that states a rule pins it."""

    subject = "wellworn.ask.memory-graph.recall"

    occasion: Occasion


class RuleText(Value):
    project: Project
    text: str


class Rule(RuleText):
    id: str
    """That of the memory which holds it."""
    said_at: Moment


class Rules(Value):
    rules: tuple[Rule, ...]
    """Oldest first."""


class PinRule(Query[Rule]):
    subject = "wellworn.ask.memory-graph.pin"

    rule: RuleText


class ListRules(Query[Rules]):
    subject = "wellworn.ask.memory-graph.rules"

    project: Project | None = None


class RemoveRule(Query[Rules]):
    """Answers with the rule, which may have been pinned under the project's key and its name."""

    subject = "wellworn.ask.memory-graph.unpin"

    id: Name
    """Or its start."""

"""What the person said of an invocation, what they did, and what its steps show.

A signal that was not observed is None. That is not the same as false or zero.
"""

from typing import Literal

from wellworn_core.skill_run import Feedback
from wellworn_core.values import Value

LearningCategory = Literal[
    "tool_usage",
    "strategy",
    "error_handling",
    "efficiency",
    "communication",
    "domain_knowledge",
    "context_awareness",
]


class ImplicitSignals(Value):
    accepted_as_is: bool | None = None
    follow_up_corrections: int | None = None
    """Interruptions, refused calls and corrections that were reported."""
    time_to_approval_ms: int | None = None
    requested_redirection: bool | None = None


class SystemSignals(Value):
    task_completed: bool | None = None
    tests_passed: bool | None = None
    build_succeeded: bool | None = None
    error_free: bool | None = None
    time_efficiency: float | None = None
    """The estimate over the duration: above 1 is quicker than like invocations were."""


class Categorised(Value):
    successes: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
    inefficiencies: tuple[str, ...] = ()
    innovations: tuple[str, ...] = ()


class Opportunity(Value):
    """Something that one invocation suggests. It is a lead for a person, and not evidence."""

    description: str
    category: LearningCategory
    priority: Literal["low", "medium", "high"]
    suggested_refinement: str


class InvocationFeedback(Value):
    explicit: Feedback | None = None
    implicit: ImplicitSignals = ImplicitSignals()
    system: SystemSignals = SystemSignals()
    categorised: Categorised = Categorised()
    learning_opportunities: tuple[Opportunity, ...] = ()

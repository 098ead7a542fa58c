"""What is known of a skill, for telling which requests it fits."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import Field

from wellworn_core.activity import OutcomeStatus
from wellworn_core.linting import frontmatter
from wellworn_core.skills import Origin, Skill
from wellworn_core.values import Value
from wellworn_core.workflow import Workflow
from wellworn_services.memory_graph import terms

REQUEST_LENGTH = 200
"""People say what they want first, and paste the details after."""
MOST_REQUESTS = 40
"""The latest ones. Each is embedded, and more say nothing new."""

_READ_CHARACTERS = 20_000
# Words alone lose what tells `.cs`, C# and C++ apart.
_TECHNICAL = re.compile(r"\.[a-z]{1,12}\b|\b\w{1,12}[#+]{1,2}")
_YES = ("true", "yes", "on", "1")


def terms_in(text: str) -> list[str]:
    return [
        *terms.words(text),
        *terms.unspaced(text),
        *terms.identifiers(text),
        *_TECHNICAL.findall(text.lower()),
    ]


class Listing(Value):
    """What a skill says of itself."""

    name: str
    description: str
    origin: Origin
    project: str | None
    project_name: str | None
    workflow: str
    keys: tuple[str, ...]
    instructions: dict[str, int]
    """How often each term occurs in them."""

    @property
    def title(self) -> str:
        return self.name.replace("-", " ")

    @property
    def summary(self) -> str:
        return f"{self.title}: {self.description}"


class Habit(Value):
    """What came before the procedure that a skill was learned from."""

    requests: tuple[str, ...] = ()
    edited: dict[str, float] = Field(default_factory=dict)
    """For each kind of file, the share of sessions in which one had just been edited."""


class Habits(Value):
    by_workflow: dict[str, Habit]


class Run(NamedTuple):
    outcome: OutcomeStatus | None
    duration_ms: int | None


@dataclass(frozen=True)
class Profile:
    listing: Listing
    requests: tuple[str, ...]
    """Those that it served without failing, and those that led to its procedure."""
    edited: dict[str, float]

    @property
    def phrases(self) -> tuple[str, ...]:
        return self.listing.title, self.listing.summary, *self.requests


def listing_of(skill: Skill) -> Listing | None:
    """None for a skill that must not be recommended."""
    document = frontmatter.read(skill.text)
    if skill.status != "deployed" or document.text("disable-model-invocation").casefold() in _YES:
        return None
    when = " ".join(document.text("when_to_use").split())
    return Listing(
        name=skill.name,
        description=f"{skill.description} {when}".strip(),
        origin=skill.origin,
        project=skill.project.key if skill.project else None,
        project_name=skill.project.name if skill.project else None,
        workflow=skill.workflow,
        keys=skill.keys,
        instructions=Counter(terms_in(document.body[:_READ_CHARACTERS])),
    )


def habit_of(workflow: Workflow) -> Habit:
    latest = workflow.occurrences[::-1]
    requests = [text for each in latest for text in each.requests if terms_in(text)]
    edited = Counter(kind for each in latest for kind in each.edited)
    return Habit(
        requests=tuple(requests[:MOST_REQUESTS]),
        edited={kind: count / len(latest) for kind, count in sorted(edited.items())},
    )

"""A memory together with what the store keeps about it."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple, Self

from wellworn_core.memory import Memory, State
from wellworn_core.values import derived_id

FINDABLE: tuple[State, ...] = ("active", "archived")

_PLACE_BITS = 20
_SESSION_DIGITS = 10


@dataclass(frozen=True)
class Record:
    memory: Memory
    used_at: datetime
    """When it was last stored, used or forgotten. Decay counts from here."""
    number: int = 0
    """What the indexes know it by. It has none until it is saved."""
    place: int | None = None
    """Its session and its order there, in one number: its neighbours are one away."""
    uses: int = 0
    source: str | None = None
    """The invocation that it was made from."""
    sequence: int = 0

    @property
    def findable(self) -> bool:
        return self.memory.state in FINDABLE

    @property
    def text(self) -> str:
        """What it is found by, besides its attachments."""
        memory = self.memory
        notes = (annotation.text for annotation in memory.annotations)
        return "\n".join(filter(None, (memory.content, memory.rationale, *notes)))

    def having(self, **changes: object) -> Self:
        return replace(self, memory=self.memory.model_copy(update=changes))

    def used(self, moment: datetime) -> Self:
        """Use brings a memory back from the archive."""
        awake = self.having(state="active") if self.memory.state == "archived" else self
        return replace(awake, used_at=moment, uses=self.uses + 1)

    def emptied(self, state: State) -> Self:
        """Nothing is left of it but its id and times."""
        kept = self.memory.model_dump(include={"id", "occurred_at", "stored_at"})
        return replace(self, memory=Memory(content="", state=state, **kept), place=None)


class Card(NamedTuple):
    """The little that ranking needs, which is read for hundreds of candidates."""

    number: int
    id: str
    place: int | None
    at: float
    importance: float
    uses: int
    names: str
    labels: str
    state: str
    source: str | None
    asks: bool

    @property
    def session(self) -> int | None:
        return None if self.place is None else self.place >> _PLACE_BITS


def places(*session: str) -> range:
    """The places of one session's memories. Those of two sessions are never neighbours."""
    first = int(derived_id(*session)[:_SESSION_DIGITS], 16) << _PLACE_BITS
    return range(first + 2, first + (1 << _PLACE_BITS) - 2)

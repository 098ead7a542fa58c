"""Where a session goes through a given set of steps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from wellworn_services.pattern_miner.workflows.links import MAX_PROMPTS_BETWEEN, NEAR
from wellworn_services.pattern_miner.workflows.threads import VALUE_REACH, Event, Thread


@dataclass(frozen=True, slots=True)
class Pass:
    """One go at a procedure, complete or not."""

    thread: Thread
    places: tuple[int, ...]
    """Where its events are in the thread."""
    slots: frozenset[int]

    @property
    def events(self) -> list[Event]:
        return [self.thread.events[place] for place in self.places]

    def neighbours(self) -> set[str]:
        """The tokens among its steps and close to them."""
        first, last = self.places[0], self.places[-1]
        events = self.thread.events
        earliest = events[first].turn - MAX_PROMPTS_BETWEEN
        latest = events[last].turn + MAX_PROMPTS_BETWEEN
        nearby = events[max(first - NEAR, 0) : last + NEAR + 1]
        return {event.token for event in nearby if earliest <= event.turn <= latest}

    def dependants(self) -> set[str]:
        """The tokens of later events that use a value which it printed."""
        own = {event.index for event in self.events}
        return {
            event.token
            for event in self.thread.events[self.places[0] : self.places[-1] + VALUE_REACH]
            if any(index in own for _, index in event.sources)
        }


def passes_through(threads: Sequence[Thread], slots: Mapping[str, int], opener: int) -> list[Pass]:
    """`slots` gives each token's part in the procedure, and `opener` is the part that starts it."""
    return [each for thread in threads for each in _passes(thread, slots, opener)]


def _passes(thread: Thread, slots: Mapping[str, int], opener: int) -> Iterator[Pass]:
    def slot(place: int) -> int:
        return slots[thread.events[place].token]

    current: list[int] = []
    for burst in _bursts(thread, slots, opener):
        starts_again = bool(current) and any(slot(p) in (opener, slot(current[0])) for p in burst)
        if current and (starts_again or not _continues(thread, current, burst)):
            yield Pass(thread, tuple(current), frozenset(map(slot, current)))
            current = []
        current.extend(burst)
    if current:
        yield Pass(thread, tuple(current), frozenset(map(slot, current)))


def _bursts(thread: Thread, slots: Mapping[str, int], opener: int) -> Iterator[list[int]]:
    """Runs of the procedure's steps with no prompt, little else and no fresh start in them."""
    size = len(set(slots.values()))
    places = [place for place, event in enumerate(thread.events) if event.token in slots]
    for _, in_turn in groupby(places, key=lambda place: thread.events[place].turn):
        burst: list[int] = []
        done: set[int] = set()
        for place in in_turn:
            slot = slots[thread.events[place].token]
            again = slot == opener and opener in done and len(done) * 2 > size
            if burst and (again or place - burst[-1] > NEAR):
                yield burst
                burst, done = [], set()
            burst.append(place)
            done.add(slot)
        yield burst


def _continues(thread: Thread, current: list[int], burst: list[int]) -> bool:
    events = thread.events
    prompts_between = events[burst[0]].turn - events[current[-1]].turn
    if burst[0] - current[-1] <= NEAR and prompts_between <= MAX_PROMPTS_BETWEEN:
        return True
    values = {value for place in current for value in events[place].uses}
    indexes = {events[place].index for place in current}
    return any(
        events[place].uses & values or any(index in indexes for _, index in events[place].sources)
        for place in burst
    )

"""Which commands follow one another more often than they would if each session were shuffled."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from wellworn_services.pattern_miner.workflows.threads import MIN_SESSIONS, Thread

NEAR = 4
"""Steps of a procedure are at most this far apart: room for three unrelated commands."""
MAX_PROMPTS_BETWEEN = 3
"""After more prompts than this, the conversation has moved on."""
UNBROKEN = 0.9
"""One time in ten, a session is interrupted or a step is skipped."""

_REACHES = (1, NEAR)


@dataclass(frozen=True, slots=True)
class Link:
    first: str
    second: str
    sessions: int
    chance: float
    """How likely shuffled steps are to show the pair this often."""
    lift: float
    """How many times more often it occurs than in shuffled steps."""
    unbroken: bool
    """It occurred nearly every time that it could."""
    close: bool
    """Either the two were side by side, or neither ran in a session without the other."""


@dataclass(slots=True)
class _Tally:
    count: int = 0
    sessions: set[str] = field(default_factory=set)


def links_in(threads: Sequence[Thread]) -> dict[tuple[str, str], Link]:
    """Every ordered pair seen in enough sessions, at the reach that makes it least likely."""
    calls: dict[str, Counter[int]] = defaultdict(Counter)
    for number, thread in enumerate(threads):
        for event in thread.events:
            calls[event.token][number] += 1
    links: dict[tuple[str, str], Link] = {}
    for reach in _REACHES:
        odds = [_odds_within(reach, len(thread.events)) for thread in threads]
        for pair, tally in _pairs(threads, reach).items():
            if len(tally.sessions) >= MIN_SESSIONS:
                link = _link(pair, tally, calls[pair[0]], calls[pair[1]], odds, reach)
                if pair not in links or link.chance < links[pair].chance:
                    links[pair] = link
    return links


def _pairs(threads: Sequence[Thread], reach: int) -> dict[tuple[str, str], _Tally]:
    """Count each pair so that no call is used twice for it."""
    tallies: dict[tuple[str, str], _Tally] = defaultdict(_Tally)
    for thread in threads:
        for place, first in enumerate(thread.events):
            seen = set()
            for second in thread.events[place + 1 : place + 1 + reach]:
                if second.token == first.token or second.turn - first.turn > MAX_PROMPTS_BETWEEN:
                    break
                if second.token not in seen:
                    seen.add(second.token)
                    tally = tallies[first.token, second.token]
                    tally.count += 1
                    tally.sessions.add(thread.session)
    return tallies


def _odds_within(reach: int, length: int) -> float:
    """The chance that a shuffle puts one given call within reach after another."""
    if length < 2:
        return 0
    places = sum(max(length - gap, 0) for gap in range(1, reach + 1))
    return places / (length * (length - 1))


def _link(
    pair: tuple[str, str],
    tally: _Tally,
    firsts: Counter[int],
    seconds: Counter[int],
    odds: Sequence[float],
    reach: int,
) -> Link:
    possible, expected = 0, 0.0
    for number in sorted(firsts.keys() & seconds.keys()):
        most = min(firsts[number], seconds[number])
        possible += most
        expected += min(most, firsts[number] * seconds[number] * odds[number])
    return Link(
        *pair,
        sessions=len(tally.sessions),
        chance=chance_of_at_least(tally.count, possible, expected / possible),
        lift=tally.count / expected,
        unbroken=tally.count >= UNBROKEN * possible,
        close=reach == 1 or firsts.keys() == seconds.keys(),
    )


def chance_of_at_least(hits: int, tries: int, rate: float) -> float:
    """The upper tail of a binomial distribution."""
    if hits <= tries * rate:
        return 1
    term = math.exp(
        math.lgamma(tries + 1)
        - math.lgamma(hits + 1)
        - math.lgamma(tries - hits + 1)
        + hits * math.log(rate)
        + (tries - hits) * math.log1p(-rate)
    )
    total = 0.0
    for count in range(hits, tries + 1):
        total += term
        term *= (tries - count) / (count + 1) * rate / (1 - rate)
    return total

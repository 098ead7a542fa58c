"""The test of one sequence: an e-process over matched sets of like runs.

A set is one run and up to four others of its stratum that differ from it in having taken the
steps. Who is matched with whom never depends on an outcome. If the steps do not matter, a set's
successes are equally likely to fall on any of its runs, whatever the stratum's rate of success.
So the likelihood ratio of any odds ratio is a martingale of mean 1, as is an average of them, and
the chance that it ever reaches 1/p is at most p, however often it is looked at.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache
from operator import add
from typing import NamedTuple

# The odds ratios that are bet on. From an even chance, these are gaps of 17, 30 and 42 points.
_ODDS = (2.0, 4.0, 12.0)
# A fifth comparison for one run adds under 5% to what its set tells.
_MOST_COMPARED = 4


class MatchedSet(NamedTuple):
    runs_with: int
    successes_with: int
    runs_without: int
    successes_without: int

    @property
    def weight(self) -> float:
        """Mantel and Haenszel's, for an average of gaps."""
        return self.runs_with * self.runs_without / (self.runs_with + self.runs_without)

    @property
    def gap(self) -> float:
        return self.successes_with / self.runs_with - self.successes_without / self.runs_without


@cache
def log_ratio(matched: MatchedSet, odds: float) -> float:
    """How much likelier its successes fell as they did under this odds ratio than by chance."""
    size = matched.runs_with + matched.runs_without
    successes = matched.successes_with + matched.successes_without
    lone_succeeded = matched.successes_with
    if matched.runs_with > 1:
        lone_succeeded, odds = matched.successes_without, 1 / odds
    return math.log(odds**lone_succeeded * size / (successes * odds + size - successes))


@cache
def _log_ratios(matched: MatchedSet) -> tuple[float, ...]:
    return tuple(log_ratio(matched, each) for each in (*_ODDS, *(1 / odds for odds in _ODDS)))


class Matcher:
    def __init__(self) -> None:
        self._waiting: dict[Hashable, tuple[bool, list[bool]]] = {}

    def add(self, stratum: Hashable, took: bool, succeeded: bool) -> MatchedSet | None:
        """The set that this run completes, from the latest unmatched runs of the other kind."""
        they_took, waiting = self._waiting.get(stratum, (took, []))
        if they_took == took or not waiting:
            waiting.append(succeeded)
            self._waiting[stratum] = took, waiting
            return None
        # Half of them, so that the next run of this kind finds some too.
        count = min(_MOST_COMPARED, (len(waiting) + 1) // 2)
        successes = sum(waiting[-count:])
        del waiting[-count:]
        if took:
            return MatchedSet(1, succeeded, count, successes)
        return MatchedSet(count, successes, 1, succeeded)


@dataclass(slots=True)
class Wealth:
    """What each bet has made of the sets so far, as a logarithm."""

    logs: list[float] = field(default_factory=lambda: [0.0] * 2 * len(_ODDS))

    def add(self, matched: MatchedSet) -> None:
        self.logs = list(map(add, self.logs, _log_ratios(matched)))

    def log_e(self, helps: bool) -> float:
        """The evidence that the steps help, or that they harm."""
        own = self._side(helps)
        best = max(own)
        return best + math.log(sum(math.exp(each - best) for each in own) / len(own))

    def best(self, helps: bool) -> float:
        """What the best of the bets has made."""
        return max(self._side(helps))

    def _side(self, helps: bool) -> list[float]:
        return self.logs[: len(_ODDS)] if helps else self.logs[len(_ODDS) :]

"""One sequence followed through the runs in order: confirmed, revalidated, perhaps retired."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wellworn_core.patterns import PatternStatus, Tally, Validation
from wellworn_services.pattern_miner.outcomes.betting import MatchedSet, Matcher, Wealth, log_ratio
from wellworn_services.pattern_miner.outcomes.samples import Sample, Steps

# The rule for a candidate. It finds dozens in pure noise, so it confirms nothing alone.
LEAST_RUNS = 10
LEAST_SUPPORT = 0.3
LEAST_GAP = 0.15

# A confirmed pattern is retired once some latest stretch of runs is 100 times likelier under no
# effect than under a moderate one. The runs that confirmed it cannot outvote them.
_MODERATE_ODDS = 3.0
_LOG_DOUBT_THAT_RETIRES = math.log(100)


class Run(NamedTuple):
    sample: Sample
    stratum: Hashable
    sequences: set[Steps]


@dataclass(slots=True)
class Course:
    steps: Steps
    needed: float = math.inf
    """The e-value that confirms it."""
    tried_from: int = 0
    """The number of runs from which it can be confirmed."""
    wealth: Wealth = field(default_factory=Wealth)
    history: list[Validation] = field(default_factory=list)
    confirmed_to_help: bool = True
    _counts: list[int] = field(default_factory=lambda: [0, 0, 0, 0])
    _weight: float = 0
    _weighted_gap: float = 0
    _doubt: float = 0

    def follow(self, runs: Sequence[Run]) -> "Course":
        matcher = Matcher()
        for number, (sample, stratum, sequences) in enumerate(runs, 1):
            took = self.steps in sequences
            self._counts[0 if took else 2] += 1
            self._counts[1 if took else 3] += sample.succeeded
            if matched := matcher.add(stratum, took, sample.succeeded):
                self.wealth.add(matched)
                self._weight += matched.weight
                self._weighted_gap += matched.weight * matched.gap
                if status := self._change(matched, number):
                    self.history.append(Validation(status=status, runs=number, at=sample.at))
        return self

    @property
    def status(self) -> PatternStatus | None:
        if self.history:
            return self.history[-1].status
        return "candidate" if self._meets_the_rule() else None

    @property
    def helps(self) -> bool:
        return self.confirmed_to_help if self.history else self._plain_gap() > 0

    @property
    def tally(self) -> Tally:
        return Tally(**dict(zip(Tally.model_fields, self._counts, strict=True)))

    @property
    def gap(self) -> float:
        """Between like runs."""
        return self._weighted_gap / self._weight if self._weight else 0

    def _change(self, matched: MatchedSet, number: int) -> PatternStatus | None:
        if self.history and self.history[-1].status == "confirmed":
            odds = _MODERATE_ODDS if self.confirmed_to_help else 1 / _MODERATE_ODDS
            self._doubt = max(0, self._doubt - log_ratio(matched, odds))
            if self._doubt < _LOG_DOUBT_THAT_RETIRES:
                return None
            self._doubt, self.wealth = 0, Wealth()
            return "retired"
        bar = math.log(self.needed)
        if number < self.tried_from or max(self.wealth.logs) < bar:
            return None
        helps = self._plain_gap() > 0
        if self._meets_the_rule() and self.wealth.log_e(helps) >= bar:
            self.confirmed_to_help = helps
            return "confirmed"
        return None

    def _meets_the_rule(self) -> bool:
        runs_with, _, runs_without, _ = self._counts
        return is_frequent(runs_with, runs_with + runs_without) and (
            round(abs(self._plain_gap()), 9) > LEAST_GAP
        )

    def _plain_gap(self) -> float:
        runs_with, successes_with, runs_without, successes_without = self._counts
        if not (runs_with and runs_without):
            return 0
        return successes_with / runs_with - successes_without / runs_without


def is_frequent(runs_with: int, runs: int) -> bool:
    return runs >= LEAST_RUNS and runs_with / runs >= LEAST_SUPPORT

"""Which sequences are tried among which runs, and how the chance of error is shared among them.

A sequence is tried once it is frequent, which no outcome has a say in. It then gets a share of the
error that is fixed for ever. The shares never add up to the whole, so the chance of confirming any
pattern that is not there stays under it, and with that the false discovery rate.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, groupby
from typing import NamedTuple

from wellworn_core.activity import Project, Surface
from wellworn_core.invocation import Category
from wellworn_services.pattern_miner.outcomes.course import LEAST_RUNS, Course, Run, is_frequent
from wellworn_services.pattern_miner.outcomes.samples import Sample, Steps

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class _Budget(NamedTuple):
    error: float
    half_spent_after: int

    def needed(self, earlier: int, together: int) -> float:
        """The e-value for each of the sequences that come together, in each of two directions."""
        half = self.half_spent_after
        share = (half / (half + earlier) - half / (half + earlier + together)) / together
        return 2 / (self.error * share)


# 5% in all. Runs have some tens of frequent sequences, and each context has as many again.
_OVERALL = _Budget(0.04, 30)
_IN_CONTEXTS = _Budget(0.01, 100)


class Context(NamedTuple):
    """The runs of one category, project or surface. With none of them, all the runs."""

    category: Category | None = None
    project: Project | None = None
    surface: Surface | None = None


EVERYWHERE = Context()


@dataclass(frozen=True)
class Finding:
    context: Context
    runs: Sequence[Run]
    course: Course


class _Entry(NamedTuple):
    """When a sequence came to be tried: after so many runs in all, and of its context."""

    after: int
    after_own: int
    context: Context
    steps: Steps


def in_order(samples: Iterable[Sample]) -> list[Run]:
    ordered = sorted(samples, key=lambda sample: (sample.at or _LONG_AGO, sample.id))
    attempts = Counter((sample.project, sample.task) for sample in ordered)
    strata: dict[Hashable, int] = {}
    taken = [sample.sequences() for sample in ordered]
    # Most sequences are too rare to be frequent anywhere.
    counts = Counter(chain.from_iterable(taken))
    common = {steps for steps, count in counts.items() if is_frequent(count, LEAST_RUNS)}
    runs = []
    for sample, sequences in zip(ordered, taken, strict=True):
        repeats = sample.task and attempts[sample.project, sample.task] > 1
        like = (sample.task,) if repeats else (sample.category, sample.surface)
        stratum = strata.setdefault((sample.project, sample.source, like), len(strata))
        runs.append(Run(sample, stratum, sequences & common))
    return runs


def search(runs: Sequence[Run]) -> list[Finding]:
    """Every sequence that was tried or is frequent now, in every context."""
    places: dict[Context, list[int]] = defaultdict(list)
    for place, run in enumerate(runs):
        for context in _contexts(run.sample):
            places[context].append(place)
    entries = [entry for c, own in places.items() for entry in _entries(c, runs, own)]
    members = {context: [runs[place] for place in own] for context, own in places.items()}
    overall = _priced((e for e in entries if e.context == EVERYWHERE), _OVERALL)
    within = _priced((e for e in entries if e.context != EVERYWHERE), _IN_CONTEXTS)
    return [
        Finding(context, own, Course(steps, needed, after_own).follow(own))
        for (_, after_own, context, steps), needed in (*overall, *within)
        if len(own := members[context]) < len(runs) or context == EVERYWHERE
    ]


def _contexts(sample: Sample) -> set[Context]:
    own = (Context(category=sample.category), Context(project=sample.project))
    return {EVERYWHERE, *own, Context(surface=sample.surface)}


def _entries(context: Context, runs: Sequence[Run], places: Sequence[int]) -> Iterator[_Entry]:
    if len(places) < LEAST_RUNS:
        return
    counts: dict[Steps, int] = {}
    tried: set[Steps] = set()
    for number, place in enumerate(places, 1):
        for steps in runs[place].sequences - tried:
            counts[steps] = count = counts.get(steps, 0) + 1
            # Fewer runs could confirm nothing, and would spend the error on early accidents.
            if count >= LEAST_RUNS and is_frequent(count, number):
                tried.add(steps)
                yield _Entry(place + 1, number, context, steps)
    for steps, count in counts.items():
        if steps not in tried and is_frequent(count, len(places)):
            yield _Entry(len(runs) + 1, len(places) + 1, context, steps)


def _priced(entries: Iterable[_Entry], budget: _Budget) -> Iterator[tuple[_Entry, float]]:
    earlier = 0
    for _, group in groupby(sorted(entries, key=lambda e: e.after), key=lambda e: e.after):
        together = list(group)
        needed = budget.needed(earlier, len(together))
        yield from ((entry, needed) for entry in together)
        earlier += len(together)

"""A project's own checks that follow an edit in most sessions, in whatever order.

Sessions that hold little but these checks look the same when shuffled, so no link shows them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from wellworn_services.pattern_miner.workflows.families import LINK_CHANCE, Family
from wellworn_services.pattern_miner.workflows.links import chance_of_at_least
from wellworn_services.pattern_miner.workflows.threads import Event, Thread

_BY_CHANCE = 0.5
"""The most often that checks drawn at random can make up a given set, each of them once."""


def habit_in(threads: Sequence[Thread], active: int) -> Family | None:
    """`active` counts the sessions that ran commands."""
    counts: Counter[tuple[str, ...]] = Counter()
    sessions: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for thread in threads:
        for run in _checks_after_edits(thread):
            counts[run] += 1
            sessions[run].add(thread.rank)
    for run, count in counts.most_common(1):
        if (
            len(set(run)) == len(run)
            and len(sessions[run]) * 2 > active
            and chance_of_at_least(count, counts.total(), _BY_CHANCE) <= LINK_CHANCE
        ):
            return Family({token: slot for slot, token in enumerate(run)}, 0, ())
    return None


def _checks_after_edits(thread: Thread) -> Iterator[tuple[str, ...]]:
    for (edits, is_check), events in groupby(
        thread.events, key=lambda e: (e.edits, _is_own_check(e))
    ):
        run = tuple(sorted(event.token for event in events))
        if edits and is_check and len(run) > 1:
            yield run


def _is_own_check(event: Event) -> bool:
    return event.command is not None and event.command.effect == "check" and not event.command.stock

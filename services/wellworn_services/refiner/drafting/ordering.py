"""The order of a procedure's steps."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations, groupby, pairwise

from wellworn_core.workflow import Occurrence
from wellworn_services.refiner.drafting.patterns import switched_to

_FORMATS = re.compile("fmt|format")


def order_of(occurrences: Sequence[Occurrence]) -> list[int]:
    """The slots, in the order that the skill gives them."""
    runs = [[move.slot for move in each.moves if move.worked] for each in occurrences]
    commands = {m.slot: m.command for each in occurrences for m in each.moves if m.command}
    checks = {slot for slot, command in commands.items() if command.effect == "check"}
    formatters = {slot for slot in checks if _FORMATS.search(commands[slot].key)}
    return [
        slot
        for _, neighbours in groupby(_by_precedence(runs), key=checks.__contains__)
        for slot in _from_the_formatter(list(neighbours), formatters, runs)
    ]


def _by_precedence(runs: Sequence[Sequence[int]]) -> list[int]:
    """Each slot after those that usually start before it."""
    comes_first: dict[tuple[int, int], list[bool]] = defaultdict(list)
    for run in runs:
        for a, b in combinations(dict.fromkeys(run), 2):
            comes_first[min(a, b), max(a, b)].append(a < b)
    behind: Counter[int] = Counter()
    for (low, high), seen in comes_first.items():
        current = switched_to(seen)
        behind[high if sum(current) * 2 >= len(current) else low] += 1
    return sorted({slot for run in runs for slot in run}, key=lambda slot: (behind[slot], slot))


def _from_the_formatter(
    slots: list[int], formatters: set[int], runs: Sequence[Sequence[int]]
) -> list[int]:
    """Agents go round and round their checks, and enter the loop anywhere.

    Where sessions differ in that, it starts at the formatter, which changes what the others judge.
    """
    rounds = [own for run in runs if (own := [slot for slot in run if slot in slots])]
    starts = Counter(own[0] for own in rounds if len(set(own)) == len(slots))
    order = [slot for slot in slots if slot in formatters and starts[slot] > 1][:1]
    if not order or len(starts) == 1:
        return slots
    follows = Counter(pair for own in rounds for pair in pairwise(own))
    while rest := [slot for slot in slots if slot not in order]:
        order.append(max(rest, key=lambda slot: follows[order[-1], slot]))
    return order

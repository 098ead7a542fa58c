"""Whether a family of steps is a procedure, or could be chance."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from wellworn_services.pattern_miner.workflows.families import NEARLY_ALWAYS, Family, sessions_of
from wellworn_services.pattern_miner.workflows.passes import Pass
from wellworn_services.pattern_miner.workflows.threads import MIN_SESSIONS, Event, Thread

FALSE_ALARMS = 0.0002
"""The chance allowed, over all the sequences that could have been tried, that one is luck."""
MIN_LIFT = 3
"""In a long history a slight preference is significant, but it is not a procedure."""
MIN_COMMANDS = 3
"""Two commands seldom need writing down, unless they are the project's habitual checks."""
FEW_SESSIONS = 4
"""Among other commands, chance keeps two or three in one order in this many sessions."""
HABIT_CHANCE = 0.01
"""The chance allowed instead for checks that seldom run apart, which is evidence in itself."""
MIN_CONTRASTS = 8
"""Pairs of a session with all the steps and one with none: four and two, or three and three."""


def is_procedure(family: Family, threads: Sequence[Thread], vocabulary: int, active: int) -> bool:
    """`vocabulary` counts the tokens that recur, and `active` the sessions that ran commands."""
    return _is_substantial(family, active) and (
        _beats_shuffling(family, vocabulary)
        or _is_inseparable(family, threads, active)
        or _is_checking_habit(family, vocabulary, active)
    )


def _is_substantial(family: Family, active: int) -> bool:
    long_enough = [each for each in family.attempts if _commands(each.events) >= MIN_COMMANDS]
    if len(sessions_of(long_enough)) >= MIN_SESSIONS:
        return True
    commands = [e.command for each in family.attempts for e in each.events if e.command]
    return (
        len(sessions_of(family.attempts)) >= max(MIN_SESSIONS, active // 2 + 1)
        and all(command.effect in ("check", "unknown") for command in commands)
        and any(command.effect == "check" for command in commands)
        and not all(command.stock for command in commands)
    )


def _commands(events: Sequence[Event]) -> int:
    """Those of an included workflow count only around something of the project's own."""
    if all(event.command.stock for event in events if event.command):
        return len({event.token for event in events if event.command})
    return len({part.token for event in events for part in event.parts or (event,)})


def _beats_shuffling(family: Family, vocabulary: int) -> bool:
    chance, lift = float(vocabulary), 1.0
    for link in family.links:
        chance *= link.chance * vocabulary
        lift *= link.lift
        if chance <= FALSE_ALARMS and (lift >= MIN_LIFT or link.unbroken):
            return True
    return False


def _is_checking_habit(family: Family, vocabulary: int, active: int) -> bool:
    """Whether it is the project's own checks, run together in most sessions.

    Agents loop through these and enter the loop anywhere, so their order is never sharp.
    """
    commands = [event.command for each in family.attempts for event in each.events]
    together = sessions_of(each for each in family.passes if len(each.slots) == family.size)
    return (
        all(command and command.effect == "check" and not command.stock for command in commands)
        and len(together) * 2 > active
        and len(together) >= NEARLY_ALWAYS * len(sessions_of(family.passes))
        and any(link.chance * vocabulary**2 <= HABIT_CHANCE for link in family.links)
    )


def _is_inseparable(family: Family, threads: Sequence[Thread], active: int) -> bool:
    """Whether its steps are only ever run together, in one order.

    A few sessions that hold little else leave a shuffle nothing to tell apart. One step may also
    have a life of its own in other sessions, as a test command does.
    """
    orders: dict[tuple[int, ...], set[int]] = defaultdict(set)
    for thread in threads:
        slots = (family.slots[e.token] for e in thread.events if e.token in family.slots)
        if run := [slot for slot, _ in groupby(slots)]:
            order = list(dict.fromkeys(run))
            repeats = run == order * (len(run) // len(order))
            orders[tuple(order if repeats else run)].add(thread.rank)
    whole = [order for order in orders if len(order) > 1]
    complete = [each for each in family.passes if len(each.slots) == family.size]
    loners = len(orders) - len(whole)
    return (
        len(whole) == 1
        and len(whole[0]) == family.size
        and loners <= (family.size >= MIN_COMMANDS)
        and orders[whole[0]] <= sessions_of(complete)
        and _is_beyond_luck(family, complete, active)
    )


def _is_beyond_luck(family: Family, passes: Sequence[Pass], active: int) -> bool:
    """In a few sessions, luck keeps commands in order, but seldom side by side or to themselves."""
    sessions = len(sessions_of(passes))
    strays = sum(each.places[-1] - each.places[0] + 1 - len(each.places) for each in passes)
    if family.size >= MIN_COMMANDS:
        is_compact = strays <= len(passes) * (family.size - 2)
        return (
            is_compact or sessions > FEW_SESSIONS or sessions * (active - sessions) >= MIN_CONTRASTS
        )
    alone = all(event.token in family.slots for each in passes for event in each.thread.events)
    return not strays and (alone or sessions > FEW_SESSIONS)

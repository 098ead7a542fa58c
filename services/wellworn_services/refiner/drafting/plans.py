"""CREATE: the steps of a procedure, from the occurrences that it may learn from."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations

from wellworn_core.commands import Command
from wellworn_core.workflow import PATH, USER, Move, Occurrence
from wellworn_services.refiner.drafting.patterns import CONSTANT, switched_to
from wellworn_services.refiner.drafting.templates import Template, template_of

MEMORY = 20
"""A plan follows this many of the latest sessions, so that it keeps up with the project."""
REQUIRED = 0.6
"""A step in this share of the sessions is part of the procedure every time."""
OPTIONAL = 0.3
"""A step in fewer is left out."""
WORKED_IN = 2
"""A command gets into a skill only after it has worked in this many sessions."""
CURRENT = 8
"""Of two commands that do one job, the commoner in this many of the latest sessions leads."""


@dataclass(frozen=True, slots=True)
class Adjustments:
    """What rounds of CORRECT have changed in the way that a plan is built."""

    optional: frozenset[int] = frozenset()
    widened: frozenset[int] = frozenset()
    """Slots whose command keeps only what all sessions agree on."""
    since: str | None = None
    """The session before which occurrences no longer count."""
    insisted: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a command's key, words that stay however rare they are."""


@dataclass(frozen=True, slots=True)
class PlannedStep:
    slot: int
    templates: tuple[Template, ...]
    """The command, then any that is still used in its place. Empty for another workflow."""
    workflow: str | None
    required: bool
    after_stop: bool
    after_edit: bool
    repeated: bool
    moves: Mapping[str, Move]
    """What each session did here."""

    @property
    def command(self) -> Command | None:
        return self.templates[0].command if self.templates else None


Plan = tuple[PlannedStep, ...]


def worked(move: Move) -> bool:
    return move.command is None or move.command.status != "failed"


def plan_from(occurrences: Sequence[Occurrence], adjustments: Adjustments) -> Plan:
    sessions = [each.session for each in occurrences]
    start = sessions.index(adjustments.since) if adjustments.since in sessions else 0
    recent = occurrences[start:][-MEMORY:]
    steps = (_step(slot, recent, adjustments) for slot in _order(recent))
    return tuple(step for step in steps if step)


def _order(occurrences: Sequence[Occurrence]) -> list[int]:
    """Each slot after those that usually start before it."""
    before: Counter[tuple[int, int]] = Counter()
    slots: set[int] = set()
    for occurrence in occurrences:
        started = list(dict.fromkeys(move.slot for move in occurrence.moves if worked(move)))
        slots.update(started)
        before.update((a, b) for place, a in enumerate(started) for b in started[place + 1 :])
    lead: Counter[int] = Counter()
    for a, b in permutations(sorted(slots), 2):
        lead[a] += before[a, b] > before[b, a]
    return sorted(slots, key=lambda slot: (-lead[slot], slot))


def _step(
    slot: int, occurrences: Sequence[Occurrence], adjustments: Adjustments
) -> PlannedStep | None:
    tries = {
        each.session: own
        for each in occurrences
        if (own := [move for move in each.moves if move.slot == slot and worked(move)])
    }
    present = switched_to([each.session in tries for each in occurrences])
    share = sum(present) / len(present)
    if len(tries) < WORKED_IN or share < OPTIONAL:
        return None
    moves = {session: own[0] for session, own in tries.items()}
    templates = _templates(slot, tries, occurrences, adjustments)
    workflow = next(iter(moves.values())).workflow
    if not templates and not workflow:
        return None

    def usually(holds: Callable[[Move], bool]) -> bool:
        return sum(map(holds, moves.values())) * 2 > len(moves)

    return PlannedStep(
        slot=slot,
        templates=templates,
        workflow=workflow,
        required=share >= REQUIRED and slot not in adjustments.optional,
        after_stop=usually(lambda move: move.after_stop),
        after_edit=usually(lambda move: move.after_edit),
        repeated=usually(lambda move: move.repeated),
        moves=moves,
    )


def _templates(
    slot: int,
    tries: Mapping[str, Sequence[Move]],
    occurrences: Sequence[Occurrence],
    adjustments: Adjustments,
) -> tuple[Template, ...]:
    calls = {session: own[-1].command for session, own in tries.items() if own[-1].command}
    if not calls:
        return ()
    keys = Counter(reversed(switched_to([call.key for call in calls.values()])[-CURRENT:]))
    # A step that is there to print a value is shown in a form that did print it.
    feeding = {
        each.session
        for each in occurrences
        if any(slot in printed.by for move in each.moves for printed in move.printed)
    }
    templates = []
    for key, _ in keys.most_common():
        same = {session: call for session, call in calls.items() if call.key == key}
        useful = {session: call for session, call in same.items() if session in feeding}
        if len(same) >= WORKED_IN and USER not in key and PATH not in key:
            templates.append(
                template_of(
                    useful if len(useful) > WORKED_IN else same,
                    adjustments.insisted.get(key, ()),
                    1 if slot in adjustments.widened else CONSTANT,
                )
            )
    return tuple(templates)

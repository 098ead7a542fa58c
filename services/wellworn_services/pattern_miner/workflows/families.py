"""Grows a pair of linked commands into a whole procedure, with its optional and rival steps."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from wellworn_core.wording import terms_of
from wellworn_core.workflow import CURRENT_SESSIONS
from wellworn_services.pattern_miner.workflows.links import UNBROKEN, Link
from wellworn_services.pattern_miner.workflows.passes import Pass, passes_through
from wellworn_services.pattern_miner.workflows.threads import MIN_SESSIONS, Thread

LINK_CHANCE = 0.01
"""A link this unlikely is worth following. The family as a whole faces a stricter test."""
SURE_LINK = 0.0001
"""Every neighbour gets its chance to join, so one that is often absent needs a link this sure."""
USUAL = 0.5
"""A step belongs to a procedure if it is there in this share of its sessions."""
NEARLY_ALWAYS = 0.75
"""The share at which even an everyday command, or another procedure, is part of this one."""
VARIANT_SHARE = 1 / 3
"""A variant stands in for a step if it is there in this share of the sessions that lack it."""
MAX_SLOTS = 12
"""Nobody reviews a longer procedure."""
RECENT_SESSIONS = 60
"""How many of a procedure's latest sessions say what it is today."""

Links = Mapping[tuple[str, str], Link]


@dataclass(frozen=True)
class Family:
    slots: Mapping[str, int]
    """Each token's part. Tokens that stand in for one another share one."""
    opener: int
    links: tuple[Link, ...]
    """The links that it grew along, in that order."""
    passes: tuple[Pass, ...] = ()

    @property
    def size(self) -> int:
        return len(set(self.slots.values()))

    @cached_property
    def attempts(self) -> list[Pass]:
        """The passes with enough of its steps to be a go at it."""
        own = {self.slots[e.token] for each in self.passes for e in each.events if e.command}
        least = min(2, len(own))
        return [
            each
            for each in self.passes
            if len(each.slots) >= max(2, self.size // 2) and len(each.slots & own) >= least
        ]

    def lately(self) -> "Family":
        latest = sorted(sessions_of(self.passes))[-CURRENT_SESSIONS:]
        return replace(self, passes=tuple(p for p in self.passes if p.thread.rank in latest))

    def located(self, threads: Sequence[Thread]) -> "Family":
        """With its passes, each starting at the step that sessions come to first."""
        found = replace(self, passes=tuple(passes_through(threads, self.slots, self.opener)))
        firsts = {id(each.thread): each.events[0].token for each in reversed(found.attempts)}
        votes = Counter(self.slots[token] for token in firsts.values())
        opener = max(
            votes, key=lambda slot: (votes[slot], slot == self.opener), default=self.opener
        )
        if opener == self.opener:
            return found
        return replace(
            self, opener=opener, passes=tuple(passes_through(threads, self.slots, opener))
        )


def is_notable(link: Link) -> bool:
    return link.chance <= LINK_CHANCE or (link.unbroken and link.lift > 1)


def sessions_of(passes: Iterable[Pass]) -> set[int]:
    return {each.thread.rank for each in passes}


def grow(seed: Family, threads: Sequence[Thread], links: Links) -> Family:
    family = seed.located(threads)
    while family.size < MAX_SLOTS and (larger := _enlarged(family, links)):
        family = larger.located(threads)
    return family


def _enlarged(family: Family, links: Links) -> Family | None:
    # A command that is only now taking over is rare in the whole history.
    if stand_in := _stand_in(family, links) or _stand_in(family.lately(), links):
        token, slot = stand_in
        return replace(family, slots={**family.slots, token: slot})
    recent = set(sorted(sessions_of(family.attempts))[-RECENT_SESSIONS:])
    attempts = [each for each in family.attempts if each.thread.rank in recent]
    nearby = _most_seen(attempts, Pass.neighbours, family)
    for token, own in nearby:
        seen = own.union(*(ranks for other, ranks in nearby if _is_variant(token, other)))
        link = _best_link(token, family, links)
        if link and len(seen) >= len(recent) * _share_needed(token, link, family, links):
            return _with_step(family, token, links, link)
    for token, seen in _most_seen(attempts, Pass.dependants, family):
        # Outputs are cut short, so the value is often missing where it was printed.
        if len(seen) >= len(recent) / 3:
            return _with_step(family, token, links, None)
    return None


def _share_needed(token: str, link: Link, family: Family, links: Links) -> float:
    """More is asked of what is often nearby for reasons of its own.

    That is another procedure or a part of one, and an everyday command among others unlike it.
    """
    events = (event for each in family.attempts for event in each.thread.events)
    command = next(event.command for event in events if event.token == token)
    if link.chance > SURE_LINK:
        return UNBROKEN if link.close or link.chance <= LINK_CHANCE / 10 else math.inf
    if command is None or _has_own_partner(link, token, family, links):
        return NEARLY_ALWAYS
    ours = [event.command for each in family.attempts for event in each.events]
    alike = all(
        c and c.stock and (c.effect == "check") == (command.effect == "check") for c in ours
    )
    return USUAL if not command.stock or (alike and command.effect != "read") else NEARLY_ALWAYS


def _most_seen(
    passes: Iterable[Pass], tokens_of: Callable[[Pass], set[str]], family: Family
) -> list[tuple[str, set[int]]]:
    """Tokens outside the family with the sessions that they were seen in, commonest first."""
    seen: dict[str, set[int]] = defaultdict(set)
    for each in passes:
        for token in tokens_of(each) - family.slots.keys():
            seen[token].add(each.thread.rank)
    enough = [(token, ranks) for token, ranks in seen.items() if len(ranks) >= MIN_SESSIONS]
    return sorted(enough, key=lambda item: (-len(item[1]), item[0]))


def _best_link(token: str, family: Family, links: Links) -> Link | None:
    pairs = [pair for member in family.slots for pair in ((member, token), (token, member))]
    notable = [links[pair] for pair in pairs if pair in links and is_notable(links[pair])]
    return min(
        notable,
        key=lambda link: (link.chance > SURE_LINK and not link.close, link.chance),
        default=None,
    )


def _has_own_partner(inside: Link, token: str, family: Family, links: Links) -> bool:
    """Whether it is tied as closely to a command outside the family as to any inside."""
    return any(
        link.chance <= inside.chance and link.sessions >= inside.sessions
        for pair, link in links.items()
        if token in pair and not family.slots.keys() & set(pair)
    )


def _with_step(family: Family, token: str, links: Links, link: Link | None) -> Family:
    def sessions(first: str, second: str) -> int:
        return links[first, second].sessions if (first, second) in links else 0

    openers = [member for member, slot in family.slots.items() if slot == family.opener]
    opens = sum(sessions(token, member) - sessions(member, token) for member in openers) > 0
    return Family(
        slots={**family.slots, token: family.size},
        opener=family.size if opens else family.opener,
        links=(*family.links, link) if link else family.links,
    )


def _stand_in(family: Family, links: Links) -> tuple[str, int] | None:
    """A command that is there when a step is missing, and seldom when it is not.

    It is a variant of the step, as `make test-all` is of `make test`, or it took over from it.
    """
    threads = {id(each.thread): each.thread for each in family.passes}.values()
    workflows = {event.token for thread in threads for event in thread.events if event.parts}
    for member, slot in family.slots.items():
        having = [each for each in family.attempts if slot in each.slots]
        lacking = [
            each
            for each in family.passes
            if slot not in each.slots and len(each.slots) >= family.size / 2
        ]
        for token, seen in _most_seen(lacking, Pass.neighbours, family):
            share = len(seen) / len(sessions_of(lacking))
            if share < VARIANT_SHARE:
                break
            if workflows & {member, token}:
                continue
            last_used = max(sessions_of(having), default=0)
            later = {rank for rank in sessions_of(lacking) if rank > last_used}
            took_over = len(seen & later) >= NEARLY_ALWAYS * max(len(later), len(seen))
            # A variant's name is evidence enough. Any other command must be tied to these steps.
            if _is_variant(member, token) or (took_over and _best_link(token, family, links)):
                together = sum(token in each.neighbours() for each in having)
                if together < len(having) / 2:
                    return token, slot
    return None


def _is_variant(first: str, second: str) -> bool:
    ours, theirs = terms_of(first), terms_of(second)
    shorter = min(len(ours), len(theirs))
    has_arguments = "[" in first + second
    return shorter > 1 and not has_arguments and ours[:shorter] == theirs[:shorter]

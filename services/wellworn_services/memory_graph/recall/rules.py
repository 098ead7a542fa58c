"""Standing rules: a user's own words, pinned to a project as a memory that never fades."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa

from wellworn_core.activity import Project
from wellworn_core.errors import BadInput, NotFound
from wellworn_core.invocation import Invocation
from wellworn_core.memory import Filters, Memory
from wellworn_core.recall import ListRules, PinRule, RemoveRule, Rule, Rules, RuleText, rule_in
from wellworn_core.values import derived_id, now
from wellworn_runtime.outbox import Work
from wellworn_services.memory_graph import labels
from wellworn_services.memory_graph.records import Record
from wellworn_services.memory_graph.store import logs, memories, openings

# A rule is told whole or not at all, and all of a project's must fit in one hook's reply.
_LONGEST_RULE = 1_000
_MOST_CHARACTERS = 5_000
_MOST_RULES = 50
_SHORTEST_ID = 4


def pin(request: PinRule, work: Work) -> Rule:
    return pinned(work.sql, request.user, request.rule, now())


def pinned(sql: sa.Connection, user: str, given: RuleText, said_at: datetime) -> Rule:
    """Saying it again changes nothing."""
    text = _tidied(given.text)
    logs.lock(sql, user)
    others = standing(sql, user, given.project)
    own = _id(given)
    for rule in others:
        if rule.id == own:
            return rule
    _check_room(text, others)
    moment = now()
    memory = Memory(
        id=own,
        kind="rule",
        content=text,
        importance=1,
        project=given.project,
        occurred_at=said_at,
        stored_at=moment,
    )
    earlier = memories.by(sql, user, "id", [own])
    memories.save(sql, user, [Record(memory, moment, earlier[0].number if earlier else 0)])
    openings.add_rule(sql, user, own)
    return Rule(id=own, project=given.project, text=text, said_at=said_at)


def take_from(sql: sa.Connection, user: str, invocations: Iterable[Invocation]) -> None:
    """Rules that were said while the stack was down, or in imported history."""
    for invocation in invocations:
        prompts = [(each.prompt.text, each.prompt.at) for each in invocation.follow_ups]
        # A skill session's task is in the agent's words, which must not pass for the user's.
        if not (invocation.run and invocation.run.request):
            prompts.insert(0, (invocation.request, invocation.started_at))
        for prompt, at in prompts:
            if text := rule_in(prompt):
                _take(sql, user, RuleText(project=invocation.session.project, text=text), at)


def listed(query: ListRules, sql: sa.Connection) -> Rules:
    return Rules(rules=tuple(standing(sql, query.user, query.project)))


def standing(sql: sa.Connection, user: str, project: Project | None) -> list[Rule]:
    scope = labels.scope(Filters(project=project))
    held = (record.memory for record in openings.rules(sql, user))
    return [
        Rule(id=each.id, project=each.project, text=each.content, said_at=each.occurred_at)
        for each in held
        if each.project and scope.admits(labels.of(each), 0)
    ]


def remove(request: RemoveRule, work: Work) -> Rules:
    sql, user = work.sql, request.user
    logs.lock(sql, user)
    found = [rule for rule in standing(sql, user, None) if rule.id.startswith(request.id)]
    if not found or len(request.id) < _SHORTEST_ID:
        raise NotFound(f"No rule has the id {request.id!r}. `wellworn rules list` shows them.")
    if len(found) > 1:
        raise BadInput(f"The ids of {len(found)} rules start with {request.id!r}. Give more of it.")
    twins = [r for r in standing(sql, user, found[0].project) if r.text == found[0].text]
    records = memories.by(sql, user, "id", [rule.id for rule in twins])
    memories.save(sql, user, [replace(r, used_at=now()).having(state="forgotten") for r in records])
    return Rules(rules=tuple(twins))


def _take(sql: sa.Connection, user: str, given: RuleText, at: datetime | None) -> None:
    """A prompt is seen again and again. Only one that is newer than a removal undoes it."""
    earlier = memories.by(sql, user, "id", [_id(given)])
    if not earlier or (at and earlier[0].used_at < at <= now()):
        with suppress(BadInput):
            pinned(sql, user, given, at or now())


def _id(given: RuleText) -> str:
    return derived_id("rule", given.project.key, _tidied(given.text).casefold().rstrip("."))


def _tidied(text: str) -> str:
    return " ".join(text.replace("\x00", "").split())


def _check_room(text: str, others: list[Rule]) -> None:
    if not 0 < len(text) <= _LONGEST_RULE:
        raise BadInput(f"A rule needs 1 to {_LONGEST_RULE:,} characters, and has {len(text):,}.")
    size = len(text) + sum(len(rule.text) for rule in others)
    if len(others) >= _MOST_RULES or size > _MOST_CHARACTERS:
        raise BadInput(
            f"A project has room for {_MOST_RULES} rules, of {_MOST_CHARACTERS:,} characters in "
            "all. Make room with `wellworn rules remove`, or put this in CLAUDE.md."
        )

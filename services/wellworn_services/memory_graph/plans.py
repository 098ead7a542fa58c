"""Splits a goal into searches that look at it from different sides."""

import re
from collections.abc import Iterator
from itertools import islice

from wellworn_core.curation import PlannedQuery, SearchPlan
from wellworn_core.memory_queries import PlanSearch
from wellworn_core.values import now
from wellworn_services.memory_graph import terms
from wellworn_services.memory_graph.search import periods

_CLAUSE_END = re.compile(r"[;?!\n]|\.\s|,? (?:and then|and|but|then) ")
_ASKS_WHY = re.compile(r"(?i)\b(why|cause[sd]?|because|reason|led to|broke|fail\w*|regress\w*)\b")
# Fewer words are one of a list ("salt and pepper"), not a question of their own.
_CLAUSE_WORDS = 2
_LONGEST_QUERY = 2_000


def plan(query: PlanSearch) -> SearchPlan:
    planned: dict[tuple[str, str], PlannedQuery] = {}
    for each in _sides(query.goal.strip()[:_LONGEST_QUERY]):
        planned.setdefault((each.query, each.mode), each)
    return SearchPlan(queries=tuple(islice(planned.values(), query.max_queries)))


def _sides(goal: str) -> Iterator[PlannedQuery]:
    """Those that the goal calls for come first."""
    causal = PlannedQuery(query=goal, mode="causal", reason="Its causes and their effects.")
    temporal = PlannedQuery(query=goal, mode="temporal", reason="What happened then, or lately.")
    yield PlannedQuery(query=goal, mode="semantic", reason="The goal as a whole.")
    if _ASKS_WHY.search(goal):
        yield causal
    if code := [word for word in goal.split() if terms.identifiers(word)]:
        named = " ".join(word.strip("`'\",;?!()") for word in code)
        yield PlannedQuery(query=named, mode="code", reason="The code that it names.")
    if periods.period_in(goal, now()) or periods.rhythm_in(goal):
        yield temporal
    clauses = [c.strip() for c in _CLAUSE_END.split(goal) if len(terms.words(c)) >= _CLAUSE_WORDS]
    for clause in clauses if len(clauses) > 1 else ():
        yield PlannedQuery(query=clause, mode="semantic", reason="One part of it.")
    yield from (causal, temporal)

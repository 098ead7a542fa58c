"""Merging memories into a new one. Those that it replaces keep their text, and can be restored."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from wellworn_core.curation import Edge, Merged, MergeStrategy
from wellworn_core.errors import BadInput
from wellworn_core.memory import MOST_ATTACHMENTS, MOST_TAGS, Memory
from wellworn_core.memory_queries import MergeMemories
from wellworn_core.values import derived_id, now
from wellworn_runtime.outbox import Work
from wellworn_services.memory_graph import storing, terms
from wellworn_services.memory_graph.records import Record
from wellworn_services.memory_graph.store import edges, logs, memories

# From here on a memory matters enough that no sentence of it should be dropped.
_IMPORTANT = 0.5


def merge(request: MergeMemories, work: Work) -> Merged:
    sql, user, ids = work.sql, request.user, tuple(dict.fromkeys(request.ids))
    if len(ids) < 2:
        raise BadInput("A merge needs the ids of at least two different memories.")
    logs.lock(sql, user)
    sources = [storing.findable(sql, user, each) for each in ids]
    sources.sort(key=lambda r: (r.memory.importance, r.memory.occurred_at), reverse=True)
    joined = edges.touching(sql, user, ids)
    if not request.force:
        _check_compatible([source.memory for source in sources], joined)
    important = sources[0].memory.importance >= _IMPORTANT
    strategy = request.strategy or ("summarize" if important else "keep_highest")
    merged = _merged(sources, strategy, request.name)
    own = merged.memory.id
    earlier = memories.by(sql, user, "id", [own])
    storing.save(sql, user, replace(merged, number=earlier[0].number) if earlier else merged)
    memories.save(sql, user, [source.having(state="merged") for source in sources])
    moved = dict.fromkeys(ids, own)
    inherited = (
        e.model_copy(
            update={
                "source": moved.get(e.source, e.source),
                "target": moved.get(e.target, e.target),
            }
        )
        for e in joined
    )
    origins = (Edge(source=own, relation="derived_from", target=each) for each in ids)
    edges.add(sql, user, [*inherited, *origins])
    return Merged(id=own, content=merged.memory.content, strategy=strategy, source_ids=ids)


def _check_compatible(sources: Sequence[Memory], joined: Sequence[Edge]) -> None:
    opposed = {frozenset((e.source, e.target)) for e in joined if e.relation == "contradicts"}
    for one, other in combinations(sources, 2):
        clashes = {
            "contradict each other": frozenset((one.id, other.id)) in opposed,
            "belong to different projects": _differ(one.project, other.project),
            "belong to different domains": _differ(one.domain, other.domain),
        }
        for clash in filter(clashes.get, clashes):
            raise BadInput(f"{one.id} and {other.id} {clash}. Set force_merge to merge anyway.")


def _differ(one: object, other: object) -> bool:
    return one is not None and other is not None and one != other


def _merged(sources: Sequence[Record], strategy: MergeStrategy, name: str) -> Record:
    """The first source leads."""
    parts = [source.memory for source in sources]
    content = _summary(parts) if strategy == "summarize" else parts[0].content
    merged = parts[0].model_copy(
        update={
            "id": derived_id("merge", strategy, name, *sorted(part.id for part in parts)),
            "kind": "rule" if any(part.kind == "rule" for part in parts) else "note",
            "content": f"{name}: {content}" if name else content,
            "state": "active",
            "stored_at": now(),
            "tags": tuple(dict.fromkeys(tag for part in parts for tag in part.tags))[:MOST_TAGS],
            "annotations": tuple(note for part in parts for note in part.annotations),
            "attachments": tuple(dict.fromkeys(a for part in parts for a in part.attachments))[
                :MOST_ATTACHMENTS
            ],
        }
    )
    return Record(merged, used_at=now(), uses=sum(source.uses for source in sources))


def _summary(parts: Sequence[Memory]) -> str:
    """Each sentence, unless one that is already kept has all of its words."""
    kept: dict[str, set[str]] = {}
    for sentence in (each for part in parts for each in terms.sentences(part.content)):
        said = set(re.findall(r"\w+", sentence.casefold()))
        if not any(said <= earlier for earlier in kept.values()):
            kept[sentence] = said
    return "\n".join(kept)

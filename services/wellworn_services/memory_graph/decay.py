"""An unused memory fades into the archive. Only one that a user forgot is ever emptied."""

import math
from datetime import datetime, timedelta

from wellworn_services.memory_graph.records import Record

RESTORABLE = timedelta(days=30)

# A memory's strength starts at its importance, and halves in this time. Each use slows that.
_HALF_LIFE = timedelta(days=90)
# At the default importance this is reached after ten months: a quiet half year loses nothing.
_FAINT = 0.05
_SHORTEST_LIFE = timedelta(days=30)


def fades_at(record: Record) -> datetime | None:
    memory = record.memory
    if memory.state == "forgotten":
        return record.used_at + RESTORABLE
    if memory.state != "active" or memory.kind == "rule":
        return None
    halvings = math.log2(max(memory.importance, _FAINT) / _FAINT)
    life = _HALF_LIFE * halvings * (1 + math.log1p(record.uses))
    return record.used_at + max(life, _SHORTEST_LIFE)


def faded(record: Record) -> Record:
    if record.memory.state == "forgotten":
        return record.emptied("erased")
    return record.having(state="archived")

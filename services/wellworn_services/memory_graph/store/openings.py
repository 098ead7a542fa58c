"""The memories that open a session: standing rules, and important notes."""

import sqlalchemy as sa

from wellworn_runtime.database import upsert
from wellworn_services.memory_graph.records import Record
from wellworn_services.memory_graph.store import memories
from wellworn_services.memory_graph.store.tables import memories as table
from wellworn_services.memory_graph.store.tables import metadata

_rules = sa.Table(
    "rules",
    metadata,
    sa.Column("user", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
)
sa.Index("memories_by_importance", table.c.user, table.c.importance)
_IDS = sa.select(_rules.c.id).where(_rules.c.user == sa.bindparam("owner"))


def add_rule(sql: sa.Connection, user: str, memory: str) -> None:
    sql.execute(upsert(sql, _rules).on_conflict_do_nothing(), {"user": user, "id": memory})


def rules(sql: sa.Connection, user: str) -> list[Record]:
    """Oldest first. A rule whose memory is forgotten is out of force until that is restored."""
    ids = list(sql.scalars(_IDS, {"owner": user}))
    held = memories.by(sql, user, "id", ids) if ids else []
    return sorted((each for each in held if each.findable), key=lambda each: each.number)


def important(sql: sa.Connection, user: str, least: float, limit: int) -> list[Record]:
    """Active ones, the most important first, and of those the newest."""
    c = table.c
    own = sa.select(c.number).where(c.user == user, c.importance >= least, c.state == "active")
    numbers = list(sql.scalars(own.order_by(c.importance.desc(), c.number.desc()).limit(limit)))
    held = memories.by(sql, user, "number", numbers)
    return sorted(held, key=lambda each: (-each.memory.importance, -each.number))

"""The revision of each invocation that memories were made from."""

from collections.abc import Mapping

import sqlalchemy as sa

from wellworn_core.invocation import Invocation
from wellworn_services.memory_graph.store.tables import sources


def take_newer(
    sql: sa.Connection, user: str, snapshots: Mapping[str, Invocation | None], revision: int
) -> set[str]:
    """Those that were known only at a lower revision, or not at all. They now have this one."""
    mine = sources.c.user == user
    held = sa.select(sources.c.id).where(mine, sources.c.id.in_(snapshots))
    newer = set(snapshots) - set(sql.scalars(held.where(sources.c.revision >= revision)))
    if newer:
        sql.execute(sources.delete().where(mine, sources.c.id.in_(newer)))
        rows = [{"id": each, "withdrawn": snapshots[each] is None} for each in newer]
        sql.execute(sources.insert().values(user=user, revision=revision), rows)
    return newer


def count(sql: sa.Connection, user: str) -> int:
    present = sa.select(sa.func.count()).where(sources.c.user == user, ~sources.c.withdrawn)
    return sql.scalar(present) or 0

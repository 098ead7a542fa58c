"""The tables."""

import json
from collections.abc import Iterable

import sqlalchemy as sa

from wellworn_runtime.database import OneOf, UtcTime

metadata = sa.MetaData()
logs = sa.Table(
    "logs",
    metadata,
    sa.Column("user", sa.Text, primary_key=True),
    sa.Column("epoch", sa.Text, nullable=False),
    sa.Column("sequence", sa.BigInteger, nullable=False),
    sa.Column("announced", sa.BigInteger, nullable=False),
    sa.Column("rebuild", sa.Text, nullable=False),
)
memories = sa.Table(
    "memories",
    metadata,
    sa.Column("user", sa.Text, primary_key=True),
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("place", sa.BigInteger),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("importance", sa.Double, nullable=False),
    sa.Column("uses", sa.Integer, nullable=False),
    sa.Column("asks", sa.Boolean, nullable=False),
    sa.Column("names", sa.Text, nullable=False),
    sa.Column("labels", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("sequence", sa.BigInteger, nullable=False),
    sa.Column("used_at", UtcTime, nullable=False),
    sa.Column("fades_at", UtcTime, index=True),
    sa.Column("source", sa.Text),
    sa.Column("body", sa.Text, nullable=False),
    sa.Index("memories_by_id", "user", "id", unique=True),
    sa.Index("memories_by_sequence", "user", "sequence"),
    sa.Index("memories_by_place", "user", "place"),
    sa.Index("memories_by_source", "user", "source"),
)
edges = sa.Table(
    "edges",
    metadata,
    sa.Column("user", sa.Text, primary_key=True),
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("target", sa.Text, primary_key=True),
    sa.Column("relation", sa.Text, primary_key=True),
    sa.Column("weight", sa.Double, nullable=False),
    sa.Index("edges_by_target", "user", "target"),
)
sources = sa.Table(
    "sources",
    metadata,
    sa.Column("user", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("withdrawn", sa.Boolean, nullable=False),
)


def among(table: sa.Table, column: str) -> sa.ColumnElement[bool]:
    """A user's rows whose column is one of some values. `chosen` gives the parameters."""
    return sa.and_(table.c.user == sa.bindparam("user"), OneOf(table.c[column]))


def chosen(user: str, values: Iterable[str | int]) -> dict[str, str]:
    return {"user": user, "values": json.dumps(list(values))}

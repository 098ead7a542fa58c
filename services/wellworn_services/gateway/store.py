"""The gateway's SQL."""

import hashlib
import secrets
from dataclasses import dataclass

import sqlalchemy as sa

from wellworn_core.values import now
from wellworn_runtime.database import UtcTime, upsert

_OWNER = "owner"

metadata = sa.MetaData()
_users = sa.Table(
    "users",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("admin", sa.Boolean, nullable=False),
)
_tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("user", sa.Text, nullable=False),
    sa.Column("from_settings", sa.Boolean, nullable=False),
    sa.Column("created_at", UtcTime, nullable=False),
)


@dataclass(frozen=True)
class User:
    key: str
    """Random, so that no other service's data says who it belongs to."""
    name: str
    admin: bool


def set_owner_token(sql: sa.Connection, token: str) -> None:
    """A changed setting ends the token that it held before."""
    sql.execute(_tokens.delete().where(_tokens.c.from_settings))
    _add_token(sql, _OWNER, token, from_settings=True)


def issue_token(sql: sa.Connection, name: str) -> str:
    token = f"wwt_{secrets.token_urlsafe(32)}"
    _add_token(sql, name, token, from_settings=False)
    return token


def user_with(sql: sa.Connection, token: str) -> User | None:
    holder = _users.join(_tokens, _tokens.c.user == _users.c.key)
    query = sa.select(_users).select_from(holder).where(_tokens.c.digest == _digest(token))
    row = sql.execute(query).first()
    return User(*row) if row else None


def _add_token(sql: sa.Connection, name: str, token: str, *, from_settings: bool) -> None:
    user = {"key": secrets.token_hex(12), "name": name, "admin": name == _OWNER}
    sql.execute(upsert(sql, _users).on_conflict_do_nothing(), user)
    key = sql.scalar(sa.select(_users.c.key).where(_users.c.name == name))
    sql.execute(
        upsert(sql, _tokens).on_conflict_do_nothing(),
        {
            "digest": _digest(token),
            "user": key,
            "from_settings": from_settings,
            "created_at": now(),
        },
    )


def _digest(token: str) -> str:
    # Tokens are long and random, so a fast hash is enough.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()

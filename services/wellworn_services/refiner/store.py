"""The refiner's SQL."""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from wellworn_core.events import FindingsChanged, GuidanceRead
from wellworn_core.skills import Skill
from wellworn_runtime.database import upsert

metadata = sa.MetaData()
_projects = sa.Table(
    "projects",
    metadata,
    sa.Column("user", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("findings", sa.Text),
    sa.Column("guidance", sa.Text),
)
_skills = sa.Table(
    "skills",
    metadata,
    sa.Column("user", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("project", sa.Text),
    sa.Column("scope", sa.Text, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("summary", sa.Text, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
)


@dataclass(frozen=True)
class Known:
    """The latest of each kind of event about a project."""

    findings: FindingsChanged | None = None
    guidance: GuidanceRead | None = None


def known(sql: sa.Connection, user: str, project: str) -> Known:
    query = sa.select(_projects).where(_projects.c.user == user, _projects.c.key == project)
    row = sql.execute(query).first()
    if row is None:
        return Known()
    return Known(
        findings=FindingsChanged.model_validate_json(row.findings) if row.findings else None,
        guidance=GuidanceRead.model_validate_json(row.guidance) if row.guidance else None,
    )


def remember(sql: sa.Connection, event: FindingsChanged | GuidanceRead) -> None:
    column = "findings" if isinstance(event, FindingsChanged) else "guidance"
    latest = {column: event.model_dump_json()}
    insert = upsert(sql, _projects).values(user=event.user, key=event.project.key, **latest)
    sql.execute(insert.on_conflict_do_update(index_elements=["user", "key"], set_=latest))


def summaries(sql: sa.Connection, user: str) -> dict[str, Skill]:
    """Every skill by name, without its text and resources."""
    query = sa.select(_skills.c.name, _skills.c.summary).where(_skills.c.user == user)
    return {name: Skill.model_validate_json(text) for name, text in sorted(sql.execute(query))}


def skills(sql: sa.Connection, user: str, names: Collection[str]) -> list[Skill]:
    query = sa.select(_skills.c.body).where(_skills.c.user == user, _skills.c.name.in_(names))
    found = (Skill.model_validate_json(body) for body in sql.scalars(query))
    return sorted(found, key=lambda skill: skill.name)


def save_skill(sql: sa.Connection, user: str, skill: Skill) -> int:
    """Return its new revision."""
    row = {
        "project": skill.project and skill.project.key,
        "scope": skill.scope,
        "summary": skill.summary.model_dump_json(),
        "body": skill.model_dump_json(),
    }
    insert = upsert(sql, _skills).values(user=user, name=skill.name, revision=1, **row)
    replace = insert.on_conflict_do_update(
        index_elements=["user", "name"], set_={**row, "revision": _skills.c.revision + 1}
    )
    revision: int = sql.execute(replace.returning(_skills.c.revision)).scalar_one()
    return revision


def remove_skills(sql: sa.Connection, user: str, names: Collection[str]) -> None:
    sql.execute(_skills.delete().where(_skills.c.user == user, _skills.c.name.in_(names)))

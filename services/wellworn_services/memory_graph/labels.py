"""Filters as labels, so that the keyword index, the vectors and SQL all apply them alike."""

from collections.abc import Iterable

from wellworn_core.activity import Project
from wellworn_core.embedding import Scope
from wellworn_core.memory import Filters, Memory

ARCHIVED = "state:archived"
_UNSCOPED = "project:"


def of(memory: Memory) -> tuple[str, ...]:
    project = memory.project
    return (
        *((f"project:{project.key}", _called(project)) if project else (_UNSCOPED,)),
        *_each("kind", [memory.kind]),
        *_each("domain", [memory.domain]),
        *_each("agent", [memory.agent_id]),
        *_each("session", [memory.session_id]),
        *_each("conversation", [memory.conversation_id]),
        *_each("category", [memory.category]),
        *_each("tag", memory.tags),
        *((ARCHIVED,) if memory.state == "archived" else ()),
    )


def scope(filters: Filters) -> Scope:
    groups = (
        _projects(filters.project, filters.include_unscoped) if filters.project else (),
        _each("kind", filters.kinds),
        _each("domain", [filters.domain]),
        _each("agent", [filters.agent_id]),
        _each("session", [filters.session_id]),
        _each("conversation", [filters.conversation_id]),
        _each("category", filters.categories),
        *(_each("tag", [tag]) for tag in filters.tags),
    )
    return Scope(
        groups=tuple(filter(None, groups)),
        without=(
            *_each("agent", filters.exclude_agent_ids),
            *_each("session", filters.exclude_session_ids),
            *(() if filters.include_archived else (ARCHIVED,)),
        ),
        since=filters.since.timestamp() if filters.since else None,
        until=filters.until.timestamp() if filters.until else None,
    )


def _projects(project: Project, unscoped: bool) -> tuple[str, ...]:
    """A name means every project so called. A repository means itself, and its bare name."""
    keys = (project.key, Project.named(project.name).key)
    own = (_called(project),) if project.is_named else _each("project", keys)
    return (*own, _UNSCOPED) if unscoped else own


def _called(project: Project) -> str:
    return f"called:{project.name.casefold()}"


def _each(kind: str, values: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(f"{kind}:{value}" for value in values if value)

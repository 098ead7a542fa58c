"""Keeps its own copy of skills and lessons, so both are served while their makers are down."""

from difflib import get_close_matches

import sqlalchemy as sa

from wellworn_core.activity import Project
from wellworn_core.builtin_skills import builtin_skills, canonical_name
from wellworn_core.errors import NotFound
from wellworn_core.events import FindingsChanged, SkillChanged
from wellworn_core.linting import frontmatter
from wellworn_core.queries import Advise, GetManifest, ReadResource, ServeSkill
from wellworn_core.serving import Advice, ListedSkill, Manifest, Resource, ServedSkill
from wellworn_core.skills import Skill
from wellworn_runtime import programs
from wellworn_runtime.outbox import Work
from wellworn_runtime.settings import Settings
from wellworn_services.cross_surface_sync import advice, store
from wellworn_services.cross_surface_sync.rendering import render

_MOST_NAMED = 12
_MOST_LESSONS = 5


def publish(event: SkillChanged, work: Work) -> None:
    store.publish(work.sql, event.user, event.revision, event.skill)


def take_findings(event: FindingsChanged, work: Work) -> None:
    store.save_lessons(work.sql, event)


def manifest(query: GetManifest, sql: sa.Connection) -> Manifest:
    own = store.listed(sql, query.user, _keys(query.project))
    return Manifest(skills=(*own, *map(ListedSkill.of, builtin_skills())))


def serve(query: ServeSkill, sql: sa.Connection) -> ServedSkill:
    skill = _find(sql, query.user, query.name, query.version)
    known = store.lessons(sql, query.user, _keys(skill.project))
    lessons = advice.up_front(known.pitfalls, known.corrections)[:_MOST_LESSONS]
    return ServedSkill(
        **dict(ListedSkill.of(skill)),
        project=skill.project,
        text=skill.text,
        surface=query.surface,
        instructions=render(frontmatter.read(skill.text).body, query.surface, skill.resources),
        resources=tuple(sorted(skill.resources)),
        lessons=tuple(map(advice.line, lessons)),
    )


def read_resource(query: ReadResource, sql: sa.Connection) -> Resource:
    # A lookup among the files that came with the skill: no path can lead anywhere else.
    skill = _find(sql, query.user, query.name, query.version)
    path = query.path.removeprefix("./")
    if path not in skill.resources:
        known = _nearest(path, sorted(skill.resources)) or "none"
        raise NotFound(f"{skill.name} has no resource {query.path!r}. Its resources: {known}.")
    return Resource(path=path, text=skill.resources[path])


def advise(settings: Settings, query: Advise, sql: sa.Connection) -> Advice:
    known = store.lessons(sql, query.user, _keys(query.occasion.project))
    table = programs.with_additions(programs.additions(settings))
    return Advice(notes=advice.notes_for(query.occasion, known.pitfalls, known.corrections, table))


def _keys(project: Project | None) -> set[str]:
    """A project is also served what was learned under its bare name, from run records say."""
    return {project.key, Project.named(project.name).key} if project else set()


def _find(sql: sa.Connection, user: str, asked: str, version: str | None) -> Skill:
    name = canonical_name(asked)
    wanted = None if version in (None, "", "latest") else str(version).removeprefix("v")
    builtins = {skill.name: skill for skill in builtin_skills()}
    if builtin := builtins.get(name):
        found, there = builtin if wanted in (None, builtin.version) else None, [builtin.version]
    elif current := store.current(sql, user, name):
        found = store.version(sql, user, name, wanted or current.version)
        there = [] if found else store.versions(sql, user, name)
    else:
        names = [*(skill.name for skill in store.listed(sql, user, None)), *builtins]
        raise NotFound(f"No deployed skill is named {asked!r}. Try: {_nearest(name, names)}.")
    if found is None:
        raise NotFound(f"{name} has no version {version}. Its versions: {', '.join(there)}.")
    return found


def _nearest(asked: str, names: list[str]) -> str:
    return ", ".join(get_close_matches(asked, names, n=_MOST_NAMED, cutoff=0))

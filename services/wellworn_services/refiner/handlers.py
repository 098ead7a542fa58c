"""New findings, or new instructions, draft a project's skills again."""

from difflib import get_close_matches
from pathlib import Path

import sqlalchemy as sa

from wellworn_core.activity import Project
from wellworn_core.errors import NotFound
from wellworn_core.events import FindingsChanged, GuidanceRead, SkillChanged
from wellworn_core.queries import GetSkill, ListSkills
from wellworn_core.replies import Skills
from wellworn_core.skills import Skill
from wellworn_runtime.outbox import Work
from wellworn_services.refiner import archive, registry, store
from wellworn_services.refiner.drafting import draft_skills
from wellworn_services.refiner.repository import Repository


def take_findings(repositories: Path, event: FindingsChanged, work: Work) -> None:
    held = store.known(work.sql, event.user, event.project.key).findings
    if held is None or held.revision < event.revision:
        store.remember(work.sql, event)
        _refine(repositories, event.user, event.project, work)


def take_guidance(repositories: Path, event: GuidanceRead, work: Work) -> None:
    held = store.known(work.sql, event.user, event.project.key).guidance
    if held is None or held.at <= event.at:
        store.remember(work.sql, event)
        if held is None or held.guidance != event.guidance:
            _refine(repositories, event.user, event.project, work)


def list_skills(query: ListSkills, sql: sa.Connection) -> Skills:
    return Skills(skills=tuple(store.skills(sql, query.user)))


def get_skill(query: GetSkill, sql: sa.Connection) -> Skill:
    skills = {skill.name: skill for skill in store.skills(sql, query.user)}
    if query.name in skills:
        return skills[query.name]
    near = get_close_matches(query.name, skills, n=1)
    advice = f"Did you mean {near[0]}?" if near else "`wellworn skills list` shows them all."
    raise NotFound(f"There is no skill named {query.name!r}. {advice}")


def _refine(repositories: Path, user: str, project: Project, work: Work) -> None:
    known = store.known(work.sql, user, project.key)
    if known.findings is None:
        return
    skills = {skill.name: skill for skill in store.skills(work.sql, user)}
    current = [s for s in skills.values() if s.project and s.project.key == project.key]
    drafts = draft_skills(
        known.findings.project,
        known.findings.workflows,
        known.findings.pitfalls,
        known.findings.corrections,
        known.guidance.guidance if known.guidance else (),
        current,
        taken=skills.keys() - {skill.name for skill in current},
    )
    revised = {s.name: s for s in registry.revised(known.findings.project, current, drafts)}
    changes = dict.fromkeys(skill.name for skill in current) | revised
    changes = {name: skill for name, skill in changes.items() if skill != skills.get(name)}
    if not changes:
        return
    # Git comes first. If the transaction then fails, the retry finds its commits already made.
    archive.record(Repository(repositories / f"{user}.git"), skills, changes)
    store.remove_skills(work.sql, user, [name for name, skill in changes.items() if not skill])
    for skill in filter(None, changes.values()):
        revision = store.save_skill(work.sql, user, skill)
        if registry.was_deployed(skill):
            work.emit(SkillChanged(user=user, revision=revision, skill=skill))

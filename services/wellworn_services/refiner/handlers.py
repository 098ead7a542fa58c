"""New findings, or new instructions, draft a project's skills again."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

import sqlalchemy as sa

from wellworn_core.activity import Project
from wellworn_core.adoption import adopted, already_adopted
from wellworn_core.builtin_skills import builtin_skills, canonical_name
from wellworn_core.errors import NotFound
from wellworn_core.events import FindingsChanged, GuidanceRead, SkillChanged
from wellworn_core.queries import AddSkill, GetSkill, ListSkills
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


def add_skill(repositories: Path, request: AddSkill, work: Work) -> Skill:
    listed = store.summaries(work.sql, request.user)
    if earlier := already_adopted(request.skill, listed.values()):
        return store.skills(work.sql, request.user, [earlier.name])[0]
    fresh = adopted(request.skill, listed.keys() | _builtins().keys())
    _apply(repositories, request.user, listed, {fresh.name: fresh}, work)
    return fresh


def list_skills(query: ListSkills, sql: sa.Connection) -> Skills:
    builtins = (skill.summary for skill in builtin_skills())
    return Skills(skills=(*store.summaries(sql, query.user).values(), *builtins))


def get_skill(query: GetSkill, sql: sa.Connection) -> Skill:
    name = canonical_name(query.name)
    for skill in (*store.skills(sql, query.user, [name]), *builtin_skills()):
        if skill.name == name:
            return skill
    near = get_close_matches(name, [*store.summaries(sql, query.user), *_builtins()], n=1)
    advice = f"Did you mean {near[0]}?" if near else "`wellworn skills list` shows them all."
    raise NotFound(f"There is no skill named {query.name!r}. {advice}")


def _builtins() -> dict[str, Skill]:
    return {skill.name: skill for skill in builtin_skills()}


def _refine(repositories: Path, user: str, project: Project, work: Work) -> None:
    known = store.known(work.sql, user, project.key)
    if known.findings is None:
        return
    listed = store.summaries(work.sql, user)
    own = {
        name
        for name, skill in listed.items()
        if skill.origin == "learned" and skill.project and skill.project.key == project.key
    }
    current = store.skills(work.sql, user, own)
    drafts = draft_skills(
        known.findings.project,
        known.findings.workflows,
        known.findings.pitfalls,
        known.findings.corrections,
        known.guidance.guidance if known.guidance else (),
        current,
        taken=(listed.keys() - own) | _builtins().keys(),
    )
    before = listed | {skill.name: skill for skill in current}
    revised = {s.name: s for s in registry.revised(known.findings.project, current, drafts)}
    after = dict.fromkeys(own) | revised
    if changes := {name: skill for name, skill in after.items() if skill != before.get(name)}:
        _apply(repositories, user, before, changes, work)


def _apply(
    repositories: Path,
    user: str,
    before: Mapping[str, Skill],
    changes: Mapping[str, Skill | None],
    work: Work,
) -> None:
    # Git comes first. If the transaction then fails, the retry finds its commits already made.
    archive.record(Repository(repositories / f"{user}.git"), before, changes)
    store.remove_skills(work.sql, user, [name for name, skill in changes.items() if not skill])
    for skill in filter(None, changes.values()):
        revision = store.save_skill(work.sql, user, skill)
        if registry.was_deployed(skill):
            work.emit(SkillChanged(user=user, revision=revision, skill=skill))

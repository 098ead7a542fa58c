"""What people and agents ask about their skills, and ask to be done with them."""

import sqlalchemy as sa

from wellworn_core.catalogue import REFINER
from wellworn_core.queries import GetSkill, ListSkills
from wellworn_core.refinement import (
    Decide,
    Decided,
    Experiments,
    GetHistory,
    History,
    ListExperiments,
    Propose,
    RecordReplay,
    Version,
)
from wellworn_core.replies import Skills
from wellworn_core.skills import Skill
from wellworn_runtime.outbox import Work
from wellworn_services.refiner import decisions, experiments, registry, revising, saving, store
from wellworn_services.refiner import use_store as uses
from wellworn_services.refiner.life import Contest
from wellworn_services.refiner.saving import Library
from wellworn_services.refiner.settings import RefinerSettings


def list_skills(query: ListSkills, sql: sa.Connection) -> Skills:
    own = store.summaries(sql, query.user)
    unchanged = (skill.summary for name, skill in saving.builtins().items() if name not in own)
    return Skills(skills=(*own.values(), *unchanged))


def get_skill(query: GetSkill, sql: sa.Connection) -> Skill:
    return saving.get(sql, query.user, query.name).skill


def history(query: GetHistory, sql: sa.Connection) -> History:
    life = saving.get(sql, query.user, query.name)
    return History(
        skill=life.skill,
        versions=life.versions,
        log=life.log,
        usage=uses.by_version(sql, query.user, life.name),
        draft=registry.waiting_text(life),
        repository=f"{REFINER}/skills/{query.user}.git",
    )


def list_experiments(query: ListExperiments, sql: sa.Connection) -> Experiments:
    found = [
        experiments.shown(life, contest, _pending(sql, query.user, contest))
        for life in store.contested(sql, query.user)
        for contest in life.contests
    ]
    return Experiments(experiments=tuple(sorted(found, key=lambda each: each.started_at)))


def propose(settings: RefinerSettings, request: Propose, work: Work) -> Version:
    library = Library(settings, request.user, work)
    life = saving.get(work.sql, request.user, request.name)
    life, number = revising.proposed(life, request.proposal, review=library.review)
    return library.save(life).version(number)


def decide(settings: RefinerSettings, request: Decide, work: Work) -> Decided:
    library = Library(settings, request.user, work)
    before = saving.get(work.sql, request.user, request.name)
    life = library.save(decisions.decided(before, request.decision))
    skill, done = life.skill, life.log[len(before.log) :]
    return Decided(skill=skill.name, status=skill.status, version=skill.version, done=done)


def record_replay(settings: RefinerSettings, request: RecordReplay, work: Work) -> Version:
    library = Library(settings, request.user, work)
    life = decisions.replayed(saving.get(work.sql, request.user, request.name), request.replayed)
    return decisions.named(library.save(life), request.replayed.version)


def _pending(sql: sa.Connection, user: str, contest: Contest) -> int:
    running = contest.status == "running"
    return len(uses.pending(sql, user, contest.challenge.experiment)) if running else 0

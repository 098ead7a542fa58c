"""Each request is one transaction on one session's roster."""

from uuid import uuid4

from wellworn_core import working_memory as hot
from wellworn_core.values import derived_id
from wellworn_core.working_memory import ActiveSkills, WorkingMemory
from wellworn_services.session_state.store import Address, Store


async def load(store: Store, query: hot.LoadSkill) -> WorkingMemory:
    asked = query.load
    session = (
        Address.of_run(query.user, asked.parent)
        if asked.parent
        else Address.of_session(query.user, asked.session.id)
    )
    run_id = session.run_id(
        derived_id(query.user, asked.skill, asked.idempotency_key or uuid4().hex)
    )
    about = (run_id, asked.parent) if asked.parent else (run_id,)
    return await store.transact(session, about, lambda roster: roster.load(run_id, asked))


async def active(store: Store, query: hot.ListActiveSkills) -> ActiveSkills:
    sessions = (
        [Address.of_session(query.user, query.session)]
        if query.session
        else await store.sessions(query.user)
    )
    skills: list[WorkingMemory] = []
    for session in sessions:
        skills += await store.transact(session, (), lambda roster: roster.active)
    return ActiveSkills(skills=tuple(sorted(skills, key=lambda memory: memory.run.started_at)))


async def get(store: Store, query: hot.GetWorkingMemory) -> WorkingMemory:
    return await store.on_run(query.user, query.id, lambda roster: roster.get(query.id))


async def update(store: Store, query: hot.UpdateSkillState) -> WorkingMemory:
    return await store.on_run(query.user, query.id, lambda r: r.update(query.id, query.change))


async def record_outcome(store: Store, query: hot.RecordOutcome) -> WorkingMemory:
    return await store.on_run(query.user, query.id, lambda r: r.record(query.id, query.verdict))


async def unload(store: Store, query: hot.UnloadSkill) -> WorkingMemory:
    return await store.on_run(query.user, query.id, lambda r: r.unload(query.id, query.ending))

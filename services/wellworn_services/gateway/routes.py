"""HTTP in, bus messages out."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query

from wellworn_core import queries
from wellworn_core.api import Accepted, ActivityUpload, GuidanceUpload, Status
from wellworn_core.catalogue import RECORDER
from wellworn_core.errors import Unavailable
from wellworn_core.replies import Health, InvocationPage, Lessons, Skills
from wellworn_core.skills import Skill
from wellworn_runtime.health import survey
from wellworn_services.gateway import intake
from wellworn_services.gateway.dependencies import Caller, Observer, TheBus

router = APIRouter()


@router.get("/health/live")
async def live() -> Accepted:
    """The gateway's process is up."""
    return Accepted()


@router.get("/health/ready")
async def ready(bus: TheBus) -> Accepted:
    """Every service answers."""
    if down := (await survey(bus)).down:
        raise Unavailable(f"Not answering: {', '.join(down)}.")
    return Accepted()


@router.get("/v1/health")
async def health(bus: TheBus, _: Caller) -> Health:
    """Each service's health and backlog."""
    return await survey(bus)


@router.get("/v1/status")
async def status(bus: TheBus, user: Observer) -> Status:
    """Health, and how much is stored for the caller."""
    found = await survey(bus)
    totals = None if RECORDER in found.down else await bus.ask(queries.CountRecords(user=user.key))
    return Status(**dict(found), totals=totals)


@router.post("/v1/activity", status_code=202)
async def record(upload: ActivityUpload, bus: TheBus, user: Caller) -> Accepted:
    """Record prompts and steps. Sending them again changes nothing."""
    for event in await asyncio.to_thread(intake.activity_events, user.key, upload):
        await bus.publish(event)
    return Accepted()


@router.put("/v1/guidance", status_code=202)
async def guide(upload: GuidanceUpload, bus: TheBus, user: Caller) -> Accepted:
    """Replace what is known of a project's instructions and skills."""
    await bus.publish(await asyncio.to_thread(intake.guidance_event, user.key, upload))
    return Accepted()


@router.get("/v1/invocations")
async def invocations(
    bus: TheBus, user: Caller, after: str = "", limit: Annotated[int, Query(ge=1, le=1000)] = 100
) -> InvocationPage:
    """The caller's invocations, a page at a time."""
    return await bus.ask(queries.ListInvocations(user=user.key, after=after, limit=limit))


@router.get("/v1/lessons")
async def lessons(bus: TheBus, user: Caller) -> Lessons:
    """Pitfalls and corrections, by project."""
    return await bus.ask(queries.ListLessons(user=user.key))


@router.get("/v1/skills")
async def skills(bus: TheBus, user: Caller) -> Skills:
    """Every skill in the caller's registry, whatever its status."""
    return await bus.ask(queries.ListSkills(user=user.key))


@router.get("/v1/skills/{name}")
async def skill(name: str, bus: TheBus, user: Caller) -> Skill:
    """One skill, with its text and evidence."""
    return await bus.ask(queries.GetSkill(user=user.key, name=name))

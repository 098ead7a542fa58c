"""Wiring."""

from functools import partial
from pathlib import Path

from wellworn_core import events, queries
from wellworn_core.catalogue import REFINER
from wellworn_runtime.settings import Settings
from wellworn_runtime.sql_service import SqlService
from wellworn_services.refiner import handlers, repository


def build(settings: Settings) -> SqlService:
    service = SqlService(REFINER, settings, Path(__file__).with_name("migrations"))
    repositories = settings.data / REFINER / "skills"
    service.at_start(lambda _: repository.remove_stale_locks(repositories))
    service.on(events.FindingsChanged, partial(handlers.take_findings, repositories))
    service.on(events.GuidanceRead, partial(handlers.take_guidance, repositories))
    service.obey(queries.AddSkill, partial(handlers.add_skill, repositories))
    service.answer(queries.ListSkills, handlers.list_skills)
    service.answer(queries.GetSkill, handlers.get_skill)
    return service


def main() -> None:
    build(Settings.from_environment()).run()

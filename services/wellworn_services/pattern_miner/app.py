"""Wiring."""

from functools import partial
from pathlib import Path

from wellworn_core import events, queries
from wellworn_core.catalogue import MINER
from wellworn_runtime.settings import Settings
from wellworn_runtime.sql_service import Chore, SqlService
from wellworn_services.pattern_miner import handlers, store


def build(settings: Settings) -> SqlService:
    service = SqlService(MINER, settings, Path(__file__).with_name("migrations"))
    service.on(events.InvocationsRecorded, handlers.remember)
    service.on(events.InvocationsClosed, partial(handlers.close, settings))
    service.chore(Chore(partial(handlers.mine_due, settings), store.count_due))
    service.answer(queries.ListLessons, handlers.lessons)
    return service


def main() -> None:
    build(Settings.from_environment()).run()

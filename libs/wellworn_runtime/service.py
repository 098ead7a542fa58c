"""A service: its handlers, answers and chores, and the process that runs them."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa
import structlog

from wellworn_core.catalogue import STREAMS, health_subject
from wellworn_core.errors import WellwornError
from wellworn_core.messages import Event, Query
from wellworn_core.replies import ServiceHealth
from wellworn_core.values import Value
from wellworn_runtime import logs, outbox, streams, wire
from wellworn_runtime.bus import Bus
from wellworn_runtime.consumer import Consumer, Deliver
from wellworn_runtime.database import Database
from wellworn_runtime.loop import Loop
from wellworn_runtime.outbox import Work
from wellworn_runtime.settings import Settings
from wellworn_runtime.store import Store

log = structlog.get_logger()

_EventT = TypeVar("_EventT", bound=Event)
_QueryT = TypeVar("_QueryT", bound=Query)  # type: ignore[type-arg]


@dataclass(frozen=True)
class Chore:
    """Work that handlers leave in the store for later, so that a burst of events shares it."""

    step: Callable[[Store], float | None]
    """Does some, and returns the seconds until more is due, or None if nothing is waiting."""
    waiting: Callable[[sa.Connection], int]


class Service:
    """Handlers, answers and chores are plain functions. They run in threads, off the event loop."""

    def __init__(self, name: str, settings: Settings, migrations: Path) -> None:
        self.name = name
        self.settings = settings
        self.bus = Bus(name, settings)
        self._migrations = migrations
        self._database = Database(name, settings)
        self.store = Store(self._database, self._wake)
        self._handlers: dict[type[Event], Deliver] = {}
        self._chores: list[Chore] = []
        self._preparations: list[Callable[[Work], None]] = []
        self._loops = [Loop(lambda: self.store.relay(self.bus), settings.retry_seconds)]
        self._attached: list[Callable[[], AbstractAsyncContextManager[object]]] = []
        self.bus.answer(health_subject(name), lambda _: asyncio.to_thread(self._health))

    def on(self, kind: type[_EventT], handler: Callable[[_EventT, Work], None]) -> None:
        """Handle each event of a kind once, in a transaction."""

        def once(event: _EventT) -> None:
            with self.store.write() as work:
                if outbox.first_time(work.sql, event):
                    handler(event, work)

        self.on_async(kind, lambda event: asyncio.to_thread(once, event))

    def on_async(self, kind: type[_EventT], handler: Callable[[_EventT], Awaitable[None]]) -> None:
        """Handle events outside SQL. The handler itself must make a repeat harmless."""
        if not any(kind in s.events and self.name in s.readers for s in STREAMS):
            raise ValueError(f"the catalogue does not send {kind.__name__} to {self.name}")
        self._handlers[kind] = handler

    def answer(
        self, kind: type[_QueryT], respond: Callable[[_QueryT, sa.Connection], Value]
    ) -> None:
        """Answer a query from the store."""

        def read(query: _QueryT) -> Value:
            with self.store.read() as sql:
                return respond(query, sql)

        self.answer_async(kind, lambda query: asyncio.to_thread(read, query))

    def answer_async(
        self, kind: type[_QueryT], respond: Callable[[_QueryT], Awaitable[Value]]
    ) -> None:
        self.bus.answer(kind.subject, lambda body: respond(wire.decode(kind, body)))

    def chore(self, chore: Chore) -> None:
        self._chores.append(chore)
        self._loops.append(
            Loop(lambda: asyncio.to_thread(chore.step, self.store), self.settings.retry_seconds)
        )

    def at_start(self, prepare: Callable[[Work], None]) -> None:
        """Run in a transaction after the migrations, before any message is taken."""
        self._preparations.append(prepare)

    def attach(self, resource: Callable[[], AbstractAsyncContextManager[object]]) -> None:
        """Keep something open while the service runs, such as an HTTP server."""
        self._attached.append(resource)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """On leaving, the events in hand are finished and nothing more is taken."""
        self._event_loop = asyncio.get_running_loop()
        async with AsyncExitStack() as stack:
            stack.callback(self._database.close)
            await asyncio.to_thread(self._prepare_store)
            await self.bus.broker.connect()
            stack.push_async_callback(self.bus.broker.stop)
            await streams.declare(self.bus.jetstream, self.settings)
            for resource in self._attached:
                await stack.enter_async_context(resource())
            for stream in STREAMS:
                if self.name in stream.readers:
                    Consumer(self.bus, stream, self._handlers).subscribe()
            await self.bus.broker.start()
            for loop in self._loops:
                stack.callback(asyncio.create_task(loop.run()).cancel)
            yield

    def run(self) -> None:
        """Serve until SIGTERM or SIGINT."""
        logs.configure(self.name, self.settings.log_level)
        try:
            asyncio.run(self._serve())
        except WellwornError as error:
            raise SystemExit(str(error)) from None

    async def _serve(self) -> None:
        serving = asyncio.current_task()
        assert serving
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, _stop_once, serving)
        try:
            async with self.running():
                log.info("started")
                await asyncio.Event().wait()
        except asyncio.CancelledError:
            log.info("stopped")

    def _prepare_store(self) -> None:
        self._database.migrate(self._migrations)
        with self.store.write() as work:
            outbox.forget_old_events(work.sql)
            for prepare in self._preparations:
                prepare(work)

    def _wake(self) -> None:
        for loop in self._loops:
            self._event_loop.call_soon_threadsafe(loop.wake)

    def _health(self) -> ServiceHealth:
        # Work moves from a chore into the outbox. Looking in that order, none slips past.
        with self.store.read() as sql:
            backlog = sum(chore.waiting(sql) for chore in self._chores) + outbox.size(sql)
        return ServiceHealth(name=self.name, healthy=True, pid=os.getpid(), backlog=backlog)


def _stop_once(serving: asyncio.Task[None]) -> None:
    # A second signal must not interrupt the clean-up that the first one started.
    if not serving.cancelling():
        serving.cancel()

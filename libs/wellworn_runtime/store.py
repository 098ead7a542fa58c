"""A service's database together with its outbox, as handlers and chores use it."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import sqlalchemy as sa

from wellworn_runtime import outbox
from wellworn_runtime.bus import Bus, Parcel
from wellworn_runtime.database import Database
from wellworn_runtime.outbox import Work

# Events are up to 1 MB each.
_RELAYED_AT_ONCE = 16


class Store:
    def __init__(self, database: Database, committed: Callable[[], None] = lambda: None) -> None:
        self._database = database
        self._committed = committed

    def read(self) -> AbstractContextManager[sa.Connection]:
        return self._database.read()

    @contextmanager
    def write(self) -> Iterator[Work]:
        with self._database.write() as sql:
            yield Work(sql)
        self._committed()

    async def relay(self, bus: Bus) -> None:
        """Publish the outbox in order. A crash repeats some events, and loses none."""
        while parcels := await asyncio.to_thread(self._unsent):
            for parcel in parcels.values():
                await bus.send(parcel)
            await asyncio.to_thread(self._sent, list(parcels))

    def _unsent(self) -> dict[int, Parcel]:
        with self.read() as sql:
            return outbox.oldest(sql, _RELAYED_AT_ONCE)

    def _sent(self, numbers: list[int]) -> None:
        with self._database.write() as sql:
            outbox.remove(sql, numbers)

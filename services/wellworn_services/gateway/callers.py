"""Who is calling. Identity comes from the token, never from an argument."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wellworn_core.errors import NotAllowed
from wellworn_runtime.store import Store
from wellworn_services.gateway import store
from wellworn_services.gateway.store import User


class UnknownCaller(NotAllowed):
    pass


@dataclass(frozen=True)
class Callers:
    users: Store
    activity_file: Path | None

    async def identify(self, token: str | None) -> User:
        user = await asyncio.to_thread(self._holder, token) if token else None
        if user is None:
            problem = "This server does not know that token" if token else "A token is needed"
            raise UnknownCaller(
                f"{problem}. Set WELLWORN_TOKEN, or send `Authorization: Bearer <token>`."
            )
        return user

    def issue_token(self, asker: User, name: str) -> str:
        if not asker.admin:
            raise NotAllowed("Only an admin can create a token. Ask the server's owner for one.")
        with self.users.write() as work:
            return store.issue_token(work.sql, name)

    def note_use(self) -> None:
        if self.activity_file:
            with suppress(OSError):
                self.activity_file.touch()

    def _holder(self, token: str) -> User | None:
        with self.users.read() as sql:
            return store.user_with(sql, token)

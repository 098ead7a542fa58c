"""Who is calling. Identity comes from the token, never from an argument."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from wellworn_core.errors import NotAllowed
from wellworn_runtime.store import Store
from wellworn_services.gateway import store
from wellworn_services.gateway.store import User

# A token that was withdrawn works this much longer. A lookup for each call costs a fifth of it.
_REMEMBERED_SECONDS = 1


class UnknownCaller(NotAllowed):
    pass


@dataclass(frozen=True)
class Callers:
    users: Store
    activity_file: Path | None
    _known: dict[str, tuple[User, float]] = field(default_factory=dict, repr=False)

    async def identify(self, token: str | None) -> User:
        if (known := self._known.get(token or "")) and time.monotonic() < known[1]:
            return known[0]
        user = await asyncio.to_thread(self._holder, token) if token else None
        if not token or user is None:
            problem = "This server does not know that token" if token else "A token is needed"
            raise UnknownCaller(
                f"{problem}. Set WELLWORN_TOKEN, or send `Authorization: Bearer <token>`."
            )
        self._known[token] = user, time.monotonic() + _REMEMBERED_SECONDS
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

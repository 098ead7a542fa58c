"""Whose records a Codex rollout holds: a fork begins with a copy of its parent's."""

import re
from datetime import datetime, timedelta

from wellworn.readers._fields import Fields

# A copy is written at once. After a pause this long, the records are live.
_PAUSE = timedelta(seconds=2)
_UUID7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7", re.IGNORECASE)


class Thread:
    """One `session_meta`. A subagent's thread belongs to the session that spawned it."""

    def __init__(self, meta: Fields) -> None:
        self.id = meta.name("id", "session_id")
        self.forked_from = meta.name("forked_from_id")
        self.folder = meta.text("cwd")
        self.remote = meta.child("git").text("repository_url") or None
        spawn = meta.child("source").child("subagent").child("thread_spawn")
        parent = meta.name("parent_thread_id") or spawn.name("parent_thread_id")
        root = meta.name("session_id")
        self.subagent = self.id if parent else ""
        self.session = (root if root not in ("", self.id) else parent) if parent else self.id


class Lineage:
    """Follows which thread the records belong to, so that a copied call keeps its first owner."""

    def __init__(self) -> None:
        self._threads: list[Thread] = []
        self._began: datetime | None = None
        self._latest: datetime | None = None
        self.current = Thread(Fields(None))

    def meet(self, meta: Fields, at: datetime | None) -> None:
        thread = Thread(meta)
        if not self._threads:
            self._began = at
        elif thread.id != self._threads[-1].forked_from or not thread.id:
            return
        self._threads.append(thread)
        self.current = thread

    def begin_turn(self, turn_id: str) -> None:
        """A turn's id holds the time at which it first ran, which a copy does not change."""
        began = _minted(turn_id)
        if not began or not self._threads or not _minted(self._threads[0].id):
            return
        oldest = self._threads[-1]
        if oldest.forked_from and began < _minted(oldest.id):
            self.meet(Fields({"id": oldest.forked_from, "cwd": oldest.folder}), None)
            self._threads[-1].remote = oldest.remote
        older = (thread for thread in self._threads if _minted(thread.id) <= began)
        self.current = next(older, self._threads[-1])

    def pass_time(self, at: datetime | None) -> None:
        if at and self._began and at - max(self._began, self._latest or at) > _PAUSE:
            self.current = self._threads[0]
        self._latest = at or self._latest


def _minted(uuid: str) -> int:
    """The millisecond in a version 7 UUID, or 0."""
    found = _UUID7.match(uuid)
    return int(found[1] + found[2], 16) if found else 0

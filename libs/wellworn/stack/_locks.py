"""Pid files that cannot go stale: each is locked for as long as its process lives.

These use `flock` directly, since the lock has to pass through fork and exec to its process.
"""

import fcntl
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# A killed process is gone in milliseconds, unless it is stuck in a write to a slow disk.
KILL_SECONDS = 10.0
_POLL_SECONDS = 0.01


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def new_pid_file(path: Path) -> int:
    """An empty, locked file. The lock lasts until every copy of the descriptor is closed."""
    path.unlink(missing_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor


def holder(path: Path) -> int | None:
    """The pid in the file, if its process is alive."""
    with suppress(FileNotFoundError, NotADirectoryError), path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(file.read() or 0) or None
    return None


def kill_group(leader: int) -> None:
    # macOS refuses, where Linux ignores, a group that has only dead members.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def kill_holders(folder: Path) -> list[int]:
    """End the process groups that hold the folder's pid files, and return their leaders."""
    held = {path: pid for path in folder.glob("*.pid") if (pid := holder(path))}
    for pid in held.values():
        kill_group(pid)
    wait_for(lambda: not any(map(holder, held)), KILL_SECONDS)
    return list(held.values())


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True

"""A process's log file, bounded in size."""

from contextlib import suppress
from pathlib import Path

# Days of ordinary logging. One older file of the same size is kept beside it.
MAX_BYTES = 5_000_000
# Enough for the end of a traceback, and short enough to read in an error message.
_QUOTED_LINES = 12
_QUOTED_BYTES = 3000


class Log:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._recent = b""

    def write(self, data: bytes) -> None:
        self._recent = (self._recent + data)[-_QUOTED_BYTES:]
        # A full disk must cost log lines, not the stack.
        with suppress(OSError):
            if self.path.exists() and self.path.stat().st_size + len(data) > MAX_BYTES:
                self.path.replace(self.path.with_suffix(".log.1"))
            with self.path.open("ab") as file:
                file.write(data)

    def quote(self) -> str:
        """The end of what this run wrote, for an error message."""
        lines = self._recent.decode(errors="replace").strip().splitlines()[-_QUOTED_LINES:]
        if not lines:
            return f"It wrote nothing to {self.path}."
        return "\n  ".join([f"The end of {self.path}:", *lines])

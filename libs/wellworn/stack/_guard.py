"""The process that ends the stack when the supervisor is killed.

macOS has no signal for a parent's death, and Linux's does not reach grandchildren. So a shell reads
a pipe that only the supervisor writes to. Each line lists the live process groups. When the pipe
closes, for whatever reason, the shell kills the groups on the last line.
"""

import os
from collections.abc import Iterable
from contextlib import suppress

from wellworn.home import Home
from wellworn.stack._child import Job

_SCRIPT = (
    'trap "" HUP; groups=; while read -r line; do groups=$line; done; '
    'for group in $groups; do kill -s KILL -- "-$group"; done; rm -f -- "$1"'
)


class Guard:
    def __init__(self, home: Home) -> None:
        self._reader, self._writer = os.pipe()
        # A guard that someone has paused must not stall the supervisor.
        os.set_blocking(self._writer, False)
        command = ["/bin/sh", "-c", _SCRIPT, "wellworn-guard", str(home.stack_file)]
        self.job = Job(
            "guard",
            lambda: os.execv(command[0], command),
            {"PATH": os.defpath},
            stdin=self._reader,
            outlives_supervisor=True,
        )

    def watch(self, groups: Iterable[int]) -> None:
        with suppress(BlockingIOError):
            os.write(self._writer, f"{' '.join(map(str, groups))}\n".encode())

    def close(self) -> None:
        os.close(self._reader)
        os.close(self._writer)

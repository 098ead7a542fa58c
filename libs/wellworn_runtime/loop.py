"""Background work that sleeps until it is woken or due, and outlives its own failures."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

log = structlog.get_logger()

# Unwoken, a loop still looks now and then, for work that a replica accepted before it died.
_LONGEST_SLEEP = 30.0


class Loop:
    """Repeats `step`, which returns the seconds until more is due, or None if nothing is."""

    def __init__(self, step: Callable[[], Awaitable[float | None]], retry_seconds: float) -> None:
        self._step = step
        self._retry_seconds = retry_seconds
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        failures = 0
        while True:
            self._woken.clear()
            try:
                due = await self._step()
            except Exception:
                log.exception("background work failed")
                await asyncio.sleep(min(self._retry_seconds * 2**failures, _LONGEST_SLEEP))
                failures = min(failures + 1, 10)
                continue
            failures = 0
            with suppress(TimeoutError):
                async with asyncio.timeout(
                    _LONGEST_SLEEP if due is None else min(due, _LONGEST_SLEEP)
                ):
                    await self._woken.wait()

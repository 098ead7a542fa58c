"""Outcome patterns and metrics over HTTP."""

from contextlib import suppress

from fastapi import APIRouter

from wellworn_core.errors import Unavailable
from wellworn_core.events import AdviceGiven
from wellworn_core.serving import Advice
from wellworn_runtime.bus import Bus

router = APIRouter()


async def count_advice(bus: Bus, user: str, given: Advice) -> None:
    """Advice that cannot be counted is given all the same."""
    if given.notes:
        with suppress(Unavailable):
            await bus.publish(AdviceGiven(user=user, notes=given.notes))

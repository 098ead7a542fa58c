"""The Python SDK: load skills and record work from a program of your own."""

from wellworn.sdk._asynchronous import AsyncSkillSession, AsyncTask, AsyncWellworn
from wellworn.sdk._skill_session import SkillSession
from wellworn.sdk._wellworn import Wellworn
from wellworn.sdk._work import Task
from wellworn_core.errors import BadInput, NotAllowed, NotFound, Unavailable, WellwornError

__all__ = [
    "AsyncSkillSession",
    "AsyncTask",
    "AsyncWellworn",
    "BadInput",
    "NotAllowed",
    "NotFound",
    "SkillSession",
    "Task",
    "Unavailable",
    "Wellworn",
    "WellwornError",
]

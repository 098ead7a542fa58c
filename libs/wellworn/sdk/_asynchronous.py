"""The SDK for asyncio. Each method is the blocking one, with its signature, run in a thread."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial, wraps
from pathlib import Path
from types import TracebackType
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from wellworn.sdk._skill_session import Served, SkillSession
from wellworn.sdk._wellworn import Wellworn
from wellworn.sdk._work import Task
from wellworn_core.activity import Surface

_P = ParamSpec("_P")
_T = TypeVar("_T")
_BlockingT = TypeVar("_BlockingT", Wellworn, SkillSession, Task)
_TwinT = TypeVar("_TwinT", bound="_Twin[Any]")

# Not the event loop's own pool, which calls that wait out a restart would fill.
_THREADS = ThreadPoolExecutor(32, thread_name_prefix="wellworn")


def _in_thread(call: Callable[[], _T]) -> asyncio.Future[_T]:
    return asyncio.get_running_loop().run_in_executor(_THREADS, call)


class _Twin(Generic[_BlockingT]):
    _blocking: _BlockingT

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        await asyncio.shield(_in_thread(partial(self._blocking.__exit__, kind, error, traceback)))


class _Opening(Generic[_TwinT]):
    """Await it, or use it in `async with`."""

    def __init__(self, begin: Callable[[], _TwinT]) -> None:
        self._begin = begin

    def __await__(self) -> Generator[Any, None, _TwinT]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> _TwinT:
        opening = _THREADS.submit(self._begin)
        try:
            self._opened = await asyncio.wrap_future(opening)
        except asyncio.CancelledError as cancelled:
            # The request may be on its way, and nobody else will end what it begins.
            opening.add_done_callback(partial(_abandon, cancelled))
            raise
        return self._opened

    def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> Awaitable[None]:
        return self._opened.__aexit__(kind, error, traceback)


def _abandon(cancelled: BaseException, opening: Future[_TwinT]) -> None:
    if not opening.cancelled() and not opening.exception():
        _THREADS.submit(opening.result()._blocking.__exit__, type(cancelled), cancelled, None)


def _awaited(
    method: Callable[Concatenate[Any, _P], _T],
) -> Callable[Concatenate[Any, _P], Coroutine[Any, Any, _T]]:
    @wraps(method)
    async def twin(self: _Twin[Any], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return await _in_thread(partial(method, self._blocking, *args, **kwargs))

    return twin


def _opening(
    method: Callable[Concatenate[Any, _P], _T], wrap: Callable[[_T], _TwinT]
) -> Callable[Concatenate[Any, _P], _Opening[_TwinT]]:
    @wraps(method)
    def twin(self: _Twin[Any], /, *args: _P.args, **kwargs: _P.kwargs) -> _Opening[_TwinT]:
        return _Opening(lambda: wrap(method(self._blocking, *args, **kwargs)))

    return twin


def _async_session(blocking: SkillSession) -> "AsyncSkillSession":
    return AsyncSkillSession(blocking)


class AsyncSkillSession(Served, _Twin[SkillSession]):
    """A `SkillSession` for `async with`. A cancelled task unloads it with reason `cancelled`."""

    def __init__(self, blocking: SkillSession) -> None:
        super().__init__(blocking._loaded)
        self._blocking = blocking

    step = _awaited(SkillSession.step)
    observe = _awaited(SkillSession.observe)
    decide = _awaited(SkillSession.decide)
    blocked = _awaited(SkillSession.blocked)
    update = _awaited(SkillSession.update)
    memory = _awaited(SkillSession.memory)
    resource = _awaited(SkillSession.resource)
    delegate = _opening(SkillSession.delegate, _async_session)
    report = _awaited(SkillSession.report)
    feedback = _awaited(SkillSession.feedback)
    unload = _awaited(SkillSession.unload)


class AsyncTask(_Twin[Task]):
    """A `Task` for `async with`."""

    def __init__(self, blocking: Task) -> None:
        self._blocking = blocking

    step = _awaited(Task.step)
    report = _awaited(Task.report)


class AsyncWellworn(_Twin[Wellworn]):
    """A `Wellworn` whose calls never block the event loop."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        project: str | Path | None = None,
        surface: Surface = "api",
        patience: float = 20,
    ) -> None:
        self._blocking = Wellworn(url, token, project=project, surface=surface, patience=patience)

    close = _awaited(Wellworn.close)
    skills = _awaited(Wellworn.skills)
    skill = _opening(Wellworn.skill, _async_session)
    task = _opening(Wellworn.task, AsyncTask)
    active_skills = _awaited(Wellworn.active_skills)

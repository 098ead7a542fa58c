"""How a function becomes a tool: its name, docstring and two models are all that a client sees."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_type_hints

import mcp_types as types
from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from wellworn_core.activity import Project
from wellworn_core.errors import BadInput
from wellworn_core.values import Value
from wellworn_core.working_memory import PROJECT_META, SESSION_META
from wellworn_runtime.bus import Bus
from wellworn_services.gateway.store import User
from wellworn_services.gateway.tools import schemas

# Callers send these with any tool. One that has no use for them ignores them.
_AMBIENT = ("userId", "sessionId", "conversationId", "surface")
_MOST_PROBLEMS_NAMED = 5
_LONGEST_ID = 300


@dataclass(frozen=True)
class Call:
    """Who is calling a tool, and from where."""

    bus: Bus
    user: User
    meta: Mapping[str, Any]

    @property
    def id(self) -> str | None:
        """Claude Code's id for this call, which its hooks see too."""
        return self._identifier("claudecode/toolUseId")

    @property
    def session(self) -> str | None:
        """The stdio bridge's id for its client's connection."""
        return self._identifier(SESSION_META)

    @property
    def project(self) -> Project | None:
        if (given := self.meta.get(PROJECT_META)) is None:
            return None
        try:
            return Project.model_validate(given)
        except ValidationError:
            raise BadInput(f"_meta[{PROJECT_META!r}] must have a `key` and a `name`.") from None

    def _identifier(self, key: str) -> str | None:
        given = self.meta.get(key)
        usable = isinstance(given, str) and 0 < len(given) <= _LONGEST_ID and given.isprintable()
        return given if usable else None


_Run = Callable[[Any, Call], Awaitable[Value]]


@dataclass(frozen=True)
class Tool:
    listing: types.Tool
    arguments: type[Value]
    run: _Run

    def parsed(self, given: Mapping[str, Any]) -> Value:
        """A misspelt argument is refused, since ignoring it would lose what it held."""
        schema = self.listing.input_schema
        unused = set(_AMBIENT) - set(schema["properties"])
        used = {name: value for name, value in given.items() if name not in unused}
        for name in unused:
            if given.get(name) and to_snake(name) in schema["properties"]:
                used.setdefault(to_snake(name), given[name])
        try:
            return self.arguments.model_validate(used, extra="forbid")
        except ValidationError as error:
            problems = (schemas.advice(e, schema) for e in error.errors()[:_MOST_PROBLEMS_NAMED])
            raise BadInput(f"Nothing was done. {' '.join(problems)}") from None


def tool(
    effect: Literal["reads", "adds", "destroys"], *, idempotent: bool = True
) -> Callable[[_Run], Tool]:
    """Decorates `async def name(arguments: Model, call: Call) -> Model`."""

    def define(run: _Run) -> Tool:
        hints = get_type_hints(run)
        listing = types.Tool(
            name=run.__name__,
            title=run.__name__.replace("_", " ").capitalize(),
            description=" ".join((inspect.getdoc(run) or "").split()),
            input_schema=schemas.of_arguments(hints["arguments"]),
            output_schema=schemas.of_result(hints["return"]),
            annotations=types.ToolAnnotations(
                read_only_hint=effect == "reads",
                destructive_hint=effect == "destroys",
                idempotent_hint=idempotent,
                open_world_hint=False,
            ),
        )
        return Tool(listing, hints["arguments"], run)

    return define

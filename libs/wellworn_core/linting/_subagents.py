"""Checks of a subagent's file."""

from collections.abc import Iterator

from wellworn_core.linting import _fields
from wellworn_core.linting._findings import Finding, Findings, warning
from wellworn_core.linting._tools import check_tools, tools_of
from wellworn_core.linting.frontmatter import Document, read

_FIELDS = frozenset(
    {"name", "description", "tools", "disallowedTools", "model", "permissionMode", "maxTurns"}
    | {"skills", "mcpServers", "hooks", "memory", "background", "effort", "isolation", "color"}
    | {"initialPrompt"}
)
_CHOICES = {"background": _fields.BOOLEAN, "memory": ("user", "project", "local")}


def lint_subagent(text: str) -> Findings:
    return Findings.of(_check(read(text)))


def _check(document: Document) -> Iterator[Finding]:
    yield from _fields.check_syntax(document)
    yield from _fields.check_required(document, "Claude Code does not find a subagent without it")
    yield from _fields.check_name(document.text("name"))
    yield from _fields.check_known(document, _FIELDS, {"allowed-tools": "tools"}, "Remove them.")
    yield from _fields.check_choices(document, _CHOICES)
    yield from _fields.check_model(document)
    yield from _fields.check_body(document)
    yield from check_tools(document, "tools")
    yield from check_tools(document, "disallowedTools")
    for tool, _ in tools_of(document, "tools"):
        if tool in ("Agent", "Task"):
            yield warning(
                f"With the tool '{tool}' this subagent can spawn subagents of its own. "
                "Leave it out of 'tools' unless that is meant."
            )

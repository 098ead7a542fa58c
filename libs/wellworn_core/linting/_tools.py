"""Checks of the tools that a skill or a subagent names. Claude Code drops a wrong name unsaid."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from wellworn_core.linting._fields import did_you_mean
from wellworn_core.linting._findings import Finding, error, quoted, warning
from wellworn_core.linting.frontmatter import Document

_CLIENT_TOOLS = frozenset(
    {"Agent", "AskUserQuestion", "Bash", "BashOutput", "CronCreate", "CronDelete", "CronList"}
    | {"Edit", "EnterPlanMode", "EnterWorktree", "ExitPlanMode", "ExitWorktree", "Glob", "Grep"}
    | {"KillShell", "LS", "LSP", "ListMcpResourcesTool", "Monitor", "MultiEdit", "NotebookEdit"}
    | {"NotebookRead", "PowerShell", "Read", "ReadMcpResourceTool", "SendMessage", "Skill"}
    | {"SlashCommand", "Task", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop"}
    | {"TaskUpdate", "TeamCreate", "TeamDelete", "TodoWrite", "ToolSearch", "WebFetch"}
    | {"WebSearch", "Write", "*"}
)
_OWN_TOOLS = frozenset(
    {"load_skill", "unload_skill", "list_active_skills", "record_skill_outcome"}
    | {"get_skill_recommendations", "update_skill_state", "propose_refinement"}
    | {"read_skill_resource", "store_memory", "search_graph", "recall_memories"}
    | {"memory_retrieve", "inject_context", "find_causal_path", "generate_search_plan"}
    | {"merge_concepts", "annotate_node", "boost_importance", "forget_concept", "restore_concept"}
    | {"get_memetic_status", "trigger_dream", "get_identity_continuity", "get_ego_state"}
    | {"get_consciousness_state", "get_kuramoto_sync", "get_workspace_status"}
    | {"get_johari_classification"}
)
_OWN_SERVER = re.compile(r"mcp__(?:plugin_\S+?_)?context-graph__(.*)")
_RULE = re.compile(r"([^\s,()]++)(\((?:[^()]|\([^()]*+\))*+\)?)?")


def tools_of(document: Document, field: str) -> list[tuple[str, str]]:
    """Each tool with its scope: `Bash(git add:*)` is `("Bash", "(git add:*)")`."""
    value = document.fields.get(field, "")
    items = value if isinstance(value, list) else [value]
    return [rule for item in items if isinstance(item, str) for rule in _RULE.findall(item)]


def check_tools(document: Document, field: str) -> Iterator[Finding]:
    if isinstance(document.fields.get(field), dict):
        yield error(f"The field '{field}' is a mapping. Write it as `{field}: Read, Grep`.")
    unknown = []
    for tool, scope in tools_of(document, field):
        if scope.count("(") != scope.count(")"):
            yield error(f"{quoted(tool + scope)} in '{field}' is not closed. Add the missing ).")
        if own := _OWN_SERVER.fullmatch(tool):
            yield from _check_own(own[1], field)
        elif tool in _OWN_TOOLS:
            yield warning(f"Unknown tool '{tool}' in '{field}'. Write mcp__context-graph__{tool}.")
        elif tool not in _CLIENT_TOOLS and not tool.startswith("mcp__"):
            meant = did_you_mean(tool, _CLIENT_TOOLS)
            unknown.append(quoted(tool) + (f" (did you mean '{meant}'?)" if meant else ""))
    if unknown:
        yield warning(
            f"Unknown tools in '{field}' are dropped: {', '.join(unknown)}. "
            "Use Claude Code's names, or mcp__<server>__<tool>."
        )


def _check_own(tool: str, field: str) -> Iterator[Finding]:
    if not any(fnmatchcase(each, tool) for each in _OWN_TOOLS):
        meant = did_you_mean(tool, _OWN_TOOLS)
        yield error(
            f"Unknown tool {quoted(tool)} in '{field}': the context-graph server has no such tool. "
            + (f"Did you mean '{meant}'?" if meant else "Remove it.")
        )

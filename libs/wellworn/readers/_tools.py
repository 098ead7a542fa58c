"""Every agent's tools, under Claude Code's names and with its arguments."""

import re
import shlex

from wellworn.readers._fields import Fields, decoded, folded

_ALIASES = {
    "Bash": "shell shell_command local_shell exec_command container.exec run_shell_command "
    "bash_command execute_bash execute_command run_command run_terminal_cmd terminal",
    "BashOutput": "write_stdin",
    "Read": "read_file read_many_files view_file view_image",
    "Write": "write_file write_to_file create_file",
    "Edit": "replace edit_file apply_patch str_replace replace_in_file",
    "Grep": "search_file_content grep_search grep_files",
    "Glob": "",
    "LS": "list_directory list_dir",
    "WebFetch": "",
    "WebSearch": "google_web_search",
    "TodoWrite": "update_plan write_todos",
    "Agent": "Task spawn_agent delegate_to_agent",
    "Skill": "activate_skill",
    **dict.fromkeys(("MultiEdit", "NotebookEdit", "NotebookRead", "ExitPlanMode", "LSP"), ""),
    **dict.fromkeys(("AskUserQuestion", "TaskOutput", "ToolSearch"), ""),
}
_TOOLS = {
    folded(alias): tool for tool, others in _ALIASES.items() for alias in (tool, *others.split())
}
_EDITORS = frozenset({"strreplaceeditor", "strreplacebasededittool", "fileeditor"})
_PATH_NAMES = ("file_path", "absolute_path", "path", "target_file")
_ARGUMENT_NAMES = {
    folded(name): name
    for name in (
        *("args", "description", "glob", "limit", "notebook_path", "offset", "output_mode", "path"),
        *("pattern", "prompt", "query", "replace_all", "skill", "subagent_type", "url"),
    )
}
_SHELLS = frozenset({"bash", "dash", "sh", "zsh", "fish", "pwsh", "powershell", "powershell.exe"})
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_PATCH_COMMAND = re.compile(r"(?:cd [^\n&]++&& *)?apply_?patch\b")


def translated(name: str, arguments: object) -> tuple[str, dict[str, object]]:
    """A tool that Claude Code has no match for keeps its own name and arguments."""
    arguments = decoded(arguments)
    fields = Fields(arguments)
    word = folded(name[:100])
    tool = _TOOLS.get(word)
    if word in _EDITORS:
        tool = {"view": "Read", "create": "Write"}.get(fields.word("command"), "Edit")
    if tool == "Bash":
        return _shell(fields, arguments)
    if word == "applypatch":
        return _patch(arguments if isinstance(arguments, str) else fields.text("input", "patch"))
    if tool in ("Read", "Write", "Edit", "MultiEdit"):
        path = fields.text(*_PATH_NAMES) or (arguments if isinstance(arguments, str) else "")
        return tool, {"file_path": path} if path and "\n" not in path else {}
    if tool == "Skill" and "skill" not in fields:
        return tool, {"skill": fields.text("name", "command")}
    if tool:
        return tool, {_ARGUMENT_NAMES.get(folded(key), key): it for key, it in fields.raw.items()}
    if name.startswith(("MCP__", "Mcp__")):
        name = name.lower()
    return name, fields.raw if fields.raw or not arguments else {"input": arguments}


def working_folder(arguments: object) -> str:
    """The folder that a shell call named for itself, if any."""
    return Fields(decoded(arguments)).text(
        "workdir", "working_directory", "cwd", "dir_path", "directory"
    )


def shell_text(command: object) -> str:
    """A command as a person would type it: `["bash", "-lc", "make"]` is `make`."""
    if not isinstance(command, list):
        return command.strip() if isinstance(command, str) else ""
    words = [str(word) for word in command]
    program = re.split(r"[/\\]", words[0])[-1].lower() if words else ""
    if len(words) > 2 and program in _SHELLS and re.fullmatch(r"-\w*c|-Command", words[-2]):
        return words[-1].strip()
    return shlex.join(words)


def _shell(fields: Fields, arguments: object) -> tuple[str, dict[str, object]]:
    command = shell_text(fields.get("command", "cmd", "keystrokes") if fields.raw else arguments)
    if "*** Begin Patch" in command and _PATCH_COMMAND.match(command):
        return _patch(command)
    kept: dict[str, object] = {"command": command}
    if description := fields.text("description", "justification"):
        kept["description"] = description
    if fields.flag("run_in_background", "is_background"):
        kept["run_in_background"] = True
    return "Bash", kept


def _patch(patch: str) -> tuple[str, dict[str, object]]:
    paths = [path.strip() for path in _PATCHED.findall(patch)]
    kept: dict[str, object] = {"file_path": paths[0]} if paths else {}
    return "Edit", kept | ({"file_paths": paths} if len(paths) > 1 else {})

"""Wellworn's entries in Claude Code's files: what they are, and how they are known again."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from wellworn.home import Home
from wellworn.installing._documents import Document

LOCAL_SETTINGS = ".claude/settings.local.json"
SHARED_SETTINGS = ".claude/settings.json"
SERVERS = ".mcp.json"
SERVER = "context-graph"

# Whether each runs in the background. One that records does not: its time is the step's place in
# the session, and such hooks overtake each other. Stop does not, since `claude -p` would kill it.
EVENTS = {
    "SessionStart": False,
    "UserPromptSubmit": False,
    "PostToolUse": False,
    "PostToolUseFailure": False,
    "PostToolBatch": False,
    "Stop": False,
    "SessionEnd": True,
}
# Above the hook's own deadline, so that the client never has a timeout to show.
_TIMEOUT_SECONDS = 10
# Where Wellworn is absent, or has been removed, the client must not show an error for each call.
_QUIETLY = "2>/dev/null || true"
_OUR_HOOK = re.compile(r"(?:^|[\s/'\"])wellworn['\"]? hook(?:\s|$)")


def hook_handlers(home: Home, *, shared: bool) -> dict[str, list[dict[str, object]]]:
    pinned = [f"{name}={value}" for name, value in _variables(home).items()]
    words = ["wellworn"] if shared else [*(["env", *pinned] if pinned else []), *_program()]
    command = f"{shlex.join(words)} hook {_QUIETLY}"
    handler = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}
    return {
        event: [{**handler, "async": True} if background else handler]
        for event, background in EVENTS.items()
    }


def server_entry(home: Home, *, shared: bool) -> dict[str, object]:
    program, *arguments = ["wellworn"] if shared else _program()
    entry: dict[str, object] = {"type": "stdio", "command": program, "args": [*arguments, "mcp"]}
    return entry if shared or not _variables(home) else {**entry, "env": _variables(home)}


def our_hooks(settings: Document) -> dict[tuple[str, int, int], dict[str, Any]]:
    """Each by its event, its group's index, and its own."""
    events = settings.get("hooks")
    return {
        (event, group_index, index): handler
        for event, groups in (events.items() if isinstance(events, dict) else ())
        for group_index, group in _objects(groups)
        for index, handler in _objects(group.get("hooks"))
        if _OUR_HOOK.search(str(handler.get("command")))
    }


def is_our_server(entry: object) -> bool:
    if not isinstance(entry, dict) or not isinstance(entry.get("args"), list):
        return False
    words = [Path(str(word)).name for word in (entry.get("command"), *entry["args"])]
    return any(words[at : at + 2] == ["wellworn", "mcp"] for at in range(len(words)))


def _objects(items: object) -> list[tuple[int, dict[str, Any]]]:
    listed = enumerate(items if isinstance(items, list) else ())
    return [(index, item) for index, item in listed if isinstance(item, dict)]


def _program() -> list[str]:
    """By its full path: an editor starts Claude Code without the shell's PATH."""
    for script in (Path(sys.executable).with_name("wellworn"), Path(sys.argv[0])):
        if script.name == "wellworn" and script.is_file():
            return [str(script.absolute())]
    return [sys.executable, "-P", "-m", "wellworn"]


def _variables(home: Home) -> dict[str, str]:
    chosen = os.environ.get("WELLWORN_HOME") or os.environ.get("XDG_DATA_HOME")
    return {"WELLWORN_HOME": str(home.path)} if chosen else {}

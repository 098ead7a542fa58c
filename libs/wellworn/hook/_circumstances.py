"""What a session did since its last prompt, and what it knows already, kept for the next one."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EDITS = ("Edit", "MultiEdit", "NotebookEdit", "Write")
# The session's ledger is read and written by every hook, so it stays small.
_MOST = 12
_LONGEST = 300


def follow(memory: dict[str, Any], steps: list[dict[str, Any]]) -> None:
    for step in (each for each in steps if each["status"] == "ok"):
        tool, given = step["tool"], step["input"]
        if tool in _EDITS and (path := given.get("file_path") or given.get("notebook_path")):
            _add(memory, "files", path)
            memory["around"].pop("commands", None)  # what ran before the edit must run again
        elif tool == "Bash" and (command := given.get("command")):
            _add(memory, "commands", command)
        elif step["subagent"]:
            continue
        elif tool == "Skill" or tool.endswith("__load_skill"):
            _know(memory, f"skill:{given.get('skill') or given.get('skillId')}")
        elif tool.endswith("__store_memory") and (own := re.search("[0-9a-f]{24}", step["output"])):
            _know(memory, own[0])


def _add(memory: dict[str, Any], kind: str, given: object) -> None:
    around, text = memory.setdefault("around", {}), str(given)[:_LONGEST]
    around[kind] = [*(each for each in around.get(kind, []) if each != text), text][-_MOST:]


def _know(memory: dict[str, Any], key: str) -> None:
    if key not in memory.setdefault("told", []):
        memory["told"].append(key)

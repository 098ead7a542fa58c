"""Where history files are."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from wellworn_core.errors import BadInput

_EXTENSIONS = (".json", ".jsonl", ".ndjson")
# What agents keep beside their sessions.
_SIDECAR_FOLDERS = frozenset({".git", "__macosx", "node_modules", "tool-results"})
_SIDECAR_FILES = frozenset({"sessions-index.json", "session_index.jsonl"})
_SIDECAR_ENDINGS = (".meta.json",)


def find_files(paths: Sequence[Path]) -> list[Path]:
    """The files named, and the history files at any depth in the folders named, each once."""
    found: dict[Path, Path] = {}
    for given in paths:
        path = Path(os.path.expanduser(given))  # noqa: PTH111 (pathlib raises for `~nobody`)
        try:
            files = sorted(_below(path)) if path.is_dir() else [path]
            if not path.exists():
                raise BadInput(f"{path} does not exist. Give a history file or a folder of them.")
        except OSError as error:
            raise BadInput(f"{path} cannot be read: {error.strerror}.") from error
        for file in files:
            if not file.name.lower().endswith(_SIDECAR_ENDINGS):
                found.setdefault(Path(os.path.realpath(file)), file)
    return sorted(found.values())


def usual_folders() -> list[Path]:
    """The folders on this machine in which Claude Code, Codex and Gemini CLI keep history."""
    home = Path.home()
    claude = _configured("CLAUDE_CONFIG_DIR")
    claudes = [claude] if claude else [home / ".claude", home / ".config" / "claude"]
    codex = _configured("CODEX_HOME") or home / ".codex"
    gemini = (_configured("GEMINI_CLI_HOME") or home) / ".gemini"
    folders = [
        *(folder / "projects" for folder in claudes),
        codex / "sessions",
        codex / "archived_sessions",
        *sorted(gemini.glob("tmp/*/chats")),
    ]
    return [folder for folder in folders if folder.is_dir()]


def _configured(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser() if value else None


def _below(folder: Path) -> Iterator[Path]:
    unreadable: list[OSError] = []
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=unreadable.append, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name.lower() not in _SIDECAR_FOLDERS)
        for name in names:
            lowered, file = name.lower(), Path(parent, name)
            beside = lowered in _SIDECAR_FILES or name.startswith("._")
            if lowered.endswith(_EXTENSIONS) and not beside and not file.is_fifo():
                yield file
    # Reading one of these gives the message that names it.
    yield from (Path(error.filename) for error in unreadable)

"""Finds skills and subagents on this disk, and reads a skill with the files of its folder."""

# Where a path is unreadable or too long, `os.path` answers False and `pathlib` raises.
# ruff: noqa: PTH110, PTH113, PTH114

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wellworn_core.activity import Project
from wellworn_core.adoption import MAX_BYTES
from wellworn_core.errors import BadInput
from wellworn_core.linting import Findings, lint_skill, lint_subagent
from wellworn_core.linting.frontmatter import read
from wellworn_core.linting.names import is_resource_path
from wellworn_core.redaction import redact
from wellworn_core.serving import AddedSkill

# The gateway redacts once more, which can lengthen a text.
_ROOM = MAX_BYTES - 10_000
# Their names go to the agent whenever it loads the skill.
_MOST_RESOURCES = 200
_NOT_AUTHORED = frozenset({".git", ".venv", "__macosx", "__pycache__", "node_modules"})
_AGENT_FOLDERS = frozenset({"agents", "subagents"})
_OTHER_FOLDERS = frozenset({"commands", "rules", "output-styles"})
_OTHER_FILES = frozenset(
    {"agents", "changelog", "claude", "code_of_conduct", "contributing", "license", "readme"}
)


@dataclass(frozen=True, slots=True)
class SkillFolder:
    skill: AddedSkill
    left_out: dict[str, str]
    """Why, by path within the folder."""
    redacted: tuple[str, ...]
    """The files in which something looked like a secret."""


def find(paths: Sequence[Path], *, subagents: bool = False) -> list[Path]:
    """The files named, and each SKILL.md at any depth in the folders named, once.

    A folder that cannot be listed is returned too: reading it gives the message that names it.
    """
    found: dict[tuple[str, str], Path] = {}
    for given in paths:
        path = Path(os.path.expanduser(given))  # noqa: PTH111 (pathlib raises for `~nobody`)
        if not path.exists():
            raise BadInput(f"{path} does not exist. Give a SKILL.md or a folder that holds some.")
        for file in sorted(_below(path, subagents)) if path.is_dir() else [path]:
            found.setdefault((os.path.realpath(file.parent), file.name), file)
    if not found:
        wanted = "SKILL.md or subagent" if subagents else "SKILL.md"
        raise BadInput(
            f"There is no {wanted} in {', '.join(map(str, paths))}. "
            "Give another folder, or the file itself."
        )
    return list(found.values())


def lint_file(file: Path) -> Findings:
    """As a skill if it is named SKILL.md, and otherwise as a subagent."""
    try:
        text, encoding = _text(file)
    except BadInput as error:
        return Findings(errors=(str(error),))
    errors, warnings = [], []
    if not encoding.startswith("utf-8"):
        errors.append("It is not UTF-8, so Claude Code misreads it. Save it as UTF-8.")
    if (mended := _with_line_feeds(text)) != text:
        errors.append("Its lines end in CR alone. Save it with LF or CRLF line endings.")
        text = mended
    if _is_skill(file.name):
        findings = lint_skill(text, _folder_name(file), lambda it: os.path.exists(file.parent / it))
        if file.name != "SKILL.md":
            warnings.append(
                "It can be missed where file names are case-sensitive. Name it SKILL.md."
            )
    else:
        findings = lint_subagent(text)
    return Findings(errors=(*errors, *findings.errors), warnings=(*warnings, *findings.warnings))


def read_skill(file: Path, project: Project | None = None) -> SkillFolder:
    """Redacted, and small enough to send. Raises `BadInput` if the file cannot be used."""
    folder = Path(os.path.realpath(file.parent))
    if not Path(os.path.realpath(file)).is_relative_to(folder):
        raise BadInput("It is a link that leaves its folder. Add the file that it points to.")
    written = _with_line_feeds(_text(file)[0])
    text = redact(written)
    if _is_skill(file.name):
        name, files = _folder_name(file), _beside(folder, text)
    elif read(text).text("description"):
        # Its folder is not its own, so the files around it are none of our business.
        name, files = file.stem, []
    else:
        raise BadInput("It is not named SKILL.md and has no description. Give a skill's file.")
    room = _ROOM - _size(text)
    resources: dict[str, str] = {}
    left_out: dict[str, str] = {}
    redacted = [file.name] if text != written else []
    for path in files:
        try:
            if len(resources) == _MOST_RESOURCES:
                raise BadInput(f"a skill keeps {_MOST_RESOURCES} files")
            kept, changed = _resource(folder, path, room)
        except BadInput as reason:
            left_out[path] = str(reason)
            continue
        resources[path] = kept
        room -= _size(path) + _size(kept)
        redacted += [path] if changed else []
    name = name.encode(errors="replace").decode()
    skill = AddedSkill(text=text, folder=name, resources=resources, project=project)
    return SkillFolder(skill, left_out, tuple(redacted))


def _is_skill(name: str) -> bool:
    return name.casefold() == "skill.md"


def _folder_name(file: Path) -> str:
    return Path(os.path.abspath(file)).parent.name  # noqa: PTH100 (a link keeps its own name)


def _below(top: Path, subagents: bool) -> Iterator[Path]:
    unreadable: list[OSError] = []
    visited: set[str] = set()
    in_skill: set[Path] = set()
    for name, folders, names in os.walk(top, onerror=unreadable.append, followlinks=True):
        if (real := os.path.realpath(name)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folder = Path(name)
        skills = sorted(filter(_is_skill, names))[:1]
        yield from (folder / skill for skill in skills)
        if skills or (folder.parent in in_skill and folder.name != ".claude"):
            in_skill.add(folder)
        elif subagents:
            yield from filter(_is_subagent, (folder / each for each in names))
        folders[:] = sorted(
            each
            for each in folders
            if each.casefold() not in _NOT_AUTHORED
            # People link whole skills into place, but a skill's own links lead nowhere.
            and not (folder in in_skill and os.path.islink(folder / each))
        )
    yield from (Path(each.filename) for each in unreadable)


def _is_subagent(file: Path) -> bool:
    """By its place, so that one without frontmatter is reported, or else by its fields."""
    if file.suffix.casefold() != ".md" or file.name[0] == ".":
        return False
    if file.stem.casefold() in _OTHER_FILES or _folder_name(file) in _OTHER_FOLDERS:
        return False
    if _folder_name(file) in _AGENT_FOLDERS or "/.claude/agents/" in file.absolute().as_posix():
        return True
    try:
        return not read(_text(file)[0]).fields.keys().isdisjoint({"name", "tools"})
    except BadInput:
        return False


def _text(file: Path) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    try:
        data = _bytes(file, MAX_BYTES)
    except BadInput as reason:
        raise BadInput(f"It cannot be used: {reason}. Give a readable Markdown file.") from reason
    # Windows editors save "Unicode" as UTF-16, and "ANSI" as cp1252 in most places.
    for encoding in (json.detect_encoding(data), "cp1252"):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text, encoding
    raise BadInput("It is not text. Save it as UTF-8.")


def _with_line_feeds(text: str) -> str:
    return text if "\n" in text else text.replace("\r", "\n")


def _bytes(file: Path, room: int) -> bytes:
    try:
        if file.is_dir():
            os.scandir(file).close()
        size = file.stat().st_size
        # Reading a pipe or a device may never end.
        if not file.is_file():
            raise BadInput("not a regular file")
        if size > room:
            raise BadInput(f"over the {MAX_BYTES // 1000} kB that a skill may take")
        return file.read_bytes()
    except OSError as error:
        raise BadInput(str(error.strerror).lower()) from error


def _beside(folder: Path, text: str) -> list[str]:
    """The other paths of the folder. Those that the skill names come first, to be sure of room."""
    paths: list[Path] = []
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable.append):
        here = Path(parent)
        if here != folder and any(map(_is_skill, names)):
            paths.append(here)
            folders.clear()
            continue
        closed = [each for each in folders if _is_private(each) or os.path.islink(here / each)]
        folders[:] = [each for each in folders if each not in closed]
        paths += [here / each for each in (*closed, *names) if not _is_skill(each)]
    paths += [Path(each.filename) for each in unreadable]
    relative = (path.relative_to(folder).as_posix() for path in paths)
    return sorted(relative, key=lambda it: (it not in text, it.count("/"), it))


def _is_private(name: str) -> bool:
    return name.startswith(".") or name.casefold() in _NOT_AUTHORED


def _resource(folder: Path, path: str, room: int) -> tuple[str, bool]:
    """Its redacted text, and whether that differs. Raises `BadInput` with why it is left out."""
    file = Path(os.path.realpath(folder / path))
    if not file.is_relative_to(folder):
        raise BadInput("a link that leaves the skill's folder")
    if any(map(_is_private, (*path.split("/"), *file.relative_to(folder).parts))):
        raise BadInput("hidden or generated")
    if not is_resource_path(path):
        raise BadInput("a name that not every system allows")
    if os.path.isfile(file / "SKILL.md"):
        raise BadInput("another skill")
    data = _bytes(file, room)
    try:
        written = data.decode()
    except UnicodeDecodeError as error:
        raise BadInput("not UTF-8 text") from error
    if "\0" in written:
        raise BadInput("not UTF-8 text")
    text = redact(written)
    if _size(path) + _size(text) > room:
        raise BadInput(f"over the {MAX_BYTES // 1000} kB that a skill may take")
    return text, text != written


def _size(text: str) -> int:
    """As JSON, with the sign that follows it."""
    return len(json.dumps(text, ensure_ascii=False).encode(errors="replace")) + 1

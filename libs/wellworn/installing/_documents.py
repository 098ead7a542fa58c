"""A person's JSON file, to which entries are added and from which they are taken again."""

import os
import shutil
from pathlib import Path
from typing import Any

from wellworn.installing import _json_text
from wellworn.installing._json_text import Route
from wellworn_core.errors import BadInput


class Document:
    """`theirs` names what was there, and empty, before anything was added: it is never pruned."""

    def __init__(self, path: Path, theirs: set[str]) -> None:
        self.path = path
        self._theirs = theirs
        self._original = _read(path)
        self._text = self._original

    def get(self, *route: str | int) -> Any:
        return None if self._text is None else _json_text.value_at(self._text, route)

    def add(self, route: tuple[str, ...], key: str | None, value: object) -> None:
        """Put a member in the object at `route`, or without a `key` an item in the array."""
        self._note_if_empty(())
        self._text = self._text or "{}\n"
        for depth, name in enumerate(route):
            empty: object = [] if key is None and depth == len(route) - 1 else {}
            self._note_if_empty(route[: depth + 1])
            if name not in self.get(*route[:depth]):
                self._text = _json_text.added(self._text, route[:depth], name, empty)
            elif type(self.get(*route[: depth + 1])) is not type(empty):
                kind = "an array" if empty == [] else "an object"
                raise _refusal(self.path, f"has a `{name}` that is not {kind}")
        self._text = _json_text.added(self._text, route, key, value)

    def remove(self, *route: str | int) -> None:
        """And with it whatever held nothing else, up to the file itself."""
        while route and self._text:
            self._text, route = _json_text.removed(self._text, route), route[:-1]
            if self.get(*route) or self._name(route) in self._theirs:
                return
        if not self.path.is_symlink():
            self._text = None

    def save(self) -> bool:
        """Say whether the file changed."""
        if self._text == self._original:
            return False
        if self._text is None:
            self.path.unlink()
            return True
        target = Path(os.path.realpath(self.path))
        draft = target.with_name(f".{target.name}.new")
        try:
            # A cloned repository can hold a link of this name.
            draft.unlink(missing_ok=True)
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
            draft.write_bytes(self._text.encode())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        return True

    def _note_if_empty(self, route: Route) -> None:
        if self._original and _json_text.value_at(self._original, route) in ({}, []):
            self._theirs.add(self._name(route))

    def _name(self, route: Route) -> str:
        return "/".join(map(str, (self.path.name, *route)))


def _read(path: Path) -> str | None:
    try:
        text = path.read_bytes().decode()
        value = _json_text.loaded(text)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _refusal(path, f"cannot be read ({error.strerror})") from error
    except (ValueError, RecursionError) as error:
        raise _refusal(path, f"is not valid JSON ({error})") from error
    if not isinstance(value, dict):
        raise _refusal(path, "does not hold a JSON object")
    return text


def _refusal(path: Path, problem: str) -> BadInput:
    return BadInput(f"{path} {problem}. Nothing was changed. Correct it, then try again.")

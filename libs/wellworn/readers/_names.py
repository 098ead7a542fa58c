"""Ids and labels from a file, made fit to be stored."""

import re
import unicodedata
from functools import lru_cache

from wellworn_core.activity import Project
from wellworn_core.trimming import kept_prompt
from wellworn_core.values import derived_id

_LONGEST_NAME = 200
# Case folding can make a project's key three times as long as its name.
_LONGEST_PROJECT = 80
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LONG_WORD = re.compile(r"[A-Za-z0-9]{12,}")


@lru_cache(maxsize=1024)
def as_name(text: str, longest: int = _LONGEST_NAME) -> str:
    """Any label as a valid name. Labels that differ stay different."""
    text = unicodedata.normalize("NFC", text)
    kept = kept_prompt(text)
    if kept == text and len(text) <= longest:
        return text
    return f"{kept[:longest]}~{derived_id(text)}"


def project_named(name: str) -> Project:
    return Project.named(as_name(name, _LONGEST_PROJECT))


def if_unique(given: str) -> str | None:
    """An id that was drawn at random, as against one like `call_1` that every session has."""
    if len(given) > _LONGEST_NAME or not given.isprintable():
        return None
    words = _LONG_WORD.findall(given)
    drawn = any(len(set(word)) >= 6 and not (word.isalpha() and word.islower()) for word in words)
    return given if drawn or _UUID.search(given) else None

"""What stays the same in an argument from session to session, and what is left to fill in."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import TypeVar

from wellworn_core.skill_file import is_inert
from wellworn_core.workflow import PATH, TEXT, USER

CONSTANT = 0.7
"""A value in this share of the sessions is the project's, not the occasion's."""
SWITCHED_AFTER = 3
"""After this many sessions in a row with something new, the old way has been replaced."""

_T = TypeVar("_T", bound=Hashable)
_UNREPEATABLE = re.compile(rf"{USER}|{PATH}|{TEXT}|`|\$\{{?[a-z_]|(?i:redacted)")
_IDENTIFIER = re.compile(r"\d+|(?=.*\d)[0-9a-f]{7,}")
_LIST = re.compile(r"[A-Za-z_]\w*(?:,[A-Za-z_]\w*)*")


@dataclass(frozen=True, slots=True, eq=False)
class Blank:
    """A part to fill in."""

    values: Mapping[str, str]
    """What it was in each session."""
    hint: str
    """The flag, field or path segment before it."""


Pattern = tuple[str | Blank, ...]


def switched_to(values: Sequence[_T]) -> list[_T]:
    """The values since a settled one gave way to a new one, or all of them if none did."""
    first = values.index(values[-1])
    before, since = values[:first], values[first:]
    settled = len(before) > 1 and Counter(before).most_common(1)[0][1] >= CONSTANT * len(before)
    replaced = settled and len(since) >= SWITCHED_AFTER and len(set(since)) == 1
    return list(since if replaced else values)


def pattern_of(values: Mapping[str, str], hint: str) -> Pattern:
    """`values` has each session's value, oldest first."""
    if (constant := _constant(list(values.values()))) is not None:
        return (constant,)
    return (
        _common_items(values)
        or _by_parts(values, hint)
        or _by_prefix(values, hint)
        or (Blank(values, hint),)
    )


def matches(pattern: Pattern, value: str) -> bool:
    if len(pattern) == 1 and isinstance(pattern[0], str) and _LIST.fullmatch(pattern[0]):
        return set(pattern[0].split(",")) <= set(value.split(","))
    parts = (re.escape(part) if isinstance(part, str) else ".*" for part in pattern)
    return re.fullmatch("".join(parts), value, re.DOTALL) is not None


def _repeatable(value: str) -> bool:
    return not _UNREPEATABLE.search(value) and is_inert(f"'{value}'")


def _constant(values: Sequence[str]) -> str | None:
    current = switched_to(values)
    value, count = Counter(current).most_common(1)[0]
    # Several sessions in a row can be about one ticket, which makes its number no constant.
    enough = len(values) if _IDENTIFIER.fullmatch(value) else CONSTANT * len(current)
    return value if count >= enough and _repeatable(value) else None


def _common_items(values: Mapping[str, str]) -> Pattern:
    """For lists of field names, the fields that most sessions asked for."""
    lists = [value.split(",") for value in values.values() if _LIST.fullmatch(value)]
    if sum(len(items) > 1 for items in lists) < 2:
        return ()
    counts = Counter(item for items in lists for item in items)
    usual = [item for item, count in counts.items() if count * 2 > len(values)]
    return (",".join(usual),) if usual else ()


def _by_parts(values: Mapping[str, str], hint: str) -> Pattern:
    for separator, most in (("=", 1), ("/", -1), (":", -1), ("@", -1)):
        split = {
            session: parts
            for session, value in values.items()
            if " " not in (parts := value.split(separator, most))[0]
        }
        lengths = Counter(map(len, split.values())).most_common(1)
        if not lengths or lengths[0][0] < 2 or lengths[0][1] < CONSTANT * len(values):
            continue
        pattern: list[str | Blank] = []
        for place in range(lengths[0][0]):
            column = {s: parts[place] for s, parts in split.items() if len(parts) == lengths[0][0]}
            before = pattern[-2] if pattern else hint
            part = pattern_of(column, before if isinstance(before, str) else "")
            pattern.extend((*part, separator))
        if any(isinstance(part, str) and part.strip(f"{separator}.") for part in pattern):
            return tuple(pattern[:-1])
    return ()


def _by_prefix(values: Mapping[str, str], hint: str) -> Pattern:
    """Keep a start that all share, up to a boundary: `tests/`, `JIRA-`, `Release v`."""
    shared = commonprefix(list(values.values()))  # noqa: RUF071
    match = re.match(r"\D*(?:[/_ -]|\bv(?=\d|$))", shared)
    prefix = match.group() if match and _repeatable(match.group()) else ""
    rest = {session: value[len(prefix) :] for session, value in values.items()}
    if not prefix.strip("./") or (
        prefix.endswith("v") and not all(v[:1].isdigit() for v in rest.values())
    ):
        return ()
    return (prefix, Blank(rest, hint))

"""Adds to and removes from JSON as text, so that all the rest keeps its bytes.

Removing what was added gives back the text as it was. No copy of the original has to be kept,
which matters, since settings files hold secrets.
"""

import json
import re
from typing import Any, NamedTuple

Route = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_decode = json.JSONDecoder().raw_decode


class _Item(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def loaded(text: str) -> Any:
    """Raises ValueError unless the text is JSON."""

    def refuse(word: str) -> None:
        raise ValueError(f"{word} is not JSON")

    return json.loads(text.removeprefix("\ufeff"), parse_constant=refuse)


def value_at(text: str, route: Route) -> Any:
    """None if there is none."""
    value = loaded(text)
    try:
        for key in route:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def added(text: str, route: Route, key: str | None, value: object) -> str:
    """With a last member in the object at `route`, or without a `key` a last item in the array."""
    opening = _start(text, route)
    items = _items(text, opening)
    label = "" if key is None else f"{json.dumps(key)}: "
    if items:
        at, gap = items[-1].end, text[opening + 1 : items[0].start]
        gap = _margin(text, items[0].start) if "\n" in gap else ""
        before, after = f",{gap or ' '}", ""
    else:
        at, after = opening + 1, _margin(text, opening)
        before = gap = after + _indent(text)
    written = json.dumps(value, indent=_indent(text) if gap else None).replace("\n", gap)
    return f"{text[:at]}{before}{label}{written}{after}{text[at:]}"


def removed(text: str, route: Route) -> str:
    opening = _start(text, route[:-1])
    items = _items(text, opening)
    index = _index(items, route[-1])
    if index:
        return text[: items[index - 1].end] + text[items[index].end :]
    if len(items) > 1:
        return text[: items[0].start] + text[items[1].start :]
    return text[: opening + 1] + text[items[0].end :].removeprefix(_margin(text, opening))


def _start(text: str, route: Route) -> int:
    at = _past_space(text, 0)
    for key in route:
        items = _items(text, at)
        at = items[_index(items, key)].value
    return at


def _index(items: list[_Item], key: str | int) -> int:
    # Of a key that is there twice, the last counts.
    return max(index for index, item in enumerate(items) if item.key == key)


def _items(text: str, opening: int) -> list[_Item]:
    items: list[_Item] = []
    at = _past_space(text, opening + 1)
    while text[at] not in "]}":
        start, key = at, len(items)
        if text[opening] == "{":
            key, at = _decode(text, at)
            at = _past_space(text, _past_space(text, at) + 1)
        items.append(_Item(key, start, at, _decode(text, at)[1]))
        at = _past_space(text, items[-1].end)
        at = _past_space(text, at + 1) if text[at] == "," else at
    return items


def _past_space(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at


def _margin(text: str, at: int) -> str:
    """A line break, and the indentation of the line that holds this position."""
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return ("\r\n" if "\r\n" in text else "\n") + line[: len(line) - len(line.lstrip(" \t"))]


def _indent(text: str) -> str:
    found = re.search(r'\n([ \t]+)"', text)
    return found[1] if found else "  "

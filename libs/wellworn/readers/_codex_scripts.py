"""The tool calls in the JavaScript that newer versions of Codex pass to their `exec` tool.

Nothing is evaluated: only arguments that are written out as strings can be known.
"""

import re
from collections.abc import Sequence

_TOKEN = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|$)|(?P<token>"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
    r"""|`(?:[^`\\]|\\.)*+`?|[\w$]++|\S)""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
# Tools take a few flat arguments. The bound keeps unclosed brackets from costing quadratic time.
_MOST_TOKENS = 400


def calls_in(script: str) -> list[tuple[str, object]]:
    """The name and the literal arguments of each `tools.name(...)`, in the order written."""
    tokens = [found["token"] for found in _TOKEN.finditer(script) if found["token"]]
    constants: dict[str, str] = {}
    calls: list[tuple[str, object]] = []
    for at, token in enumerate(tokens):
        if token in ("const", "let", "var") and tokens[at + 2 : at + 3] == ["="]:
            if (value := _string(tokens[at + 3 : at + 5], constants)) is not None:
                constants[tokens[at + 1]] = value
        elif token == "tools" and tokens[at + 1 : at + 4 : 2] == [".", "("]:
            arguments = tokens[at + 4 : at + _MOST_TOKENS]
            is_object = arguments[:1] == ["{"]
            value_of = _object if is_object else _string
            calls.append((tokens[at + 2], value_of(arguments, constants)))
    return calls


def _object(tokens: Sequence[str], constants: dict[str, str]) -> dict[str, object]:
    fields: dict[str, object] = {}
    depth = 0
    for at, token in enumerate(tokens[:-2]):
        depth += (token in "{[(") - (token in "}])")
        if depth == 0:
            break
        if depth == 1 and token in "{,":
            key = tokens[at + 1].strip("\"'")
            value = tokens[at + 3 : at + 5] if tokens[at + 2] == ":" else tokens[at + 1 : at + 3]
            known = value[0] if value and value[0].isdecimal() else _string(value, constants)
            if known is not None:
                fields[key] = known
    return fields


def _string(tokens: Sequence[str], constants: dict[str, str]) -> str | None:
    """The value of an expression that is one literal or one constant."""
    first, following = [*tokens, "", ""][:2]
    if following in ("+", ".", "[", "(", "?"):
        return None
    if first[:1] not in ('"', "'", "`"):
        return constants.get(first)
    if first.startswith("`") and re.search(r"(?<!\\)\$\{", first):
        return None
    return _ESCAPE.sub(_unescaped, first[1:-1])


def _unescaped(found: re.Match[str]) -> str:
    code = found[1] or found[2]
    return chr(int(code, 16)) if code else _ESCAPED.get(found[3], found[3])

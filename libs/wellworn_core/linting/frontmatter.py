"""Frontmatter as Claude Code reads it: what YAML rejects is still taken, one field at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

import yaml

# Real frontmatter is a few kB, and thousands of broken fields take seconds to parse.
_LONGEST_YAML = 20_000
_OPENING = re.compile(r"\ufeff?(\s*+)---[ \t]*+\r?\n")
_CLOSING = re.compile(r"^---[ \t]*+\r?$\n?", re.MULTILINE)
_FIELD = re.compile(r"""^( *+)(["']?)([^\W\d][\w-]*+)\2[ \t]*+:""", re.MULTILINE)
_NO_BREAK_SPACE = re.compile(r"^[ \w-]*+:?\xa0", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Document:
    fields: dict[str, object]
    """Every scalar is text."""
    body: str
    fault: str | None = None
    """Why a strict reader would reject the frontmatter, and the fix."""
    repeated: tuple[str, ...] = ()
    """Fields that are given more than once. The last value holds."""

    def text(self, field: str) -> str:
        value = self.fields.get(field)
        return value.strip() if isinstance(value, str) else ""


@dataclass(frozen=True, slots=True)
class _Entry:
    """A top-level field. Its value is `[start:end]` of the frontmatter."""

    key: str
    start: int
    end: int


def read(text: str) -> Document:
    """Never fails: text without usable frontmatter is all body."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    opening = _OPENING.match(text)
    if not opening:
        fault = "There is no frontmatter. Start with name and description between two lines of ---."
        return Document({}, text.strip("\n"), fault)
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        fault = "The frontmatter is never closed. Add a line of --- after its last field."
        return Document({}, text.strip("\n"), fault)
    source = text[opening.end() : closing.start()]
    entries = list(_entries(source))
    fields, problem = _strictly(source, first_line=opening[0].count("\n") + 1)
    if problem and len(source) <= _LONGEST_YAML:
        fields = {each.key: _leniently(source[each.start : each.end]) for each in entries}
    if opening[1]:
        problem = "The frontmatter does not start the file. Remove the blank space before ---."
    last = {entry.key: entry for entry in entries}
    repeated = dict.fromkeys(entry.key for entry in entries if last[entry.key] is not entry)
    return Document(fields, text[closing.end() :].strip("\n"), problem, tuple(repeated))


def with_name(text: str, name: str) -> str:
    """The same text, but for the value of `name`, which is added if it is missing."""
    newline = "\r\n" if "\r\n" in text else "\n"
    # A name such as 2048 or "on" must be quoted to stay text.
    value = yaml.safe_dump([name]).removeprefix("- ").strip()
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return newline.join(("---", f"name: {value}", "---", text.removeprefix("\ufeff")))
    source = text[opening.end() : closing.start()]
    if named := [entry for entry in _entries(source) if entry.key == "name"]:
        for entry in reversed(named):
            source = f"{source[: entry.start]} {value}{source[entry.end :]}"
    else:
        first = _FIELD.search(source)
        source = f"{first[1] if first else ''}name: {value}{newline}{source}"
    return text[: opening.end()] + source + text[closing.start() :]


def _entries(source: str) -> Iterator[_Entry]:
    fields = list(_FIELD.finditer(source))
    top = [field for field in fields if len(field[1]) <= len(fields[0][1])]
    ends = [*(field.start() for field in top[1:]), len(source)]
    for field, end in zip(top, ends, strict=False):
        lines = source[field.end() : end].split("\n")
        if field[3] == "name":
            # A stray line after it is the author's text, which renaming must not take along.
            lines[1:] = _indented(lines[1:], len(field[1]))
        while len(lines) > 1 and (not lines[-1].strip() or lines[-1].startswith("#")):
            lines.pop()
        yield _Entry(field[3], field.end(), field.end() + len("\n".join(lines).rstrip("\r")))


def _indented(lines: list[str], depth: int) -> Iterator[str]:
    return takewhile(lambda line: not line[: depth + 1].strip(), lines)


def _strictly(source: str, first_line: int) -> tuple[dict[str, object], str | None]:
    if len(source) > _LONGEST_YAML:
        return {}, f"The frontmatter is over {_LONGEST_YAML:,} characters. Move text to the body."
    try:
        fields = yaml.load(source, Loader=yaml.BaseLoader) or {}
    except yaml.MarkedYAMLError as error:
        return {}, _explained(error, source, first_line)
    except yaml.YAMLError:
        return {}, "Invalid YAML frontmatter: it holds a control character. Remove it."
    except (RecursionError, ValueError, OverflowError):
        return {}, "Invalid YAML frontmatter: it nests too deeply or has a bad escape. Simplify it."
    if not isinstance(fields, dict):
        return {}, "The frontmatter is not a mapping. Write each field as `key: value`."
    return fields, None


def _explained(error: yaml.MarkedYAMLError, source: str, first_line: int) -> str:
    # An unclosed quote or a missing colon is noticed only on a later line.
    unfinished = isinstance(error, yaml.scanner.ScannerError) and error.context_mark
    mark = unfinished or error.problem_mark
    line = source.count("\n", 0, mark.index) if mark else 0
    if _NO_BREAK_SPACE.search(source):
        fix = "Replace its no-break spaces with plain ones."
    elif "'\\t'" in str(error.problem):
        fix = "Use spaces, not tabs."
    else:
        fix = "Write `key: value`, the value in quotes if it holds ': ' or starts with a symbol."
    return f"Invalid YAML frontmatter at line {first_line + line}: {error.problem}. {fix}"


def _leniently(value: str) -> object:
    fields, problem = _strictly(f"field: {value.expandtabs(2)}", first_line=0)
    if not problem:
        return fields["field"]
    text = " ".join(value.split())
    return text[1:-1] if text[:1] in ("'", '"') and text[0] == text[-1] else text

"""API calls: HTTP requests from a command line, and MCP tools."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise

from wellworn_core.activity import Step
from wellworn_core.commands.model import GUARDED, Command, Effect, Word, gravest
from wellworn_core.commands.programs import Program, Programs

METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
_ADDRESS = re.compile(r"://|^localhost\b|^:\d|^\$|^[\w-]+(\.[\w-]+)+(:\d+)?(/|$)")
_IDENTIFIER = re.compile(
    r"\d+|(?=.*\d)[0-9a-fA-F-]{7,}|[A-Z]+-\d+|v?\d+\.\d+.*|.*\d{4}.*|.*[${<*].*|:\w+"
)
_CONJUNCTION = re.compile(r"[_-](?:and|or|then)[_-]|(?<=[a-z])(?:And|Or|Then)(?=[A-Z])")
_REQUEST_ITEM = re.compile(r"[\w\[\].-]*(:=|=(?!=)|@)")


def request(words: Sequence[Word], program: Program) -> tuple[str, Effect]:
    """The method and URL template of a request, and its effect."""
    arguments = [word.value for word in words if word.role == "argument"]
    options = _options(words, program)
    urls = [value for flag, value in options if flag == "--url"] + [
        argument for argument in arguments if argument not in METHODS
    ]
    url = next((url for url in urls if _ADDRESS.search(url)), urls[0] if urls else "")
    sends = any(flag in program.body for flag, _ in options) or any(
        _REQUEST_ITEM.match(item) for item in urls if item != url
    )
    stated = [value.upper() for flag, value in options if flag in program.method]
    stated += [argument for argument in arguments if argument in METHODS]
    method = stated[-1] if stated else "POST" if sends else "GET"
    template = _template(url, program)
    if template.endswith("graphql") and method == "POST" and _only_queries(words):
        return f"{method} {template}", "read"
    effects: dict[str, Effect] = {"GET": "read", "HEAD": "read", "DELETE": "delete"}
    return f"{method} {template}".strip(), effects.get(method, "publish")


def _options(words: Sequence[Word], program: Program) -> list[tuple[str, str]]:
    """Each flag with its value, however it is attached: `-X PUT`, `-sXPUT`, `--request=PUT`."""
    options = []
    for word, following in pairwise([*words, Word("", "", "argument")]):
        if word.flag is None:
            continue
        flag, _, value = word.value.partition("=")
        if not flag.startswith("--"):
            at = next((i for i, c in enumerate(word.value) if i and f"-{c}" in program.valued), 0)
            flag, value = f"-{word.value[at]}", word.value[at + 1 :]
        options.append((flag, value or (following.value if following.role == "value" else "")))
    return options


def _template(url: str, program: Program) -> str:
    address, has_scheme = re.subn(r"^\w+://([^/@]*@)?", "", re.split(r"[?#]", url)[0])
    segments = [segment for segment in address.split("/") if segment]
    host = segments[:1] if has_scheme or _ADDRESS.search(address) else []
    # `repos/$REPO/pulls`: one variable can hold both the owner and the name.
    rest = re.sub(r"^(repos/\$[^/]+)(?=/[a-z]+(/|$))", r"\1/*", "/".join(segments[len(host) :]))
    path = ["*" if _IDENTIFIER.fullmatch(part) else part for part in rest.split("/") if part]
    path = ["*" if part.startswith("<") else part for part in with_known_names(path, program)]
    return "/".join([*("*" if "$" in name else name for name in host), *path])


def with_known_names(path: Sequence[str], program: Program) -> list[str]:
    """A URL's segments, with placeholders where the program's entry says that they vary."""
    named = list(path)
    for known in (pattern.split("/") for pattern in program.urls):
        pairs = zip(known, named, strict=False)
        if len(named) >= len(known) and all(k == part or k[:1] == "<" for k, part in pairs):
            named[: len(known)] = known
    return named


def _only_queries(words: Sequence[Word]) -> bool:
    """A GraphQL document is a read only if it is there to be seen, and has no mutation."""
    text = " ".join(word.value for word in words)
    seen = re.search(r"""query["']?\s*[=:]\s*["']?\s*(query\b|\{)""", text)
    return bool(seen) and "mutation" not in text


def tool_call(step: Step, programs: Programs) -> Command:
    words = [Word(step.tool, step.tool, "name")]
    for name, given in sorted(step.input.items()):
        source = json.dumps(given, ensure_ascii=False)
        value = given if isinstance(given, str) else source
        words += [Word(f"--{name}", f"--{name}", "flag"), Word(value, source, "value")]
    return Command(
        key=step.tool,
        words=tuple(words),
        effect=_tool_effect(step, programs),
        status="unknown" if step.status == "unanswered" else step.status,
        stock=False,
        folder=step.folder,
    )


def _tool_effect(step: Step, programs: Programs) -> Effect:
    server, _, name = step.tool.removeprefix("mcp__").partition("__")
    # Servers often repeat their own name: `slack_list_channels`.
    first, _, rest = name.replace("-", "_").partition("_")
    name = rest if rest and first in server and not programs.verbs_in(first) else name
    asked = (step.input.get(field) for field in ("method", "action", "operation"))
    # In `get_release` only the first word is a verb, but `find_and_delete` has two.
    actions = [*_CONJUNCTION.split(name), *(text for text in asked if isinstance(text, str))]
    if all(programs.leading_verb(action) == "read" for action in actions):
        return "read"
    verbs = programs.verbs_in(" ".join(actions))
    return gravest(["network", *(verb for verb in verbs if verb in GUARDED)])

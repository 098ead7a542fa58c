"""A skill's body, reworded for what an agent can do on a surface. Code itself is never changed."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt

from wellworn_core.activity import Surface

_PREFACE = {
    "web": (
        "You have no shell or file system here. Where these instructions need a command run or a "
        "file read, ask the user to do it and paste the result. Give edits for them to apply."
    ),
    "api": (
        "No user can answer during this task, so never wait for one. Where these instructions "
        "need a decision or an approval that the request does not give, leave that step and "
        "those that depend on it undone, and report them in your result."
    ),
}
_RESOURCES = (
    "Get this skill's own files from the MCP tool `read_skill_resource`, by their path within its "
    "folder, `<skill>`. A script must be saved before it can run."
)
_PASTE = "and paste the output"

_BLOCKS = MarkdownIt("commonmark", {"html": False}).disable("inline")
_SHELLS = frozenset(
    {"!", "bash", "sh", "shell", "zsh", "fish", "console", "shell-session", "shellsession"}
    | {"terminal", "powershell", "pwsh", "ps1", "cmd", "bat"}
)
_FOLDER = r"(?:\$\{CLAUDE_SKILL_DIR\}|\$CLAUDE_SKILL_DIR\b|(?<!\$)\{baseDir\})"
_SPAN = r"(?<!`)(`{1,3}+)(?!`)(?:[^`]++|(?!\1(?!`))`++)++\1(?!`)"
# While prose is reworded, each code span is a number between two private-use characters.
_CODE = "\ue000\\d+\ue001"
_MARKER = r"(?:[-*+]|\d{1,9}[.)])"
# Where an order can start. Elsewhere the verb describes or forbids: "CI will run", "never run".
_ORDER = (
    rf"(?P<lead>(?:\A[ \t>]*+(?:{_MARKER} ++(?:\[[ x]\] )?)?|[.:;,!?][*]*+\s++|[-—–→|] |\()"
    r"[*]*+(?:(?:then|and|or|first|now|always|next|finally|also) )*+)"
)
_MORE = rf"(?:,? (?:and|or|then|and then|in|for each) {_CODE}|, {_CODE}| \(or [^()]*+\))*+"
_RUN = re.compile(
    rf"{_ORDER}(?P<verb>run|re-?run|execute)(?P<what>:?[*]*+:?\s++(?P<code>{_CODE})(?!'s){_MORE})",
    re.IGNORECASE,
)
_READ = re.compile(
    rf"{_ORDER}(?P<verb>read|open) (?P<what>(?:the )?(?:file )?(?P<code>{_CODE}))", re.IGNORECASE
)
_BARE = re.compile(
    rf"\A(?P<lead>[ \t]*+\d{{1,9}}[.)] ++(?:Only if [^:\n]*+: )?)(?P<code>{_CODE})"
    r"(?:(?P<prints> prints\b)|(?=\.?[ \t]*+$))",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"[.:;]?(?:\s*+\Z|\))|\.\s| \|")
_ON_LOAD = re.compile(rf"(?<!\S)!({_CODE})")
_GUARDED = re.compile(rf"\A([ \t]*+{_MARKER} ++)Only if (?:the user asks|asked): ")
_WAIT = re.compile(
    rf"\A([ \t]*+{_MARKER} ++)Show (?:the user )?the result,? and wait\b.*", re.DOTALL
)
_FILE = re.compile(r"`[\w./~<>-]*(?:\.[A-Za-z]\w{0,7}|/[\w<>-]+|file)`")
_COMMAND = re.compile(r"`(?:[A-Z_]+=\S* )*[a-z./][\w./-]* +[^\s=(:{][^`]*`")
# What people "run" that no shell does: a slash command, a flag, a function, an MCP tool.
_NO_COMMAND = re.compile(r"`+(?:/[\w:-]++[ `]|-|[\w.]++\(|mcp__)")


@dataclass(frozen=True, slots=True)
class _Block:
    text: str
    kind: Literal["prose", "shell", "other"] = "other"


class _Spans:
    """The code spans of a paragraph, kept out of reach while its prose is reworded."""

    def __init__(self) -> None:
        self._spans: list[str] = []

    def hidden(self, text: str) -> str:
        # A marker in the text itself is hidden like code, so that it is not taken for ours.
        return re.sub(f"{_SPAN}|\ue000", self._hide, text)

    def shown(self, text: str) -> str:
        return re.sub(_CODE, lambda code: self._spans[int(code[0][1:-1])], text)

    def _hide(self, span: re.Match[str]) -> str:
        self._spans.append(span[0])
        return f"\ue000{len(self._spans) - 1}\ue001"


def render(body: str, surface: Surface, resources: Collection[str] = ()) -> str:
    """`resources` are the paths of the skill's own files, which no user is asked to paste."""
    if surface == "terminal":
        return body
    body, rooted = re.subn(_FOLDER, "<skill>", body)
    reworded = "".join(_reworded(block, surface, resources) for block in _blocks(body))
    notes = [_PREFACE[surface], *([_RESOURCES] if rooted or resources else [])]
    return "\n\n".join([*(f"> {note}" for note in notes), reworded])


def _blocks(body: str) -> Iterator[_Block]:
    lines = re.findall(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++", body)
    done = 0
    for token in _BLOCKS.parse(body):
        if token.map is None or token.type not in ("inline", "fence"):
            continue
        start, end = token.map
        yield _Block("".join(lines[done:start]))
        text = "".join(lines[start:end])
        if token.type == "inline":
            yield _Block(text, "prose")
        else:
            yield _Block(text, "shell" if _is_shell(token.info, token.content) else "other")
        done = end
    yield _Block("".join(lines[done:]))


def _is_shell(info: str, code: str) -> bool:
    language = next(iter(info.casefold().split()), "")
    if code.startswith("#!"):
        return False
    return language in _SHELLS or (not language and code.startswith("$ "))


def _reworded(block: _Block, surface: Surface, resources: Collection[str]) -> str:
    if block.kind == "shell":
        return _shell_block(block.text, surface)
    if block.kind == "other":
        return block.text
    spans = _Spans()
    prose = spans.hidden(block.text)
    return spans.shown(_for_web(prose, spans, resources) if surface == "web" else _for_api(prose))


def _shell_block(text: str, surface: Surface) -> str:
    lead = re.split(r"[`~]", text, maxsplit=1)[0]
    fence, on_load = re.subn(r"\A([`~]++)\s*+!", r"\1bash", text.removeprefix(lead))
    if surface != "web" and not on_load:
        return text
    if surface != "web":
        request = "Run this first, if you can:"
    elif on_load:
        request = f"Ask the user to run this {_PASTE}:"
    else:
        # A block can also be an example of what not to do.
        request = f"Where this is to be run, ask the user to run it {_PASTE}:"
    indent = re.sub(r"[^>\s]", " ", lead)
    return f"{lead}{request}\n{indent}{fence}"


def _for_web(text: str, spans: _Spans, resources: Collection[str]) -> str:
    def run(order: re.Match[str]) -> str:
        if _NO_COMMAND.match(spans.shown(order["code"])):
            return order[0]
        paste = _PASTE if _SENTENCE_END.match(order.string, order.end()) else f"({_PASTE})"
        lead, verb, what = order.group("lead", "verb", "what")
        return f"{lead}{_ask(verb)} {verb.lower()}{what} {paste}"

    def read(order: re.Match[str]) -> str:
        code = spans.shown(order["code"])
        path = code.strip("`").removeprefix("./")
        if path.startswith("<skill>/") or path in resources or not _FILE.fullmatch(code):
            return order[0]
        return f"{order['lead']}{_ask(order['verb'])} paste {order['what']}"

    def bare(step: re.Match[str]) -> str:
        if not _COMMAND.fullmatch(spans.shown(step["code"])):
            return step[0]
        ask = _ask("run" if step["lead"].endswith(": ") else "Run")
        rest = ". It prints" if step["prints"] else ""
        return f"{step['lead']}{ask} run {step['code']} {_PASTE}{rest}"

    text = _BARE.sub(bare, _READ.sub(read, _RUN.sub(run, text)))
    return _ON_LOAD.sub(rf"(ask the user to run \1 {_PASTE})", text)


def _for_api(text: str) -> str:
    text = _GUARDED.sub(
        r"\1Unless the request itself asks for it, report this step instead of taking it: ", text
    )
    text = _WAIT.sub(
        r"\1Go on only if the request says how. Otherwise end here, and report the result and "
        r"the remaining steps.\n",
        text,
    )
    return _ON_LOAD.sub(r"(the output of \1, if you can run it)", text)


def _ask(verb: str) -> str:
    return f"{'Ask' if verb[0].isupper() else 'ask'} the user to"

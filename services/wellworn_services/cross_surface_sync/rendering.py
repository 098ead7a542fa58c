"""A skill's body, reworded for what an agent can do on a surface. Code itself is never changed."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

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
    "A path that starts with `<skill>/` is one of this skill's own files: get it by calling the "
    "MCP tool `read_skill_resource` with the rest of the path. A script must be saved before it "
    "can run."
)
_PASTE = "and paste the output"

_BLOCKS = MarkdownIt("commonmark", {"html": False}).disable("inline")
_SHELLS = frozenset(
    {"!", "bash", "sh", "shell", "zsh", "fish", "console", "shell-session", "shellsession"}
    | {"terminal", "powershell", "pwsh", "ps1", "cmd", "bat"}
)
_FOLDER = r"(?:\$\{CLAUDE_SKILL_DIR\}|\$CLAUDE_SKILL_DIR\b|(?<!\$)\{baseDir\})"
_SPAN = re.compile(r"(?<!`)(`++)(?:[^`]|(?!\1(?!`))`++)++\1(?!`)")
# While prose is reworded, each code span is a number between two private-use characters.
_CODE = "\ue000\\d+\ue001"
_MARKER = r"(?:[-*+]|\d{1,9}[.)])"
# Where an order can start. Elsewhere the verb describes or forbids: "CI will run", "never run".
_ORDER = (
    rf"(?P<lead>(?:\A[ \t>]*+(?:{_MARKER} ++(?:\[[ x]\] )?)?|[.:;,!?][*]*+\s++|[-—–→] )"
    r"[*]*+(?:(?:then|and|first|now|always|next|finally|also) )*)"
)
_MORE = rf"(?:,? (?:and|or|then|and then|in|for each) {_CODE}|, {_CODE}| \(or[^()]*+\))*+"
_RUN = re.compile(
    rf"{_ORDER}(?P<verb>run|re-?run|execute)(?P<what>:?[*]*+:?\s{_CODE}{_MORE})", re.IGNORECASE
)
_READ = re.compile(
    rf"{_ORDER}(?P<verb>read|open) (?P<what>(?:the )?(?:file )?(?P<code>{_CODE}))", re.IGNORECASE
)
_BARE = re.compile(
    rf"(?P<lead>\A[ \t]*+\d{{1,9}}[.)] ++(?:Only if [^:\n]*+: )?)(?P<what>{_CODE})(?P<rest>.?)"
)
_ON_LOAD = re.compile(rf"(?<!\S)!({_CODE})")
_GUARDED = re.compile(rf"\A([ \t]*+{_MARKER} ++)Only if (?:the user asks|asked): ")
_WAIT = re.compile(rf"\A([ \t]*+{_MARKER} ++)Show (?:the user )?the result and wait\b.*", re.DOTALL)
_FILE = re.compile(r"`[\w./~<>-]*(?:\.[A-Za-z]\w{0,7}|/[\w<>-]+|file)`")
_COMMAND = re.compile(r"`(?:[A-Z_]+=\S* )*[a-z./][\w./-]* +[^\s=(:{][^`]*`")


@dataclass(frozen=True, slots=True)
class _Block:
    text: str
    kind: str = "other"
    """`prose`, `shell` or `other`."""


def render(body: str, surface: Surface) -> str:
    if surface == "terminal":
        return body
    body, resources = re.subn(_FOLDER, "<skill>", body)
    reworded = "".join(_reworded(block, surface) for block in _blocks(body))
    notes = [_PREFACE[surface], *([_RESOURCES] if resources else [])]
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


def _reworded(block: _Block, surface: Surface) -> str:
    if block.kind == "shell":
        return _shell_block(block.text, surface)
    if block.kind == "prose":
        return _around_code(block.text, _for_web if surface == "web" else _for_api)
    return block.text


def _shell_block(text: str, surface: Surface) -> str:
    lead = re.split(r"[`~]", text, maxsplit=1)[0]
    fence, on_load = re.subn(r"\A([`~]++)\s*+!", r"\1bash", text.removeprefix(lead))
    if surface != "web" and not on_load:
        return text
    request = f"Ask the user to run this {_PASTE}:" if surface == "web" else "Run this first:"
    indent = re.sub(r"[^>\s]", " ", lead)
    return f"{lead}{request}\n{indent}{fence}"


def _around_code(text: str, reword: Callable[[str, Callable[[str], str]], str]) -> str:
    """Reword with the code spans out of reach. `reword` is also given the way to put them back."""
    if "\ue000" in text:
        return text
    spans: list[str] = []

    def hide(span: re.Match[str]) -> str:
        spans.append(span[0])
        return f"\ue000{len(spans) - 1}\ue001"

    def shown(hidden: str) -> str:
        return re.sub(_CODE, lambda code: spans[int(code[0][1:-1])], hidden)

    return shown(reword(_SPAN.sub(hide, text), shown))


def _for_web(text: str, shown: Callable[[str], str]) -> str:
    def read(order: re.Match[str]) -> str:
        path = shown(order["code"])
        if path.startswith("`<skill>/") or not _FILE.fullmatch(path):
            return order[0]
        return f"{order['lead']}{_ask(order['verb'])} paste {order['what']}"

    def bare(step: re.Match[str]) -> str:
        if not _COMMAND.fullmatch(shown(step["what"])):
            return step[0]
        ask = _ask("run" if step["lead"].endswith(": ") else "Run")
        rest = ": it " if step.string.startswith(" prints", step.end("what")) else step["rest"]
        return f"{step['lead']}{ask} run {step['what']} {_PASTE}{rest}"

    text = _RUN.sub(
        lambda m: f"{m['lead']}{_ask(m['verb'])} {m['verb'].lower()}{m['what']} {_PASTE}", text
    )
    text = _BARE.sub(bare, _READ.sub(read, text))
    return _ON_LOAD.sub(rf"(ask the user to run \1 {_PASTE})", text)


def _for_api(text: str, _: Callable[[str], str]) -> str:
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

"""Checks of a SKILL.md."""

import posixpath
import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from wellworn_core.linting import _fields
from wellworn_core.linting._findings import Finding, Findings, error, quoted, warning
from wellworn_core.linting._tools import check_tools, tools_of
from wellworn_core.linting.frontmatter import Document, read
from wellworn_core.skill_file import MAX_DESCRIPTION, MAX_LINES

_FIELDS = frozenset(
    {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
    # Claude Code's own.
    | {"disallowed-tools", "model", "version", "disable-model-invocation", "user-invocable"}
    | {"argument-hint", "arguments", "when_to_use", "context", "agent", "hooks", "effort"}
    | {"paths", "shell", "background"}
)
_CHOICES = {
    "disable-model-invocation": _fields.BOOLEAN,
    "user-invocable": _fields.BOOLEAN,
}
_RESERVED = ("anthropic", "claude")
# The limit of the Agent Skills format.
_MAX_COMPATIBILITY = 500
# The format advises under 5,000 tokens, and English takes about four characters a token.
_MAX_BODY_CHARACTERS = 20_000
# Room for "Helps with documents", and too little for both what and when.
_MIN_DESCRIPTION_BYTES = 30

_PERSON = re.compile(r"(?:I|I'm|I'll|You|We)\s")
_IN_FOLDER = re.compile(r"(?:\{baseDir\}|\$\{CLAUDE_SKILL_DIR\})/([^\s`'\"),;:|\]]++)")
_LINK = re.compile(r"\]\((?![a-zA-Z][\w+.-]*:|[#/~$])([^\s()#?]++)[^()\n]*+\)")
_CODE = re.compile(r"(?<!`)(`{3,}+|~{3,}+).*?(?:\1|\Z)|`[^`\n]*+`", re.DOTALL)
_LITERAL_PATH = re.compile(r"[\w./ -]+")
_RUNS_ON_LOAD = re.compile(r"(?<!\S)!`[^`\n]++`|```!")


def lint_skill(
    text: str, folder: str = "", exists: Callable[[str], bool] = lambda _: True
) -> Findings:
    """`folder` is the name of the skill's folder, and `exists` tells whether a path is in it."""
    return Findings.of(_check(read(text), folder, exists))


def _check(document: Document, folder: str, exists: Callable[[str], bool]) -> Iterator[Finding]:
    yield from _fields.check_syntax(document)
    yield from _fields.check_required(document, "agents choose a skill by name and description")
    yield from _check_name(document.text("name"), folder)
    yield from _check_description(document.text("description"))
    yield from _fields.check_known(
        document, _FIELDS, {"tools": "allowed-tools"}, "Move them under 'metadata'."
    )
    yield from _fields.check_choices(document, _CHOICES)
    yield from _fields.check_model(document)
    yield from _check_shapes(document)
    yield from _check_invocation(document)
    yield from check_tools(document, "allowed-tools")
    yield from check_tools(document, "disallowed-tools")
    yield from _fields.check_body(document)
    yield from _check_body(document)
    yield from _check_resources(document.body, exists)


def _check_name(name: str, folder: str) -> Iterator[Finding]:
    yield from _fields.check_name(name)
    for word in _RESERVED:
        if word in name.casefold():
            yield error(f"Invalid name {quoted(name)}: '{word}' is a reserved word. Leave it out.")
    if name and folder and name != folder:
        yield warning(
            f"The name {quoted(name)} differs from its folder, {quoted(folder)}. Claude Code "
            "loads it, but the Agent Skills format wants them equal. Rename one."
        )


def _check_description(description: str) -> Iterator[Finding]:
    if len(description) > MAX_DESCRIPTION:
        yield error(
            f"The description has {len(description)} characters, and the limit is "
            f"{MAX_DESCRIPTION}. Move detail to the body."
        )
    if 0 < len(description.encode(errors="replace")) < _MIN_DESCRIPTION_BYTES:
        yield warning("The description is too short to trigger. Say what it does and when.")
    if _PERSON.match(description):
        yield warning("The description is not in the third person. Start with what it does.")


def _check_shapes(document: Document) -> Iterator[Finding]:
    compatibility = document.fields.get("compatibility", "")
    if not isinstance(compatibility, str) or len(compatibility) > _MAX_COMPATIBILITY:
        yield error(
            f"The field 'compatibility' is not text of up to {_MAX_COMPATIBILITY} characters. "
            "Write it as one short sentence."
        )
    if not isinstance(document.fields.get("metadata") or {}, dict):
        yield warning("The field 'metadata' is not a mapping. Indent `key: value` lines below it.")


def _check_invocation(document: Document) -> Iterator[Finding]:
    by_user_only = document.text("disable-model-invocation").casefold() == "true"
    if by_user_only and document.text("user-invocable").casefold() == "false":
        yield error(
            "Nobody can invoke this skill: 'disable-model-invocation' is true and "
            "'user-invocable' is false. Remove one."
        )
    own_model = document.text("model") not in ("", "inherit")
    if own_model and not by_user_only and document.text("context") != "fork":
        yield warning(
            "The model applies only when a user types the skill's name. "
            "Add `context: fork` to have it apply always."
        )
    if any(
        tool == "Bash" and scope in ("", "(*)")
        for tool, scope in tools_of(document, "allowed-tools")
    ):
        yield warning(
            "'allowed-tools' does not restrict: it pre-approves every shell command here. "
            "Narrow it, as in Bash(git diff:*), or restrict with 'disallowed-tools'."
        )


def _check_body(document: Document) -> Iterator[Finding]:
    body = document.body
    lines = body.count("\n") + 1
    if lines > MAX_LINES or len(body) > _MAX_BODY_CHARACTERS:
        yield warning(
            f"The body has {lines:,} lines and {len(body):,} characters, all loaded on every use. "
            f"Keep it under {MAX_LINES} and {_MAX_BODY_CHARACTERS:,}: move detail to references/."
        )
    if "{baseDir}" in body:
        yield warning("Claude Code does not expand {baseDir}. Write ${CLAUDE_SKILL_DIR}.")
    approved = any(tool == "Bash" for tool, _ in tools_of(document, "allowed-tools"))
    if not approved and (command := _RUNS_ON_LOAD.search(body)):
        yield warning(
            f"{quoted(command[0])} runs when the skill loads, and aborts it unless approved. "
            "Name the command in 'allowed-tools', or remove the !."
        )


def _check_resources(body: str, exists: Callable[[str], bool]) -> Iterator[Finding]:
    rooted = [
        path if path.endswith("..") else path.rstrip(".") for path in _IN_FOLDER.findall(body)
    ]
    linked = [unquote(path) for path in _LINK.findall(_CODE.sub("", body))]
    missing = []
    for path in dict.fromkeys([*rooted, *linked]):
        normal = posixpath.normpath(path.replace("\\", "/").lstrip("/"))
        if normal.split("/")[0] == "..":
            yield (error if path in rooted else warning)(
                f"The path {quoted(path)} leads outside the skill's folder, and such traversal "
                "is never served. Copy the file into the folder."
            )
        elif _LITERAL_PATH.fullmatch(normal) and re.search(r"[./]", path) and not exists(normal):
            missing.append(quoted(path))
    if missing:
        yield warning(
            f"Not found in the skill's folder: {', '.join(missing)}. "
            "Add each file, or remove the reference."
        )

"""Shell text as simple commands and the operators between them. It knows no program."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from wellworn_core.commands.model import Word

_BASH = Language(tree_sitter_bash.language())
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": "&"}
_SEQUENCES = ("program", "list", "pipeline")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_BUILTINS = ("declaration_command", "unset_command", "test_command")
_BLOCKS = (
    *("for_statement", "c_style_for_statement", "while_statement", "do_group", "if_statement"),
    *("elif_clause", "else_clause", "case_statement", "case_item", "function_definition"),
    *("negated_command", "ERROR"),
)
_STATEMENTS = (
    *("command", "redirected_statement", "subshell", "compound_statement"),
    *("variable_assignment", "variable_assignments", *_SEQUENCES, *_BUILTINS, *_BLOCKS),
)
_QUOTING = re.compile(r"""['"\\]""")
_MAY_SUBSTITUTE = re.compile(rb"[$<>]\(|`")
_QUOTED_HEREDOC = re.compile(r"\$\(\s*cat\s*<<-?\s*['\"]?(\w+)['\"]?\n(.*)\n\s*\1\s*\)", re.DOTALL)
# The grammar loses the rest of the line when a redirection follows a heredoc's marker.
_MERGE_AFTER_HEREDOC = re.compile(r"(<<-?\s*['\"]?\w+['\"]?) +2>&1")


@dataclass(frozen=True, slots=True)
class Simple:
    words: tuple[Word, ...]
    """Assignments have the role `env`, and every other word `argument`."""
    substituted: tuple["Script", ...] = ()
    """What `$(...)` runs before it."""
    writes_file: bool = False
    fed: bool = False
    heredoc: str | None = None


@dataclass(frozen=True, slots=True)
class Block:
    script: "Script"
    own_folder: bool = False
    own_status: bool = False
    """A loop's or a branch's status says nothing of the commands in it."""


@dataclass(frozen=True, slots=True)
class Pipeline:
    after: str
    """The operator before it: `&&`, `||`, or `;` for the first of a chain."""
    stages: tuple[Simple | Block, ...]
    background: bool = False


Script = tuple[tuple[Pipeline, ...], ...]
"""Chains of pipelines, run one after another."""

_Token = Simple | Block | str


def parse(text: str) -> Script:
    text = _MERGE_AFTER_HEREDOC.sub(r"\1", text.replace("\r\n", "\n"))
    tree = Parser(_BASH).parse(text.encode(errors="replace"))
    return _script(tree.root_node)


def _script(node: Node) -> Script:
    """The grammar nests redirections and heredocs against the shell's precedence, so the tree is
    flattened and the precedence applied here."""
    chains: list[list[Pipeline]] = []
    operator = ";"
    for token in _inside(node):
        if isinstance(token, str):
            if token == "&" and chains:
                chains[-1][-1] = replace(chains[-1][-1], background=True)
            operator = token
            continue
        if operator == "|" and chains:
            chains[-1][-1] = replace(chains[-1][-1], stages=(*chains[-1][-1].stages, token))
        elif operator in ("&&", "||") and chains:
            chains[-1].append(Pipeline(operator, (token,)))
        else:
            chains.append([Pipeline(";", (token,))])
        operator = ";"
    return tuple(tuple(chain) for chain in chains)


def _inside(node: Node) -> Iterator[_Token]:
    for child in node.children:
        yield from _tokens(child)


def _tokens(node: Node) -> Iterator[_Token]:
    kind = node.type
    if kind in _OPERATORS:
        yield _OPERATORS[kind]
    elif kind in _SEQUENCES:
        yield from _inside(node)
    elif kind == "redirected_statement":
        yield from _redirected(node)
    elif kind in ("subshell", "compound_statement"):
        yield Block(_script(node), own_folder=kind == "subshell")
    elif kind in _BLOCKS:
        yield Block(_script(node), own_status=True)
    elif kind in _STATEMENTS:
        yield _simple(node)
    else:
        for script in _substitutions(node):
            yield Block(script, own_folder=True, own_status=True)


def _redirected(node: Node) -> Iterator[_Token]:
    body = node.child_by_field_name("body")
    tokens = list(_tokens(body)) if body else [Simple(())]
    redirects = [child for child in node.named_children if child.type.endswith("_redirect")]
    for redirect in redirects:
        if tokens and isinstance(tokens[-1], Simple):
            tokens[-1] = _with_redirect(tokens[-1], redirect)
    yield from tokens
    for redirect in redirects:
        if redirect.type == "heredoc_redirect":
            yield from _inside(redirect)


def _with_redirect(simple: Simple, node: Node) -> Simple:
    if node.type == "file_redirect":
        target, *rest = node.children_by_field_name("destination") or [node]
        operator = next((child.type for child in node.children if not child.is_named), "")
        to_file = operator in (">", ">>", "&>", ">|") and not _text(target).startswith("/dev/")
        return replace(
            simple,
            words=(*simple.words, *map(_word, rest)),
            substituted=(*simple.substituted, *_substitutions(node)),
            writes_file=simple.writes_file or (to_file and not _text(node).startswith("2")),
            fed=simple.fed or (operator == "<" and _text(target) != "/dev/null"),
        )
    for inner in node.children_by_field_name("redirect"):
        simple = _with_redirect(simple, inner)
    body = next((_text(child) for child in node.children if child.type == "heredoc_body"), None)
    more = map(_word, node.children_by_field_name("argument"))
    return replace(simple, words=(*simple.words, *more), fed=True, heredoc=body)


def _simple(node: Node) -> Simple:
    substituted = tuple(_substitutions(node))
    if node.type == "variable_assignment":
        return Simple((_word(node),), substituted)
    if node.type in _BUILTINS:
        name, *rest = node.children
        return Simple((_word(name), *(_word(part) for part in rest if part.is_named)), substituted)
    parts = node.named_children
    words = _words(part for part in parts if not part.type.endswith(("_redirect", "comment")))
    simple = Simple(words, substituted)
    for part in parts:
        if part.type.endswith("_redirect"):
            simple = _with_redirect(simple, part)
    return simple


def _substitutions(node: Node) -> Iterator[Script]:
    if node.type in _SUBSTITUTIONS:
        yield _script(node)
    elif _MAY_SUBSTITUTE.search(node.text or b""):
        for child in node.named_children:
            yield from _substitutions(child)


def _words(nodes: Iterable[Node]) -> tuple[Word, ...]:
    """The grammar breaks some words at a variable, and makes up empty ones in broken text."""
    words: list[Word] = []
    end = -1
    for node in nodes:
        word = _word(node)
        if words and node.start_byte == end:
            last = words.pop()
            word = Word(last.value + word.value, last.source + word.source, last.role)
        if word.source:
            words.append(word)
        end = node.end_byte
    return tuple(words)


def _word(node: Node) -> Word:
    source = _text(node)
    value = _unquoted(node) if _QUOTING.search(source) else source
    return Word(value, source, "env" if node.type == "variable_assignment" else "argument")


def _unquoted(node: Node) -> str:
    text = _text(node)
    match node.type:
        case "raw_string":
            return text[1:-1]
        case "ansi_c_string":
            return text[2:-1]
        case "string":
            if heredoc := _QUOTED_HEREDOC.fullmatch(text[1:-1]):
                return heredoc[2]
            return re.sub(r'\\([$`"\\])', r"\1", text[1:-1])
        case "concatenation" | "command_name" | "variable_assignment":
            return "".join(map(_unquoted, node.children))
        case "word" if "\\" in text:
            return re.sub(r"\\(.)", r"\1", text)
    return text


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")

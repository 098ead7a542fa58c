"""What the project's own instructions and skills say about a given command."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from wellworn_core.guidance import Guidance
from wellworn_core.wording import words_of
from wellworn_services.refiner.drafting.statements import Stance, Statement, statements_in

_FILLERS = frozenset(("run", "exec", "sudo", "&&", "..."))
_VARIABLE = re.compile(r"<[^>]*>|\{+[^}]*\}+|\$\{?\w+\}?|(?<=/)(?::\w+|\d+|[A-Z_]{2,}\b)")
_PLAIN_START = re.compile(
    r"\W*(?:(?:ever|you|to|use|using|run|running|call|calling|invoke|execute|plain|raw|bare|the|a)\b\W*)*",
    re.IGNORECASE,
)
_PLAIN_END = re.compile(
    r"[,;:()!]|\.(?:\s|$)| -+ "
    r"|\b(?:or|nor|and|directly|here|yourself|anymore|commands?|in|for|at|by|manually)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Document:
    guidance: Guidance

    @cached_property
    def statements(self) -> list[Statement]:
        return statements_in(self.guidance.text)

    def prescribes(self, names: str) -> bool:
        """Whether it tells the agent to run the command with these leading words."""
        wanted = _tokens(names)
        return any(_holds(said, wanted) for said in self._prescribed)

    @cached_property
    def _prescribed(self) -> list[list[str]]:
        return [_tokens(each.text) for each in self.statements if each.stance != "never"]


class Instructions:
    def __init__(self, guidance: Sequence[Guidance]) -> None:
        self.documents = [Document(each) for each in sorted(guidance, key=lambda g: g.path)]
        # What one skill forbids during its own procedure is no rule for the others.
        self._phrases = [
            (statement.stance, phrase, document.guidance.path)
            for document in self.documents
            if document.guidance.kind == "instructions"
            for statement in document.statements
            for phrase in _phrases(statement)
        ]

    def objection(self, command: str, stance: Stance = "never") -> str | None:
        """The file that forbids this command, or that wants the user asked first.

        The more specific wins: "never `go test`, use `go test -race`" allows the second.
        """
        tokens = _tokens(command)
        matching = [each for each in self._phrases if _describes(each[1], tokens)]
        allowed = max(
            (len(p) for said, p, _ in matching if said == "do" and p[0] == tokens[0]), default=0
        )
        against = (
            path
            for said, phrase, path in matching
            if said == stance and (len(phrase) >= allowed or not self._refined(phrase, tokens))
        )
        return next(against, None)

    def _refined(self, phrase: list[str], tokens: list[str]) -> bool:
        """Whether the same file goes on to recommend a fuller form of what it objects to."""
        if phrase[0].startswith("-") or (len(phrase) == 1 and phrase[0] == tokens[0]):
            return False
        return any(
            said == "do" and _describes(other, tokens) and set(phrase) < set(other)
            for said, other, _ in self._phrases
        )


def _tokens(text: str) -> list[str]:
    words = (word.strip("`'\"*,;:()").rstrip(".") for word in _VARIABLE.sub("<>", text).split())
    words = (word.casefold().removeprefix("./").removeprefix("/") for word in words)
    return [word for word in words if word and word not in _FILLERS and word != "<>"]


def _phrases(statement: Statement) -> Iterator[list[str]]:
    """The commands that a statement is about: those in backticks, or else its first words."""
    spans = re.findall(r"`+([^`]+)`+", statement.text)
    if not spans and statement.stance != "do":
        parts = re.split(r",|\b(?:or|nor)\b", statement.text)
        spans = [_PLAIN_END.split(_PLAIN_START.sub("", part, count=1))[0] for part in parts]
    for span in spans:
        for command in re.split(r"&&|;", span):
            if tokens := _tokens(command):
                yield tokens


def _same(said: str, ours: str) -> bool:
    if "<>" not in said + ours:
        return said == ours or (said.startswith("-") and ours.startswith(f"{said}="))
    if "/" in said and "/" in ours:
        return _fixed_segments(said)[-2:] == _fixed_segments(ours)[-2:]
    return said.partition("<>")[0] == ours.partition("<>")[0]


def _fixed_segments(url: str) -> list[str]:
    return [segment for segment in url.split("/") if segment != "<>"]


def _holds(said: list[str], wanted: list[str]) -> bool:
    """Whether the wanted words come in a row, but for flags between them."""
    plain = [word for word in said if not word.startswith("-") or word in wanted]
    return bool(wanted) and any(
        all(map(_same, plain[start : start + len(wanted)], wanted))
        for start in range(len(plain) - len(wanted) + 1)
    )


def _describes(phrase: list[str], tokens: list[str]) -> bool:
    """Whether a command has every word of a phrase: `git push --force`, `npm`, "force-push"."""
    if all(any(_same(word, token) for token in tokens) for word in phrase):
        return True
    words = words_of(" ".join(phrase))
    is_prose = len(words) > 1 and all(re.fullmatch(r"[a-z][a-z-]*", word) for word in phrase)
    return is_prose and set(words) <= {token.strip("-") for token in tokens}

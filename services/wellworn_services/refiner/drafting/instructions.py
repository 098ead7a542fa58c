"""What the project's own instructions and skills say about a given command."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from wellworn_core.guidance import Guidance
from wellworn_core.wording import words_of
from wellworn_services.refiner.drafting.statements import CODE, Stance, Statement, statements_in

_FILLERS = frozenset(("run", "exec", "sudo", "&&", "..."))
_VARIABLE = re.compile(r"<[^>]*>|\{+[^}]*\}+|\$\{?\w+\}?|(?<=/)(?::\w+|\d+|[A-Z_]{2,}\b)")
_TO_RUN = r"us(?:e|ing)|run(?:ning)?|call(?:ing)?|invok(?:e|ing)|execut(?:e|ing)|pass(?:ing)?"
_RUNS = re.compile(rf"\b(?:{_TO_RUN})\b", re.IGNORECASE)
_OPENING = re.compile(
    rf"[^\w`./-]*(?:(?:{_TO_RUN}|ever|you|to|plain|raw|bare|the|a)\b[^\w`./-]*)*", re.IGNORECASE
)
_RUNNER = re.compile(r"(\S+ (?:run|exec)) (.+)")
_CLOSING = re.compile(r"[;:.)!](?:\s|$)|\(| -+ |\b(?:yourself|anything)\b", re.IGNORECASE)
_PROGRAM = re.compile(r"mcp__\S+|(?:\S+/)?\.?bin/[\w.-]+")
_QUALIFIER = re.compile(
    r" (?:against|and|anymore|are|as|at|by|commands?|directly|for|from|has|here|if|in|is|locally"
    r"|manually|must|on|should|to|when|with)\b",
    re.IGNORECASE,
)
_ONLY_REFERS = re.compile(r"\b(?:that|which|by|from|of|in|for|if|when|while|after) $")


@dataclass(frozen=True, slots=True)
class _Phrase:
    stance: Stance
    words: list[str]
    from_start: bool
    """It counts only as the start of a command: in "never commit `build`" it may be a folder."""

    def describes(self, tokens: list[str]) -> bool:
        """Whether a command has all its words: `git push --force`, `npm`, "force-push"."""
        if self.from_start and self.words[0] != tokens[0]:
            return False
        if all(_is_among(word, tokens) for word in self.words):
            return True
        parts = words_of(" ".join(self.words))
        is_prose = all(re.fullmatch(r"[a-z][a-z-]*", word) for word in self.words)
        return is_prose and len(parts) > 1 and set(parts) <= {t.strip("-") for t in tokens}


@dataclass(frozen=True)
class Document:
    guidance: Guidance

    @cached_property
    def phrases(self) -> list[_Phrase]:
        return [phrase for statement in self._statements for phrase in _phrases(statement)]

    def prescribes(self, name: str) -> bool:
        """Whether it tells the agent to run the command that starts with these words."""
        # "Prefix everything with `uv run`" is said once.
        runner = _RUNNER.match(name)
        if runner and f"`{runner[1]}`" in self.guidance.text and self.prescribes(runner[2]):
            return True
        wanted = _tokens(name)
        # Reading a file is slow, and most of a user's skills never mention the command.
        if not wanted or not all(word in self._words for word in wanted if word.isalpha()):
            return False
        several_tasks = len(wanted) == 2 and any(
            each.stance != "never" and each.words[0] == wanted[0] and wanted[1] in each.words
            for each in self.phrases
        )
        return several_tasks or any(_holds(said, wanted) for said in self._prescribed)

    @cached_property
    def _words(self) -> set[str]:
        return set(words_of(self.guidance.text))

    @cached_property
    def _statements(self) -> list[Statement]:
        return statements_in(self.guidance.text)

    @cached_property
    def _prescribed(self) -> list[list[str]]:
        return [_tokens(each.text) for each in self._statements if each.stance != "never"]


class Instructions:
    def __init__(self, guidance: Sequence[Guidance]) -> None:
        self.documents = [Document(each) for each in sorted(guidance, key=lambda g: g.path)]

    def objection(self, command: str, stance: Stance = "never") -> str | None:
        """The file that forbids this command, or that wants the user asked first.

        What one skill forbids during its own procedure is no rule for the others.
        """
        tokens = sorted(_tokens(command), key=lambda word: bool(re.match(r"\w+=", word))) or [""]
        for document in (each for each in self.documents if each.guidance.kind == "instructions"):
            matching = [phrase for phrase in document.phrases if phrase.describes(tokens)]
            if any(p.stance == stance and not _is_refined(p, matching, tokens) for p in matching):
                return document.guidance.path
        return None


def _is_refined(phrase: _Phrase, others: Sequence[_Phrase], tokens: list[str]) -> bool:
    """Whether the file recommends a fuller form: "never plain `go test`, use `go test -race`"."""
    if phrase.words[0].startswith("-") or phrase.words == tokens[:1]:
        return False
    return any(each.stance == "do" and set(phrase.words) < set(each.words) for each in others)


def _tokens(text: str) -> list[str]:
    words = (w.lstrip("`'\"*(").rstrip("`'\"*,;:).") for w in _VARIABLE.sub("<>", text).split())
    words = (word.casefold().removeprefix("./").removeprefix("/") for word in words)
    return [word for word in words if word and word not in _FILLERS and word != "<>"]


def _phrases(statement: Statement) -> Iterator[_Phrase]:
    """The commands that a statement is about: those in backticks, or else its first words."""
    text = statement.text
    if "`" in text:
        lead = text[: text.index("`")]
        is_run = bool(_RUNS.search(lead) or _OPENING.fullmatch(lead))
        for code in CODE.finditer(text):
            if statement.stance == "do" or not _ONLY_REFERS.search(text[: code.start()]):
                for words in filter(None, map(_tokens, re.split(r"&&|;", code[1]))):
                    yield _Phrase(statement.stance, words, not (is_run or words[0][0] == "-"))
    elif statement.stance != "do":
        parts = re.split(r",|\b(?:or|nor)\b|(?<=[a-z])/(?=[a-z]+(?:[ .]*$| ))", text)
        items = [_CLOSING.split(_OPENING.sub("", part, count=1))[0] for part in parts]
        # Neither "never commit to main" nor "never add or remove fields" bans a git command.
        from_start = len(items[-1].split()) > 1 and not _RUNS.search(text)
        for item in items:
            if words := _tokens(_QUALIFIER.split(item)[0]):
                yield _Phrase(statement.stance, words, from_start and len(words) == 1)


def _is_among(said: str, tokens: Sequence[str]) -> bool:
    """People name a program loosely: without its folder, its wrapper's `w` or its MCP server."""
    names = {re.split(r"/|__", token)[-1] for token in tokens if _PROGRAM.fullmatch(token)}
    return (
        any(_same(said, token) for token in tokens)
        or said in names
        or f"{said}w" == tokens[0]
        or said == "-".join(tokens[:2])
        or (said.startswith("mcp__") and f"{tokens[0]}__".startswith(f"{said.rstrip('_')}__"))
    )


def _same(said: str, ours: str) -> bool:
    if "<>" not in said + ours:
        is_flag_of = said.startswith("-") and ours.startswith(f"{said}=")
        return said == ours or is_flag_of or ("." in said and ours.endswith(f"/{said}"))
    if "/" in said and "/" in ours:
        return _fixed_segments(said)[-2:] == _fixed_segments(ours)[-2:]
    return said.partition("<>")[0] == ours.partition("<>")[0]


def _fixed_segments(url: str) -> list[str]:
    return [segment for segment in url.split("/") if segment != "<>"]


def _holds(said: list[str], wanted: list[str]) -> bool:
    """Whether the wanted words come in a row, but for flags between them."""
    plain = [word for word in said if not word.startswith("-") or word in wanted]
    return any(
        all(map(_same, plain[start : start + len(wanted)], wanted))
        for start in range(len(plain) - len(wanted) + 1)
    )

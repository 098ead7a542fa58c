"""What an agent ran after a person spoke, and which of their words went into it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import snowballstemmer

from wellworn_core.activity import Step
from wellworn_core.commands import Command, Programs, Word, commands_of
from wellworn_core.commands.traits import form_of, has_word, traits, traits_by_word
from wellworn_services.pattern_miner.timelines import Event

LEAST_SESSIONS = 2
"""What a person had to say twice."""

# A longer prompt is a plan or a pasted log, and shares words with any command by chance.
_MOST_WORDS = 60
_LONGEST_QUOTE = 120
_MOST_QUOTES = 3

_URL = re.compile(r"\w+://\S+")
_PARTS = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|[^\W\d_a-zA-Z]{2,}")
_TOO_COMMON = re.compile(
    r"all|also|and|any|are|but|can|do|false|for|from|has|have|in|into|is|it|its|new|no|not|now|of"
    r"|off|on|one|only|out|set|that|the|then|this|to|too|true|use|was|when|with|without|yes|you",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Reply:
    """A command's first run after a prompt, with how the agent had run it before."""

    event: Event
    said: str
    before: Command
    after: Command
    in_session: bool
    """`before` is from this session, and not from another."""
    later: tuple[Command, ...]
    """Its other runs in the rest of the session."""


def replies(sessions: Sequence[Sequence[Event]], programs: Programs) -> Iterator[Reply]:
    ran = [(heard_at(events), _runs(events, programs)) for events in sessions]
    # People may say it from the start, so the last run counts until there is an earlier one.
    habits = {key: runs[0][1] for _, by_key in ran for key, runs in by_key.items()}
    for heard, by_key in ran:
        for key, runs in by_key.items():
            for at, (event, command) in enumerate(runs):
                spoken_at, said = heard[event.place]
                before = runs[at - 1][1] if at else habits[key]
                is_first = at == 0 or runs[at - 1][0].place < spoken_at
                if said and is_first and command.status != "refused":
                    later = tuple(run for _, run in runs[at + 1 :])
                    reply = Reply(event, said, before, command, at > 0, later)
                    yield reply
                    if at == 0 and any(asked_for(reply, programs)):
                        continue
                if at == 0:
                    # How the agent runs it when left to itself.
                    habits[key] = command


def asked_for(reply: Reply, programs: Programs) -> Iterator[tuple[str, Word]]:
    """The traits that a command gained from what was said, each with its word."""
    before, after = reply.before, reply.after
    gained = traits(after) - traits(before)
    if not gained or gained & programs.overrides or after.effect != before.effect:
        return
    # An argument that takes another's place is what the command works on this time.
    adds_arguments = len(after.arguments) > len(before.arguments)
    for word, own in traits_by_word(after):
        is_operand = word.role == "argument" and (not adds_arguments or form_of(word.value))
        if word.role == "name" or is_operand or re.search(r"\s", word.value):
            continue
        trait = own[-1] if word.role == "flag" and own[-1] in gained else own[0]
        if trait in gained and mentions(reply, word):
            yield trait, word


def mentions(reply: Reply, word: Word) -> bool:
    """Whether the person said this word: as it is typed, or in their own form of it."""
    text = word.flag or word.value
    if has_word(reply.said, text):
        return not _TOO_COMMON.fullmatch(text)
    # People say "amd64" for `linux/amd64`.
    last = text.rpartition("/")[2]
    if word.role == "value" and has_word(reply.said, last) and not _TOO_COMMON.fullmatch(last):
        return not last.isdigit()
    is_setting = word.role in ("flag", "env")
    # `-Pfast` holds its value.
    parts = _words(re.sub(r"^-[A-Z](?=[a-z])", "", word.value) if is_setting else text)
    said = _said_of(parts, reply.said) - _said_of(parts, reply.after.key)
    return bool(said) and (is_setting or said == parts)


def repeats(reply: Reply, told: Sequence[Reply], word: Word) -> bool:
    """Whether it has as much of the word as all tellings: `SQLX_OFFLINE` is more than "sqlx"."""
    if not mentions(reply, word):
        return False
    always = frozenset.intersection(*(_said_of(_words(word.value), each.said) for each in told))
    return _said_of(always, reply.said) == always


def quotes(said: Iterable[str]) -> tuple[str, ...]:
    shortened = dict.fromkeys(" ".join(text.split())[:_LONGEST_QUOTE] for text in said)
    return tuple(shortened)[-_MOST_QUOTES:]


def _said_of(words: frozenset[str], text: str) -> frozenset[str]:
    """Those that the text has in some form. Stemming is slow, and keeps how a word begins."""
    return frozenset(
        word
        for word in words
        if word in _compounds(text)
        or any(own[:2] == word[:2] and _stem(own) == _stem(word) for own in _words(text))
    )


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(_in_order(text))


@lru_cache(maxsize=4096)
def _compounds(text: str) -> frozenset[str]:
    """`keepdb` for "keep the db"."""
    return frozenset(map("".join, pairwise(_in_order(text))))


def _in_order(text: str) -> list[str]:
    return [part.lower() for part in _PARTS.findall(text) if not _TOO_COMMON.fullmatch(part)]


@lru_cache(maxsize=16_384)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))


def _runs(events: Sequence[Event], programs: Programs) -> dict[str, list[tuple[Event, Command]]]:
    """The runs of each command, without those of subagents, who do not hear the person."""
    runs: dict[str, list[tuple[Event, Command]]] = {}
    for event in events:
        if isinstance(event.what, Step) and event.what.subagent is None:
            for command in commands_of(event.what, programs):
                if command.effect != "look" and not command.edits:
                    runs.setdefault(command.key, []).append((event, command))
    return runs


def heard_at(events: Sequence[Event]) -> dict[int, tuple[int, str]]:
    """For each step: where a person last spoke, and what they said."""
    heard = {}
    spoken_at, said, steps = 0, "", 0
    for event in events:
        what = event.what
        if isinstance(what, Step):
            steps += what.subagent is None
            heard[event.place] = spoken_at, said
        elif what.text:
            text = _URL.sub("", what.text) if len(what.text.split()) <= _MOST_WORDS else ""
            # Two prompts in a row are heard together.
            spoken_at, said, steps = event.place, text if steps else f"{said} {text}".strip(), 0
    return heard

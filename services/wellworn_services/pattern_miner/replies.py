"""What an agent ran just after a person spoke, and which of their words went into it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import snowballstemmer

from wellworn_core.activity import Step
from wellworn_core.commands import Command, Programs, Word, commands_of
from wellworn_core.commands.traits import form_of, traits, traits_by_word
from wellworn_services.pattern_miner.timelines import Event

# A longer prompt is a plan or a pasted log, and shares words with any command by chance.
_MOST_WORDS = 60
# An agent acts on a correction at once, after a look around at most.
_ACTS_WITHIN = 8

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
    """`before` is from this session, and not from an earlier one."""
    later: tuple[Command, ...]
    """Its other runs in the rest of the session."""


def replies(sessions: Sequence[Sequence[Event]], programs: Programs) -> Iterator[Reply]:
    habits: dict[str, Command] = {}
    for events in sessions:
        heard = _heard(events)
        for key, runs in _runs(events, programs).items():
            for at, (event, command) in enumerate(runs):
                spoken_at, said = heard.get(event.place, (0, ""))
                before = runs[at - 1][1] if at else habits.get(key)
                is_first = at == 0 or runs[at - 1][0].place < spoken_at
                if said and before and is_first and command.status != "refused":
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
    if len(text) > 1 and re.search(rf"(?<![\w-]){re.escape(text)}(?![\w-])", reply.said):
        return not _TOO_COMMON.fullmatch(text)
    said = _stems(reply.said) - _stems(reply.after.key)
    if word.role in ("flag", "env"):
        # `-Pfast` holds its value.
        return bool(_stems(re.sub(r"^-[A-Z](?=[a-z])", "", word.value)) & said)
    return bool(_stems(text)) and _stems(text) <= said


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    words = {part.lower() for part in _PARTS.findall(text) if not _TOO_COMMON.fullmatch(part)}
    return frozenset(map(_stem, words))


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


def _heard(events: Sequence[Event]) -> dict[int, tuple[int, str]]:
    """For each step that comes soon after a person spoke: where they did, and what they said."""
    heard = {}
    spoken_at, said, steps = 0, "", 0
    for event in events:
        what = event.what
        if isinstance(what, Step):
            steps += what.subagent is None
            if steps <= _ACTS_WITHIN:
                heard[event.place] = spoken_at, said
        elif what.text:
            text = _URL.sub("", what.text) if len(what.text.split()) <= _MOST_WORDS else ""
            # Two prompts in a row are heard together.
            spoken_at, said, steps = event.place, text if steps else f"{said} {text}".strip(), 0
    return heard

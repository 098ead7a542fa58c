"""Corrections: a word of a prompt turns up in a command that the agent had run without it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import snowballstemmer

from wellworn_core.activity import Step
from wellworn_core.commands import Command, Programs, Word, commands_of
from wellworn_core.commands.traits import form_of, traits, traits_by_word
from wellworn_core.commands.wording import general_form, is_personal
from wellworn_core.invocation import Invocation
from wellworn_core.lessons import Correction
from wellworn_core.values import derived_id
from wellworn_services.pattern_miner.refusals import ask_first
from wellworn_services.pattern_miner.timelines import Event, accounts_in, timelines

# What a person had to say twice.
_LEAST_SESSIONS = 2
# A longer prompt is a plan or a pasted log, and shares words with any command by chance.
_MOST_WORDS = 60
# An agent acts on a correction at once, after a look around at most.
_ACTS_WITHIN = 8
# A rule is followed again later in most sessions, while a detail of one request is not.
_LEAST_KEPT = 0.5
_LONGEST_QUOTE = 120

_PARTS = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|[^\W\d_a-zA-Z]{2,}")
_TOO_COMMON = re.compile(
    r"all|also|and|any|are|but|can|do|false|for|from|has|have|in|into|is|it|its|new|no|not|now|of"
    r"|off|on|one|only|out|set|that|the|then|this|to|too|true|use|was|when|with|without|yes|you",
    re.IGNORECASE,
)
_URL = re.compile(r"\w+://\S+")


@dataclass(frozen=True, slots=True)
class _Telling:
    """One time that a person's word became part of a command."""

    event: Event
    said: str
    before: Command
    after: Command
    in_session: bool
    """The agent had run it the other way in this very session."""
    kept: bool | None
    """Whether the change was made again in the session, if the command was run again."""


def find_corrections(
    invocations: Sequence[Invocation], programs: Programs
) -> tuple[Correction, ...]:
    """One project's corrections and commands to ask about, the best attested first."""
    sessions, accounts = timelines(invocations), accounts_in(invocations)
    tellings: dict[tuple[str, str], dict[str, _Telling]] = defaultdict(dict)
    habits: dict[str, Command] = {}
    for events in sessions:
        for trait, telling in _tellings(events, habits, programs):
            tellings[telling.after.key, trait].setdefault(telling.event.session, telling)
    found = {correction.id: correction for correction in ask_first(sessions, accounts, programs)}
    in_slot: Counter[tuple[str, str | None]] = Counter()
    for (key, trait), told in tellings.items():
        in_slot[key, _slot(trait)] += len(told)
    for (key, trait), told in sorted(tellings.items()):
        rivals = 0 if _slot(trait) is None else in_slot[key, _slot(trait)] - len(told)
        is_rule = _is_rule(trait, list(told.values()), rivals)
        if is_rule and not is_personal(f"{key} {trait}", accounts):
            correction = _described(trait, list(told.values()), accounts, programs)
            found.setdefault(correction.id, correction)
    return tuple(sorted(found.values(), key=lambda c: (-c.sessions, c.id)))


def _tellings(
    events: Sequence[Event], habits: dict[str, Command], programs: Programs
) -> Iterator[tuple[str, _Telling]]:
    """`habits` holds how each command was first run in the latest session that ran it."""
    runs = [(event, command) for event in events for command in _commands(event, programs)]
    heard = _heard(events)
    previous: dict[str, tuple[Event, Command]] = {}
    first: dict[str, Command] = {}
    for at, (event, command) in enumerate(runs):
        last_event, before = previous.get(command.key, (None, habits.get(command.key)))
        previous[command.key] = event, command
        spoken_at, said = heard.get(event.place, (0, ""))
        is_reply = last_event is None or last_event.place < spoken_at or _was_refused(last_event)
        asked = list(_asked_for(said, before, command, programs)) if before and is_reply else []
        if not asked:
            first.setdefault(command.key, command)
        if before is None or command.status == "refused":
            continue
        for trait in asked:
            later = [trait in traits(c) for _, c in runs[at + 1 :] if c.key == command.key]
            kept = any(later) if later else None
            yield trait, _Telling(event, said, before, command, last_event is not None, kept)
    habits.update(first)


def _was_refused(event: Event) -> bool:
    return isinstance(event.what, Step) and event.what.status == "refused"


def _commands(event: Event, programs: Programs) -> Iterator[Command]:
    """A subagent does not hear the person."""
    if isinstance(event.what, Step) and event.what.subagent is None:
        yield from (
            c for c in commands_of(event.what, programs) if c.effect != "look" and not c.edits
        )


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


def _asked_for(said: str, before: Command, after: Command, programs: Programs) -> Iterator[str]:
    """The traits that a command gained from what was said."""
    gained = traits(after) - traits(before)
    if not said or gained & programs.overrides or after.effect != before.effect:
        return
    stems = _stems(said) - _stems(before.key)
    # An argument that takes another's place is what the command works on this time.
    adds_arguments = len(after.arguments) > len(before.arguments)
    for word, own in traits_by_word(after):
        is_operand = word.role == "argument" and (not adds_arguments or form_of(word.value))
        if word.role == "name" or is_operand or re.search(r"\s", word.value):
            continue
        trait = own[-1] if word.role == "flag" and own[-1] in gained else own[0]
        if trait in gained and _is_said(word, trait, said, stems):
            yield trait


def _is_said(word: Word, trait: str, said: str, stems: frozenset[str]) -> bool:
    text = trait if word.role == "flag" else word.value
    if len(text) > 1 and re.search(rf"(?<![\w-]){re.escape(text)}(?![\w-])", said):
        return not _TOO_COMMON.fullmatch(text)
    if word.role in ("flag", "env"):
        return bool(_stems(word.value) & stems)
    parts = _stems(text)
    return bool(parts) and parts <= stems


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    words = {part.lower() for part in _PARTS.findall(text) if not _TOO_COMMON.fullmatch(part)}
    return frozenset(snowballstemmer.stemmer("english").stemWords(words))


def _is_rule(trait: str, told: Sequence[_Telling], rivals: int) -> bool:
    """Whether it is a standing wish, and not a detail that each request gives anew.

    `rivals` counts the times that people put another value in the same place.
    """
    if len(told) < _LEAST_SESSIONS or len(told) <= rivals:
        return False
    kept = [telling.kept for telling in told if telling.kept is not None]
    if sum(kept) < _LEAST_KEPT * len(kept):
        return False
    name = _slot(trait)
    earlier = {frozenset(t for t in traits(each.before) if _slot(t) == name) for each in told}
    if name and len(earlier - {frozenset()}) > 1:
        return False
    values = [{t for t in traits(each.after) if t.startswith(f"{trait}=")} for each in told]
    has_varying_value = any(values) and not set.intersection(*values)
    return not has_varying_value or all(telling.in_session for telling in told)


def _slot(trait: str) -> str | None:
    """Where a value goes: `--env=` or `CI=`, and nothing for an argument. A flag is no value."""
    name, equals, _ = trait.partition("=")
    return name + equals if equals else None if trait.startswith("-") else ""


def _described(
    trait: str, told: Sequence[_Telling], accounts: Collection[str], programs: Programs
) -> Correction:
    key = told[0].after.key
    change = _change(trait, told, accounts)
    return Correction(
        id=derived_id("correction", key, change),
        key=key,
        command=general_form([telling.before for telling in told], accounts, programs),
        change=change,
        trait=trait,
        sessions=len(told),
        said=tuple(dict.fromkeys(" ".join(t.said.split())[:_LONGEST_QUOTE] for t in told))[-3:],
        last_seen=max((telling.event.at for telling in told if telling.event.at), default=None),
    )


def _change(trait: str, told: Sequence[_Telling], accounts: Collection[str]) -> str:
    """The word with its flag or its value, so that it can be typed as it stands."""
    always = frozenset.intersection(*(traits(t.after) - traits(t.before) for t in told))
    always = frozenset(own for own in always if not is_personal(own, accounts))
    words = list(traits_by_word(told[-1].after))
    at = next(at for at, (_, own) in enumerate(words) if trait in own)
    word, own = words[at]
    if word.role == "flag" and own[0] not in always:
        return f"{word.flag}=<value>"
    if word.role == "flag" and word.value == word.flag and at + 1 < len(words):
        following, own = words[at + 1]
        if following.role in ("value", "argument") and own[0] in always:
            return f"{word.source} {following.source}"
        return f"{word.source} <value>" if following.role == "value" else word.source
    flag = words[at - 1][0]
    if word.role == "value" or (word.role == "argument" and flag.flag in always):
        return f"{flag.source} {word.source}"
    return word.source

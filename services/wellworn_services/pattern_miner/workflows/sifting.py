"""Which commands count as steps, and which uses of one command count as different steps."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from wellworn_core.workflow import is_file_chore
from wellworn_services.pattern_miner.workflows.threads import MIN_SESSIONS, Event, Thread

MAX_USES = 4
"""A command that is run with more arguments than this is one step, going through a list."""

_Form = tuple[str, str]
"""A token and its arguments."""


def sifted(threads: Sequence[Thread]) -> list[Thread]:
    return _with_fixed_arguments(_without_idling(threads))


def _form(event: Event) -> _Form:
    words = event.command.words if event.command else ()
    return event.token, " ".join(w.value for w in words if w.role in ("argument", "value"))


def _is_read(event: Event) -> bool:
    """An everyday read. One of an API is left alone, since its address says what it is for."""
    command = event.command
    return bool(command and command.stock and command.effect == "read" and "/" not in command.key)


def _is_file_chore(event: Event) -> bool:
    return event.command is not None and is_file_chore(event.command)


def _without_idling(threads: Sequence[Thread]) -> list[Thread]:
    """Drop everyday reads and chores, unless they recur word for word or serve a later step."""
    sessions: dict[str, set[str]] = defaultdict(set)
    aimed: dict[_Form, set[str]] = defaultdict(set)
    for thread in threads:
        for event in thread.events:
            if _is_read(event) or _is_file_chore(event):
                sessions[event.token].add(thread.session)
                aimed[_form(event)].add(thread.session)
                for word in filter(str.isalpha, _form(event)[1].split() if _is_read(event) else ()):
                    aimed[event.token, word].add(thread.session)
    recurring = {form for form, seen in aimed.items() if form[1] and len(seen) >= MIN_SESSIONS}
    useful = _serving(threads, sessions) | {
        form[0] for form in recurring if len(aimed[form]) * 2 > len(sessions[form[0]])
    }

    def counts(event: Event) -> bool:
        if event.token in useful or event.token not in sessions:
            return True
        return _form(event) in recurring if _is_file_chore(event) else not _is_read(event)

    return [replace(thread, events=tuple(filter(counts, thread.events))) for thread in threads]


def _serving(threads: Sequence[Thread], sessions: dict[str, set[str]]) -> set[str]:
    """Those of the tokens that, in a good part of their sessions, shared a value with one step."""
    served: dict[tuple[str, str], set[str]] = defaultdict(set)
    for thread in threads:
        idle = {event.index: event for event in thread.events if event.token in sessions}
        users: dict[str, set[str]] = defaultdict(set)
        for event in idle.values():
            for value in event.uses:
                users[value].add(event.token)
        for event in thread.events:
            if event.index not in idle:
                printers = {idle[index].token for _, index in event.sources if index in idle}
                for token in printers.union(*(users[value] for value in event.uses)):
                    served[token, event.token].add(thread.session)
    return {
        token
        for (token, _), seen in served.items()
        if len(seen) >= max(MIN_SESSIONS, len(sessions[token]) / 4)
    }


def _with_fixed_arguments(threads: Sequence[Thread]) -> list[Thread]:
    """Tell apart the uses of a command that a procedure runs twice, with different arguments."""
    sessions: dict[str, set[str]] = defaultdict(set)
    beside_another: dict[_Form, set[str]] = defaultdict(set)
    for thread in threads:
        turns: dict[tuple[str, int], set[_Form]] = defaultdict(set)
        for event in thread.events:
            sessions[event.token].add(thread.session)
            turns[event.token, event.turn].add(_form(event))
        for forms in turns.values():
            for form in forms if len(forms) > 1 else ():
                beside_another[form].add(thread.session)
    fixed = [
        form
        for form, seen in beside_another.items()
        if len(seen) >= MIN_SESSIONS and len(seen) * 2 > len(sessions[form[0]])
    ]
    uses = Counter(token for token, _ in fixed)
    tokens = {form: f"{form[0]} [{form[1]}]" for form in fixed if uses[form[0]] <= MAX_USES}

    def told_apart(event: Event) -> Event:
        token = tokens.get(_form(event))
        return replace(event, token=token) if token else event

    return [replace(t, events=tuple(map(told_apart, t.events))) for t in threads]

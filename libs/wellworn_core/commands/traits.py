"""Traits: the parts in which two calls with one key can differ, as text that can be compared.

`--tags` and `--tags=unit` for a flag and its value, however they were written; `--id=<uuid>` for
the form of a value; `CI=` and `CI=1` for a variable; an argument or the program's name as itself;
`cd web` for the folder.
"""

import re
from collections.abc import Iterator

from wellworn_core.commands.model import Command, Word

_IN_WORD = re.compile(r"[\w-]")
_FORMS = {
    "<uuid>": re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
    "<number>": re.compile(r"\d+"),
    "<commit>": re.compile(r"(?=.*\d)[0-9a-f]{7,40}"),
}


def traits(command: Command) -> frozenset[str]:
    found = {trait for _, own in traits_by_word(command) for trait in own}
    return frozenset({*found, f"cd {command.folder}"})


def traits_by_word(command: Command) -> Iterator[tuple[Word, tuple[str, ...]]]:
    """Each word with its traits, the most exact first."""
    flag = ""
    for word in command.words:
        name, equals, value = word.value.partition("=")
        if word.role == "value":
            yield word, _valued(flag, word.value)
        elif word.role == "env":
            yield word, (word.value, f"{name}=")
        elif word.role == "flag" and equals:
            yield word, (*_valued(name, value), name)
        else:
            yield word, (word.value.removeprefix("./") or word.value,)
        flag = word.value


def form_of(value: str) -> str | None:
    """The placeholder for a value that is plainly an identifier."""
    return next((form for form, pattern in _FORMS.items() if pattern.fullmatch(value)), None)


def has_word(text: str, word: str) -> bool:
    """Whether a text spells out a word of a command, and not as a part of a longer one."""
    # A pattern for each word would have to be compiled, which costs more than the search.
    start = text.find(word) if len(word) > 1 else -1
    while start >= 0:
        end = start + len(word)
        if not _IN_WORD.search(text[start - 1 : start] + text[end : end + 1]):
            return True
        start = text.find(word, start + 1)
    return False


def _valued(flag: str, value: str) -> tuple[str, ...]:
    form = form_of(value)
    return (f"{flag}={value}", f"{flag}={form}") if form else (f"{flag}={value}",)

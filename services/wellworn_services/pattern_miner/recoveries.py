"""What an agent did about one failure: the later calls that may have been its fix."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from wellworn_core.commands import Command, Programs
from wellworn_core.commands.attempts import Attempt
from wellworn_core.commands.model import gravest
from wellworn_core.commands.traits import has_word, traits
from wellworn_core.commands.wording import error_form

# `.golangci.yml` and `.golangci.yaml` are 0.96 alike; `state.go` and `state_test.go` only 0.76.
_ALIKE_NAMES = 0.85
# URLs of one resource differ in a segment or two.
_ALIKE_URLS = 0.75


@dataclass(frozen=True, slots=True, order=True)
class Mistake:
    """Failures that are the same for the purpose of a hint."""

    key: str
    """Empty for a wrong path, which is wrong for every tool."""
    narrowed_to: str
    error: str


@dataclass(frozen=True, slots=True, order=True)
class Remedy:
    kind: Literal["call", "path", "setup", "program"]
    """`program`: what is typed in place of a missing one, whatever follows it."""
    key: str = ""
    trait: str = ""
    """What the call gained. Empty if it only lost the trait at fault, or is another command."""


@dataclass(frozen=True, slots=True)
class Recovery:
    mistake: Mistake
    remedy: Remedy
    failure: Attempt
    fix: Attempt


def recoveries(
    failure: Attempt, later: Sequence[Attempt], programs: Programs
) -> Iterator[Recovery]:
    """Every reading of what came after. Which one is right shows only across sessions."""
    if failure.paths:
        yield from _other_path(failure, later)
        return
    edited = False
    for at, attempt in enumerate(later):
        edited |= attempt.command.edits
        if not _ran(attempt, failure) or _is_reckless(attempt.command, failure.command, programs):
            continue
        yield from _other_program(failure, attempt)
        if attempt.command.key != failure.command.key:
            is_twin = not edited and _is_twin(attempt.command, failure)
            if is_twin or _stands_in(attempt.command, failure, programs):
                yield _recovery(failure, attempt, _dropped(failure, attempt, flags_only=True))
            continue
        if traits(attempt.command) == traits(failure.command):
            if not edited and attempt.result == "worked":
                yield from _setups(failure, later[:at], programs)
        elif failure.result != "outage":
            yield from _changes(failure, attempt, edited=edited)
        return


def _ran(attempt: Attempt, failure: Attempt) -> bool:
    """A check that gets as far as a verdict is called rightly, even if the verdict is red."""
    if attempt.result == "unexplained":
        return failure.result in ("missing", "misused") and attempt.command.effect == "check"
    return attempt.result == "worked" or (
        attempt.result == "red" and failure.result != "unexplained"
    )


def _is_reckless(fix: Command, failing: Command, programs: Programs) -> bool:
    graver = fix.needs_request and gravest([fix.effect, failing.effect]) != failing.effect
    return graver or bool((traits(fix) - traits(failing)) & programs.overrides)


def _recovery(failure: Attempt, fix: Attempt, cause: str, trait: str = "") -> Recovery:
    command = failure.command
    mistake = Mistake(command.key, cause, error_form(failure.error, command, cause))
    return Recovery(mistake, Remedy("call", fix.command.key, trait), failure, fix)


def _dropped(failure: Attempt, fix: Attempt, *, flags_only: bool = False) -> str:
    """The trait that the error names and the fix does without."""
    kept = traits(fix.command)
    named = (trait for trait in failure.named if trait.startswith("-") or not flags_only)
    return next((trait for trait in named if trait not in kept), "")


def _changes(failure: Attempt, fix: Attempt, *, edited: bool) -> Iterator[Recovery]:
    cause = _dropped(failure, fix)
    gained = traits(fix.command) - traits(failure.command)
    if cause and (not gained or (cause.startswith("-") and "=" not in cause)):
        yield _recovery(failure, fix, cause)
        return
    # After an edit, only the error can show that it was the changed call that helped.
    if edited and not cause:
        return
    # Among several new arguments, nothing shows which one took the wrong one's place.
    if cause in failure.command.arguments and len(gained) > 1:
        return
    if failure.result == "unexplained" and failure.command.effect == "check":
        gained -= _narrowing(fix.command)
    for trait in sorted(gained, key=lambda trait: ("<" in trait, -len(trait), trait)):
        yield _recovery(failure, fix, cause, trait)


def _narrowing(check: Command) -> set[str]:
    """What may only choose fewer tests. Passing those is no cure for a check that failed."""
    valued = {trait.partition("=")[0] for trait in traits(check) if re.match(r"-.*=", trait)}
    return {*valued, *(argument.removeprefix("./") for argument in check.arguments)}


def _setups(failure: Attempt, between: Sequence[Attempt], programs: Programs) -> Iterator[Recovery]:
    """The same call worked this time, so something before it prepared the ground."""
    mistake = Mistake(failure.command.key, "", error_form(failure.error, failure.command))
    for attempt in between:
        command = attempt.command
        prepares = command.effect in ("write", "unknown", "check") and command.key != mistake.key
        # `mkdir` and `touch` are part of writing files.
        program = programs.named(command.key)
        if prepares and attempt.result == "worked" and not (program and program.silent):
            yield Recovery(mistake, Remedy("setup", command.key), failure, attempt)


def _stands_in(other: Command, failure: Attempt, programs: Programs) -> bool:
    """Whether another command does the job that the failing one was meant for."""
    failing = failure.command
    if failure.result not in ("missing", "misused") or other.edits:
        return False
    if (other.effect == "look") != (failing.effect == "look"):
        return False
    own, others = failing.key.split(), other.key.split()
    if own[-2:-1] and own[-2].isupper():
        urls = SequenceMatcher(None, own[-1].split("/"), others[-1].split("/"))
        return own[:-1] == others[:-1] and urls.ratio() >= _ALIKE_URLS
    if _is_alike(own[-1], others[-1]):
        return bool(other.arguments) or not failing.arguments
    operands = {argument for argument in failing.arguments if len(argument) > 2}
    if failure.result == "missing" and not operands and failing.effect == other.effect == "check":
        return own[0] == others[0] and not other.stock
    return other.effect == failing.effect and bool(operands & set(other.arguments))


def _is_twin(other: Command, failure: Attempt) -> bool:
    """Whether it is the same call to another program: `npm install`, `pnpm install`."""
    failing = failure.command
    own, others = failing.key.split()[1:], other.key.split()[1:]
    same = bool(own) and own == others and other.arguments == failing.arguments
    return same and failure.result != "outage"


def _other_program(failure: Attempt, fix: Attempt) -> Iterator[Recovery]:
    """The program is not there, and the same words worked after another name."""
    if failure.result != "missing":
        return
    (program, *rest), words = (
        [word.value for word in attempt.command.words if word.role != "env"]
        for attempt in (failure, fix)
    )
    if not rest or words[-len(rest) :] != rest:
        return
    other = " ".join(words[: -len(rest)])
    is_blamed = has_word(failure.error, program) and not any(
        has_word(failure.error, w) for w in rest
    )
    if is_blamed and other != program and fix.command.starts_with(other):
        mistake = Mistake(program, program, error_form(failure.error, failure.command, program))
        yield Recovery(mistake, Remedy("program", other), failure, fix)


def _is_alike(name: str, other: str) -> bool:
    """`test` is like `test:unit`, `unit.test`, `pytest` and `bin/test`."""
    if other.endswith(f".{name}"):
        return True
    one, two = (posixpath.splitext(posixpath.basename(text))[0] for text in (name, other))
    shorter, longer = sorted((one, two), key=len)
    return one == two or (
        len(shorter) > 3
        and bool(re.search(rf"^{re.escape(shorter)}|{re.escape(shorter)}$", longer))
    )


def _other_path(failure: Attempt, later: Sequence[Attempt]) -> Iterator[Recovery]:
    (missing,) = failure.paths
    for attempt in (attempt for attempt in later if attempt.result == "worked"):
        for path in attempt.paths:
            if path == missing:
                return
            if attempt.command.key != "Write" and _is_neighbour(path, missing):
                mistake = Mistake("", missing, failure.error)
                yield Recovery(mistake, Remedy("path", trait=path), failure, attempt)
                return


def _is_neighbour(path: str, missing: str) -> bool:
    (folder, name), (wanted_folder, wanted) = posixpath.split(path), posixpath.split(missing)
    stem = posixpath.splitext(wanted)[0]
    if folder != wanted_folder:
        return name == wanted or folder == posixpath.join(wanted_folder, stem)
    return (
        posixpath.splitext(name)[0] in (stem, wanted)
        or SequenceMatcher(None, name.lower(), wanted.lower()).ratio() >= _ALIKE_NAMES
    )

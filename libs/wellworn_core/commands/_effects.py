"""What a command does. In doubt, the graver answer is given."""

import re
from collections.abc import Iterable, Sequence

from wellworn_core.commands.model import GUARDED, Effect, Word, gravest
from wellworn_core.commands.programs import Program, Programs

_PLAIN = re.compile(r"-{0,2}[A-Za-z][A-Za-z:-]*")
_URL = re.compile(r"\b[a-z][a-z0-9+]*://(?!localhost\b|127\.0\.0\.1\b)")
_STATEMENT = re.compile(r"(?:^|[;(.\n])\s*([A-Za-z]+)")


def has_flag(words: Iterable[Word], flag: str) -> bool:
    """Whether a flag is there: alone, as `--flag=value`, or in a cluster such as `-rf`."""
    for word in words:
        if word.role != "flag":
            continue
        if flag in (word.value, word.flag):
            return True
        if len(flag) == 2 and re.match(
            rf"-[A-Za-z]{{0,3}}{re.escape(flag[1])}[A-Za-z]{{0,3}}\b", word.value
        ):
            return True
    return False


def effect_of(
    path: tuple[str, ...], words: Sequence[Word], program: Program, programs: Programs
) -> Effect:
    """The effect of a known program."""
    if _only_pretends(words, ("--help", *program.dry_run)):
        return "read" if program.effect != "look" else "look"
    if (listed := _listed(path, words, program)) is not None:
        return listed
    if program.kind == "query":
        texts = (word.value for word in words if word.role in ("argument", "value"))
        said = [v for text in texts for s in _STATEMENT.findall(text) for v in programs.verbs_in(s)]
        return gravest([program.effect, *_guarded(said)])
    verbs = [programs.verbs_in(part)[:1] for part in path]
    acts = [verb for first in verbs for verb in first]
    if program.effect in GUARDED:
        # Services are named before the verb, and may sound like one: `aws deploy list-groups`.
        plain = _guarded(_verbs_in_plain(words, programs))
        if verbs[-1:] == [["read"]] and not plain:
            return "read"
        return gravest([program.effect, *_guarded(acts), *plain])
    return gravest(acts) if acts else program.effect


def task_effect(
    runner: tuple[str, ...],
    tasks: tuple[str, ...],
    words: Sequence[Word],
    program: Program,
    programs: Programs,
) -> Effect:
    """The effect of a project's own tasks, which only their names give away."""
    # `make -n` only pretends, but `npm run deploy --dry-run` runs the script.
    if not runner and _only_pretends(words, program.dry_run):
        return "read"
    effects = [
        _listed((*runner, task), words, program) or gravest(programs.verbs_in(task))
        for task in tasks
    ] or [_listed(runner, words, program) or program.effect]
    effects += _guarded(_verbs_in_plain(words, programs))
    # `clean test` is run for its verdict.
    return "check" if set(effects) == {"write", "check"} else gravest(effects)


def guessed_effect(words: Sequence[Word], programs: Programs) -> Effect:
    """The effect of a program that the table does not know."""
    names = [word.value for word in words if word.role == "name"]
    named = [
        verb
        for name in (names[0].rpartition("/")[2], *names[1:])
        for verb in programs.verbs_in(name)
    ]
    folders = [verb for part in names[0].split("/")[-2:-1] for verb in programs.verbs_in(part)]
    grave = _guarded([*named, *folders, *_verbs_in_plain(words, programs)])
    if any(_URL.search(word.value) for word in words):
        grave.append("network")
    if grave:
        return gravest(grave)
    return "check" if gravest(named) == "check" else "unknown"


def _listed(path: tuple[str, ...], words: Sequence[Word], program: Program) -> Effect | None:
    """The entry's own word on it. A rule with flags outranks one without."""
    flagged = [
        rule.effect
        for rule in program.rules
        if rule.flags
        and rule.path == path[: len(rule.path)]
        and all(has_flag(words, flag) for flag in rule.flags)
    ]
    plain = [rule.effect for rule in program.rules if not rule.flags and rule.path == path]
    return gravest(flagged or plain) if flagged or plain else None


def _only_pretends(words: Sequence[Word], flags: Sequence[str]) -> bool:
    """Only the program's own flags count: what follows `--` is another program's."""
    for word in words:
        if word.value == "--":
            break
        if word.role == "flag" and word.value in flags:
            return True
    return False


def _verbs_in_plain(words: Sequence[Word], programs: Programs) -> list[Effect]:
    """The verbs among bare words and flags. Paths and sentences name things, not actions."""
    plain = (w.flag or w.value for w in words if w.role in ("argument", "flag"))
    return [
        verb
        for text in plain
        if _PLAIN.fullmatch(text) and not text.startswith("--no-")
        for verb in programs.verbs_in(text)
    ]


def _guarded(effects: Iterable[Effect]) -> list[Effect]:
    return [effect for effect in effects if effect in GUARDED]

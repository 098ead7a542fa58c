"""What a command does. In doubt, the graver answer is given."""

import re
from collections.abc import Iterable, Sequence

from wellworn_core.commands.model import GUARDED, Effect, Word, gravest
from wellworn_core.commands.programs import Program, Programs

_PLAIN = re.compile(r"-{0,2}[a-z][a-z:-]*")
_URL = re.compile(r"\b[a-z][a-z0-9+]*://(?!localhost\b|127\.0\.0\.1\b)")
_CLUSTER = re.compile(r"-([A-Za-z]{1,5})\b")


def has_flag(words: Iterable[Word], flag: str) -> bool:
    """Whether a flag is there: alone, as `--flag=value`, or in a cluster such as `-rf`."""
    for word in words:
        if word.role == "flag":
            cluster = _CLUSTER.match(word.value) if len(flag) == 2 else None
            if flag in (word.value, word.flag) or (cluster and flag[1] in cluster[1]):
                return True
    return False


def effect_of(
    path: tuple[str, ...], words: Sequence[Word], program: Program, programs: Programs
) -> Effect:
    """The effect of a known program."""
    # Not every `rm` knows `--help`.
    helps = (
        ("--help", "--version")
        if program.effect == "check"
        else ("--help",)
        if program.depth
        else ()
    )
    if _only_pretends(words, (*helps, *program.dry_run)):
        return "read"
    if (listed := _listed(path, words, program)) is not None:
        return listed
    if program.kind == "query":
        return effect_of_code((word.value for word in words[1:]), program, programs)
    verbs = [verb for part in path for verb in programs.verbs_in(part)]
    if program.effect not in GUARDED:
        return gravest(verbs) if verbs else program.effect
    plain = _guarded(_verbs_in_plain(words, programs))
    # What follows a leading verb is its object: `list-releases`.
    if path and programs.leading_verb(path[-1]) == "read":
        before = [verb for part in path[:-1] for verb in programs.verbs_in(part)]
        return gravest(["read", *_guarded(before), *plain])
    return gravest([program.effect, *_guarded(verbs), *plain])


def effect_of_code(texts: Iterable[str], program: Program, programs: Programs) -> Effect:
    """The effect of code or SQL that is given on the command line, going by its words."""
    verbs = (verb for text in texts for verb in programs.verbs_in(text))
    return gravest([program.effect, *_guarded(verbs)])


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
        _listed((*runner, task), words, program) or _named_effect(task, programs) for task in tasks
    ] or [_listed(runner, words, program) or program.effect]
    effects += _guarded(_verbs_in_plain(words, programs))
    # `clean test` is run for its verdict.
    return "check" if set(effects) == {"write", "check"} else gravest(effects)


def guessed_effect(words: Sequence[Word], programs: Programs) -> Effect:
    """The effect of a program that the table does not know."""
    program, *subcommands = (word.value for word in words if word.role == "name")
    *folders, name = program.split("/")
    named = _named_effect(" ".join([name, *subcommands]), programs)
    around = [verb for folder in folders[-1:] for verb in programs.verbs_in(folder)]
    grave = _guarded([named, *around, *_verbs_in_plain(words, programs)])
    if any(_URL.search(word.value) for word in words):
        grave.append("network")
    return gravest(grave or ["check" if named == "check" else "unknown"])


def _named_effect(name: str, programs: Programs) -> Effect:
    verbs = set(programs.verbs_in(name))
    return "check" if verbs == {"write", "check"} else gravest(verbs)


def _listed(path: tuple[str, ...], words: Sequence[Word], program: Program) -> Effect | None:
    """The entry's own word on it. A rule with flags outranks one without."""
    flagged, plain = [], []
    for depth in range(len(path) + 1):
        for rule in program.rules.get(path[:depth], ()):
            # A flag that makes a command grave does so for its subcommands too.
            applies = depth == len(path) or (bool(rule.flags) and rule.effect in GUARDED)
            if applies and not rule.flags:
                plain.append(rule.effect)
            elif applies and all(_has(words, flag) for flag in rule.flags):
                flagged.append(rule.effect)
    return gravest(flagged or plain) if flagged or plain else None


def _has(words: Sequence[Word], flag: str) -> bool:
    return any(word.role == "argument" for word in words) if flag == "*" else has_flag(words, flag)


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
        if _PLAIN.fullmatch(text) and not text.startswith("--no-") and text not in programs.modes
        for verb in programs.verbs_in(text)
    ]


def _guarded(effects: Iterable[Effect]) -> list[Effect]:
    return [effect for effect in effects if effect in GUARDED]

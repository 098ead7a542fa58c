"""Which lesson applies to a step, and how it is put to an agent."""

from collections.abc import Iterable, Sequence

from wellworn_core.activity import Step
from wellworn_core.commands import Programs, commands_of
from wellworn_core.commands.attempts import Attempt, attempts_of
from wellworn_core.commands.traits import traits
from wellworn_core.commands.wording import error_form
from wellworn_core.lessons import Correction, Pitfall

FIX_WITHIN = 12
"""Steps after a failure in which its fix comes: an agent looks around first, then moves on."""


def hint_for(step: Step, pitfalls: Iterable[Pitfall], programs: Programs) -> Pitfall | None:
    """The best-attested pitfall that a step has just fallen into, behind a pipe or not."""
    failures = [attempt for attempt in attempts_of(step, programs) if attempt.went_wrong]
    matching = (
        pitfall
        for pitfall in pitfalls
        if any(risks(failure, pitfall) and fails_alike(failure, pitfall) for failure in failures)
    )
    return max(matching, key=lambda pitfall: (pitfall.sessions, pitfall.id), default=None)


def risks(attempt: Attempt, pitfall: Pitfall) -> bool:
    """Whether this is the call that the pitfall warns of, however it went."""
    if pitfall.kind == "path":
        return pitfall.narrowed_to in attempt.paths
    if is_about_program(pitfall):
        return attempt.command.starts_with(pitfall.key)
    if attempt.command.key != pitfall.key:
        return False
    has_cause = pitfall.narrowed_to is None or pitfall.narrowed_to in traits(attempt.command)
    return has_cause and (pitfall.kind == "setup" or not _is_fix(attempt, pitfall))


def is_about_program(pitfall: Pitfall) -> bool:
    """Whether it holds for every call of a program, whatever the subcommand or script."""
    return pitfall.kind == "call" and pitfall.key == pitfall.narrowed_to


def fails_alike(attempt: Attempt, pitfall: Pitfall) -> bool:
    """Whether it failed with the pitfall's error. Another error needs another fix."""
    if not attempt.went_wrong or pitfall.kind == "path":
        return attempt.went_wrong
    seen = error_form(attempt.error, attempt.command, pitfall.narrowed_to).split()
    known = pitfall.error.split()
    return len(seen) == len(known) and all(
        one == other or "<name>" in other for one, other in zip(seen, known, strict=True)
    )


def followed(pitfall: Pitfall, later_steps: Sequence[Step], programs: Programs) -> bool:
    """Whether the agent went on to do what the pitfall advises, and the call ran."""
    return any(
        attempt.result in ("worked", "red", "unexplained") and _is_fix(attempt, pitfall)
        for step in later_steps[:FIX_WITHIN]
        for attempt in attempts_of(step, programs)
    )


def _is_fix(attempt: Attempt, pitfall: Pitfall) -> bool:
    if pitfall.kind == "path":
        return set(pitfall.fix_traits) <= set(attempt.paths)
    if is_about_program(pitfall):
        return attempt.command.starts_with(pitfall.fix_key)
    if attempt.command.key != pitfall.fix_key:
        return False
    own = traits(attempt.command)
    changed = pitfall.fix_key != pitfall.key or pitfall.narrowed_to not in own
    return changed and own.issuperset(pitfall.fix_traits)


def missed(
    step: Step, corrections: Iterable[Correction], programs: Programs
) -> tuple[Correction, ...]:
    """The corrections that a step goes against: it lacks what was asked for, or needs asking."""
    commands = commands_of(step, programs)
    return tuple(
        correction
        for correction in corrections
        if any(
            command.key == correction.key
            and (correction.trait or correction.change) not in traits(command)
            for command in commands
        )
    )


def pitfall_line(pitfall: Pitfall) -> str:
    seen = f"in {pitfall.sessions} earlier sessions"
    if pitfall.kind == "path":
        return f"`{pitfall.failing}` does not exist here. The file was `{pitfall.fix}` {seen}."
    return f"`{pitfall.failing}` fails here ({pitfall.error}). `{pitfall.fix}` worked {seen}."


def correction_line(correction: Correction) -> str:
    seen = f"in {correction.sessions} earlier sessions"
    if correction.kind == "replace":
        return f"Run `{correction.change}`, not `{correction.command}`: it was asked for {seen}."
    if correction.kind == "ask_first":
        return f"Ask before running `{correction.command}`: it was refused {seen}."
    return f"Run `{correction.command}` with `{correction.change}`: it was asked for {seen}."

"""The feedback on an invocation, from what was said, done and run."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from wellworn_core.activity import Prompt
from wellworn_core.commands import Command, Programs, commands_of
from wellworn_core.feedback import (
    Categorised,
    ImplicitSignals,
    InvocationFeedback,
    Opportunity,
    SystemSignals,
)
from wellworn_core.invocation import Invocation
from wellworn_core.wording import terms_of

# Words of complaint find a correction less than a third of the time, so only approval is read.
_APPROVAL = re.compile(
    r"(?:(?:ok(?:ay)?|thanks|thank you|thx|great|perfect|nice|excellent|awesome|lgtm|ship it"
    r"|(?:that |it )?(?:looks good|works|worked))[\s,.!]*)+"
)
_BARE_OK = re.compile(r"ok(?:ay)?\W*")
_TEST = re.compile(r"test|spec|^(?:tox|nox|jest|mocha|phpunit)$")
_BUILD = re.compile(r"^(?:build|compile|assemble|package|tsc)$")
_GOOD_RATING, _POOR_RATING = 4, 2
# Failing twice is a fix that was tried. From the third time it is a struggle.
_STRUGGLE = 3
# Like tasks differ widely, so only several times the usual is worth a mention.
_SLOW = 1 / 3
_MOST_REMARKS = 10


def feedback_on(
    invocation: Invocation, time_efficiency: float | None, programs: Programs
) -> InvocationFeedback:
    ran = [commands_of(step, programs) for step in invocation.steps]
    implicit = _implicit(invocation)
    status = invocation.outcome.status
    system = SystemSignals(
        task_completed=None if status is None else status != "failure",
        tests_passed=_last_check(invocation, ran, _TEST),
        build_succeeded=_last_check(invocation, ran, _BUILD),
        error_free=_error_free(invocation, ran),
        time_efficiency=time_efficiency,
    )
    failed = Counter(
        key
        for step, commands in zip(invocation.steps, ran, strict=True)
        for key in {c.key for c in commands if c.status == "failed" and c.effect != "look"}
        or ([step.tool] if step.status == "failed" and not commands else [])
    )
    struggles = {key: times for key, times in failed.most_common() if times >= _STRUGGLE}
    return InvocationFeedback(
        explicit=invocation.run and invocation.run.feedback,
        implicit=implicit,
        system=system,
        categorised=Categorised(
            successes=_few(_successes(invocation, implicit, system)),
            failures=_few(_failures(invocation, system)),
            inefficiencies=_few(_inefficiencies(struggles, time_efficiency)),
            innovations=_few(_observed(invocation, "insight", "pattern")),
        ),
        learning_opportunities=tuple(_opportunities(invocation, system, struggles))[:_MOST_REMARKS],
    )


def _implicit(invocation: Invocation) -> ImplicitSignals:
    said = invocation.run and invocation.run.feedback
    stops = sum(each.prompt.kind == "interrupt" for each in invocation.follow_ups)
    stops += sum(step.status == "refused" for step in invocation.steps)
    corrections = stops + len(said.corrections if said else ())
    approval = _approval(invocation)
    rating = said.rating if said else None
    accepted = None
    if corrections or (rating and rating <= _POOR_RATING):
        accepted = False
    elif approval or (rating and rating >= _GOOD_RATING):
        accepted = True
    was_heard = bool(stops or invocation.follow_ups)
    waited = None
    if approval and approval.at and (last := invocation.steps[-1].at):
        waited = (approval.at - last) // timedelta(milliseconds=1)
    return ImplicitSignals(
        accepted_as_is=accepted,
        follow_up_corrections=corrections if was_heard or said else None,
        time_to_approval_ms=waited,
        requested_redirection=bool(stops) if was_heard else None,
    )


def _approval(invocation: Invocation) -> Prompt | None:
    """What the person said once the work was done, if it was nothing but approval."""
    for each in invocation.follow_ups:
        text = each.prompt.text.strip().casefold()
        is_after = 0 < each.before_step == len(invocation.steps)
        if is_after and _APPROVAL.fullmatch(text) and not _BARE_OK.fullmatch(text):
            return each.prompt
    return None


def _last_check(
    invocation: Invocation, ran: Sequence[Sequence[Command]], kind: re.Pattern[str]
) -> bool | None:
    """How it went the last time. An edit after it leaves that unknown."""
    for step, commands in zip(reversed(invocation.steps), reversed(ran), strict=True):
        for command in reversed(commands):
            if command.effect == "check" and any(map(kind.search, terms_of(command.key))):
                return {"ok": True, "failed": False}.get(command.status)
            if command.edits:
                return None
        if step.edits:
            return None
    return None


def _error_free(invocation: Invocation, ran: Iterable[Iterable[Command]]) -> bool | None:
    hidden = any(command.status == "failed" for commands in ran for command in commands)
    gave_up = invocation.run and invocation.run.end_reason == "error"
    if hidden or gave_up or invocation.errors or any(_observed(invocation, "error")):
        return False
    return True if invocation.steps else None


def _successes(
    invocation: Invocation, implicit: ImplicitSignals, system: SystemSignals
) -> Iterator[str]:
    if invocation.run and invocation.run.report:
        yield from invocation.run.report.accomplishments
    if system.tests_passed:
        yield "The tests passed."
    if system.build_succeeded:
        yield "The build succeeded."
    if implicit.accepted_as_is:
        yield "The person accepted the result."


def _failures(invocation: Invocation, system: SystemSignals) -> Iterator[str]:
    if system.task_completed is False:
        yield "The task was not completed."
    if system.tests_passed is False:
        yield "The tests were left failing."
    if system.build_succeeded is False:
        yield "The build was left failing."
    yield from _observed(invocation, "error")


def _inefficiencies(struggles: dict[str, int], time_efficiency: float | None) -> Iterator[str]:
    for key, times in struggles.items():
        yield f"`{key}` failed {times} times."
    if time_efficiency and time_efficiency <= _SLOW:
        yield f"It took {1 / time_efficiency:.0f} times as long as like tasks did."


def _opportunities(
    invocation: Invocation, system: SystemSignals, struggles: dict[str, int]
) -> Iterator[Opportunity]:
    run = invocation.run
    for correction in run.feedback.corrections if run and run.feedback else ():
        yield Opportunity(
            description="The person corrected the agent.",
            category="context_awareness",
            priority="high",
            suggested_refinement=correction,
        )
    for learning in run.report.learnings if run and run.report else ():
        yield Opportunity(
            description="The agent reported something that it learned.",
            category="domain_knowledge",
            priority="medium" if invocation.outcome.status == "success" else "high",
            suggested_refinement=learning,
        )
    if system.tests_passed is False or system.build_succeeded is False:
        yield Opportunity(
            description="The work ended with a failing check.",
            category="error_handling",
            priority="high",
            suggested_refinement="Say what to do when the check fails.",
        )
    if any(step.status == "refused" for step in invocation.steps):
        yield Opportunity(
            description="The person refused a call.",
            category="communication",
            priority="medium",
            suggested_refinement="Say which steps to ask about first.",
        )
    for key, times in struggles.items():
        yield Opportunity(
            description=f"`{key}` failed {times} times.",
            category="tool_usage",
            priority="low",
            suggested_refinement=f"Show a call of `{key}` that works, and what it needs first.",
        )


def _observed(invocation: Invocation, *kinds: str) -> Iterator[str]:
    observations = invocation.run.observations if invocation.run else ()
    return (each.text for each in observations if each.kind in kinds)


def _few(remarks: Iterable[str]) -> tuple[str, ...]:
    return tuple(remarks)[:_MOST_REMARKS]

"""What the refiner needs to know of an invocation in which Wellworn served a skill."""

from collections.abc import Iterator

from wellworn_core.activity import Served
from wellworn_core.commands import Programs, commands_of
from wellworn_core.invocation import Invocation
from wellworn_core.refinement import Use
from wellworn_core.values import derived_id

# A use stays a few kB, however long the work went on.
_MOST_COMMANDS = 30
_LONGEST_COMMAND = 200


def uses_of(invocation: Invocation, programs: Programs) -> Iterator[Use]:
    if not invocation.served:
        return
    commands = [command for step in invocation.steps for command in commands_of(step, programs)]
    worked = (c.text for c in commands if c.status == "ok" and c.effect != "look")
    short = [text for text in dict.fromkeys(worked) if len(text) <= _LONGEST_COMMAND]
    failed = sorted({c.key[:_LONGEST_COMMAND] for c in commands if c.status == "failed"})
    for served in invocation.served:
        run = invocation.run if invocation.run and invocation.run.skill == served.skill else None
        session = run.session if run else invocation.session
        yield Use(
            id=_id(invocation, served),
            **dict(served),
            session=session.id,
            project=invocation.session.project,
            at=invocation.started_at,
            outcome=invocation.outcome.status,
            reported=invocation.outcome.basis == "reported",
            ongoing=run is not None and run.ended_at is None,
            checked=any(c.effect == "check" and c.status != "refused" for c in commands),
            commands=tuple(short[:_MOST_COMMANDS]),
            failures=tuple(failed[:_MOST_COMMANDS]),
            learnings=run.report.learnings if run and run.report else (),
            corrections=run.feedback.corrections if run and run.feedback else (),
        )


def _id(invocation: Invocation, served: Served) -> str:
    """That of the call that loaded it, which stays when late prompts cut the session anew."""
    calls = (step for step in invocation.steps if step.served == served)
    call = next((step.key(invocation.session.key) for step in calls), None)
    return derived_id(served.skill, call or invocation.id)

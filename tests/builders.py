"""Short ways to write the values that tests feed in."""

from datetime import UTC, datetime, timedelta

from wellworn_core.activity import Project, Prompt, Session, Step
from wellworn_core.invocation import FollowUp, Invocation

START = datetime(2026, 3, 1, 9, tzinfo=UTC)
SHOP = Project.named("shop")


def bash(command, output="", status="ok", **fields):
    return Step(tool="Bash", input={"command": command}, output=output, status=status, **fields)


def edit(path, **fields):
    return Step(tool="Edit", input={"file_path": path}, **fields)


def session(name="s1", project=SHOP, **fields):
    return Session(id=name, project=project, agent="claude-code", **fields)


def say(text, **fields):
    return Prompt(text=text, **fields)


def timeline(*events, day=0):
    """Give prompts and steps (a string is a shell command) their places, a second apart."""
    start = START + timedelta(days=day)
    placed = [
        (bash(event) if isinstance(event, str) else event).model_copy(
            update={"position": index, "at": start + timedelta(seconds=index)}
        )
        for index, event in enumerate(events)
    ]
    return (
        tuple(event for event in placed if isinstance(event, Prompt)),
        tuple(event for event in placed if isinstance(event, Step)),
    )


def invocation(request, *events, day=0, order=0, project=SHOP, accounts=()):
    """An invocation in that day's session. A prompt among the events is a follow-up."""
    prompts, steps = timeline(*events, day=day + order / 24)
    started_at = START + timedelta(days=day, hours=order)
    return Invocation(
        id=f"{project.name}-{day}-{order}",
        session=session(f"s{day}", project, accounts=accounts),
        order=order,
        request=request,
        follow_ups=tuple(
            FollowUp(prompt=prompt, before_step=prompt.position - earlier)
            for earlier, prompt in enumerate(prompts)
        ),
        steps=steps,
        started_at=started_at,
        completed_at=started_at + timedelta(seconds=len(events)),
    )

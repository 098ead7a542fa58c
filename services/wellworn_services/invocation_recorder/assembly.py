"""Cuts a session's prompts and steps into invocations."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from wellworn_core.activity import Prompt, Run, Session, Step
from wellworn_core.commands import Programs
from wellworn_core.invocation import FollowUp, Invocation
from wellworn_core.values import derived_id
from wellworn_services.invocation_recorder import appraisal

# After a break this long, even "go on" is a new piece of work.
_LONGEST_PAUSE = timedelta(minutes=30)
# A follow-up is short, and either answers the agent or names next to nothing of its own.
_MOST_WORDS = 12
_MOST_OWN_WORDS = 2
# An invocation travels as one message, of at most 1 MiB. A larger one continues as another.
_MOST_BYTES = 700_000

# A Chinese or Japanese word is about two characters long.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+(?:'\w+)?")
_ANSWER = re.compile(r"(?:y|yes|yeah|yep|yup|sure|ok|okay|no|nope|continue|option|\d+)\b")
_FILLER = re.compile(
    r"a|again|ahead|all|also|an|and|both|can|do|for|go|good|great|is|it|it's|just|let's|lets|me"
    r"|now|of|on|please|so|thanks|that|the|them|then|these|this|those|to|too|try|we|you"
)


def assemble(
    session: Session,
    prompts: Iterable[Prompt],
    steps: Iterable[Step],
    run: Run | None = None,
    programs: Programs | None = None,
) -> tuple[Invocation, ...]:
    """The session's invocations, whatever order its prompts and steps are given in."""
    return tuple(
        appraisal.appraised(
            Invocation(
                id=derived_id(session.key, order),
                session=session,
                order=order,
                request=task.request.text,
                follow_ups=tuple(task.follow_ups),
                steps=tuple(task.steps),
                started_at=task.started_at,
                completed_at=task.last_at,
            ),
            task.request,
            run or Run(),
            programs or Programs.builtin(),
        )
        for order, task in enumerate(_tasks(_timeline(prompts, steps)))
    )


@dataclass
class _Task:
    request: Prompt
    started_at: datetime | None
    last_at: datetime | None = None
    follow_ups: list[FollowUp] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    size: int = 0

    def add(self, entry: Prompt | Step) -> None:
        if isinstance(entry, Step):
            self.steps.append(entry)
            spent = timedelta(milliseconds=entry.duration_ms or 0)
        else:
            self.follow_ups.append(FollowUp(prompt=entry, before_step=len(self.steps)))
            spent = timedelta()
        self.size += len(entry.model_dump_json().encode())
        if entry.at:
            self.last_at = max(entry.at + spent, self.last_at or entry.at)


def _timeline(prompts: Iterable[Prompt], steps: Iterable[Step]) -> Iterator[Prompt | Step]:
    entries: list[Prompt | Step] = [*prompts, *steps]
    before: Prompt | Step | None = None
    for entry in sorted(entries, key=_place):
        # A prompt that was captured live and then imported may have two ids.
        twice = isinstance(entry, Prompt) and isinstance(before, Prompt) and _same(entry, before)
        if not twice:
            yield entry
        before = entry


def _place(entry: Prompt | Step) -> tuple[datetime, int, str, str]:
    names = (entry.subagent, entry.call_id) if isinstance(entry, Step) else (None, entry.id)
    at = entry.at or datetime.min.replace(tzinfo=UTC)
    return at, entry.position, names[0] or "", names[1] or ""


def _same(one: Prompt, other: Prompt) -> bool:
    return (one.kind, one.text) == (other.kind, other.text)


def _tasks(timeline: Iterable[Prompt | Step]) -> list[_Task]:
    tasks: list[_Task] = []
    for entry in timeline:
        if isinstance(entry, Prompt) and not (tasks and _continues(tasks[-1], entry)):
            if entry.kind != "interrupt":
                tasks.append(_Task(entry, entry.at, entry.at))
            continue
        if not tasks or tasks[-1].size > _MOST_BYTES:
            tasks.append(_Task(tasks[-1].request if tasks else Prompt(), entry.at))
        tasks[-1].add(entry)
    return tasks


def _continues(task: _Task, prompt: Prompt) -> bool:
    if prompt.kind != "typed":
        return prompt.kind == "interrupt"
    if prompt.at and task.last_at and prompt.at - task.last_at > _LONGEST_PAUSE:
        return False
    text = prompt.text.strip().casefold()
    words = _WORD.findall(text)
    own = [word for word in words if not _FILLER.fullmatch(word)]
    return len(words) <= _MOST_WORDS and bool(_ANSWER.match(text) or len(own) <= _MOST_OWN_WORDS)

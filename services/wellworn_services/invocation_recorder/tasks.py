"""Cuts a session's prompts and steps into tasks, each with one request."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from wellworn_core.activity import Prompt, Step
from wellworn_core.skill_run import SkillRun

BEGINNING = datetime.min.replace(tzinfo=UTC)
_END = datetime.max.replace(tzinfo=UTC)

# After a break this long, even "go on" is a new piece of work.
_LONGEST_PAUSE = timedelta(minutes=30)
# A follow-up is short, and either answers the agent or names next to nothing of its own.
_MOST_WORDS = 12
_MOST_OWN_WORDS = 2

# A Chinese or Japanese word is about two characters long.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+(?:'\w+)?")
_ANSWER = re.compile(r"(?:y|yes|yeah|yep|yup|sure|ok|okay|no|nope|continue|option|\d+)\b")
_FILLER = re.compile(
    r"a|again|ahead|all|also|an|and|both|can|do|for|go|good|great|is|it|it's|just|let's|lets|me"
    r"|now|of|on|please|so|thanks|that|the|them|then|these|this|those|to|too|try|we|you"
)


@dataclass
class Task:
    request: Prompt
    started_at: datetime | None
    entries: list[Prompt | Step] = field(default_factory=list)
    """Steps and follow-ups."""
    skill_run: SkillRun | None = None

    @property
    def last_at(self) -> datetime | None:
        last = self.entries[-1] if self.entries else None
        if last is None or last.at is None:
            return self.started_at
        spent = last.duration_ms if isinstance(last, Step) else None
        return last.at + min(timedelta(milliseconds=spent or 0), _END - last.at)


def tasks_of(prompts: Iterable[Prompt], steps: Iterable[Step]) -> list[Task]:
    tasks: list[Task] = []
    for entry in _timeline(prompts, steps):
        if tasks and (isinstance(entry, Step) or _continues(tasks[-1], entry)):
            tasks[-1].entries.append(entry)
        elif isinstance(entry, Step):
            tasks.append(Task(Prompt(), entry.at, [entry]))
        elif entry.kind != "interrupt":
            tasks.append(Task(entry, entry.at))
    return tasks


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
    at = entry.at or BEGINNING
    return at, entry.position, names[0] or "", names[1] or ""


def _same(one: Prompt, other: Prompt) -> bool:
    return (one.kind, one.text) == (other.kind, other.text)


def _continues(task: Task, prompt: Prompt) -> bool:
    if prompt.kind != "typed":
        return prompt.kind == "interrupt"
    if prompt.at and task.last_at and prompt.at - task.last_at > _LONGEST_PAUSE:
        return False
    text = prompt.text.strip().casefold()
    words = _WORD.findall(text)
    own = [word for word in words if not _FILLER.fullmatch(word)]
    return len(words) <= _MOST_WORDS and bool(_ANSWER.match(text) or len(own) <= _MOST_OWN_WORDS)

"""Gives each skill session its own task, with the steps that were taken under it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from wellworn_core.activity import Prompt, Step
from wellworn_core.skill_run import SkillRun
from wellworn_services.invocation_recorder.tasks import BEGINNING, Task


@dataclass(frozen=True)
class _Window:
    """When a skill was at work, by the client's clock."""

    start: datetime
    end: datetime | None
    within: int
    """The index of the task in which it was loaded. The next request ends it, unloaded or not."""
    task: Task

    def holds(self, entry: Prompt | Step, index: int) -> bool:
        at = entry.at or BEGINNING
        return index == self.within and self.start <= at and (self.end is None or at <= self.end)


def with_skill_runs(tasks: list[Task], runs: Sequence[SkillRun]) -> list[Task]:
    """A step goes to the run that it names, else to the innermost one at work at its time."""
    if not runs:
        return tasks
    windows = {run.id: _window(run, tasks) for run in sorted(runs, key=lambda run: run.id)}
    latest_first = sorted(windows.values(), key=lambda window: window.start, reverse=True)
    rest = []
    for index, task in enumerate(tasks):
        left = Task(task.request, task.started_at)
        for entry in task.entries:
            named = windows.get(entry.skill_run or "") if isinstance(entry, Step) else None
            owner = named or next((w for w in latest_first if w.holds(entry, index)), None)
            (owner.task if owner else left).entries.append(entry)
        if left.entries or (task.request.text and all(w.within != index for w in latest_first)):
            rest.append(left)
    everything = [*rest, *(window.task for window in windows.values())]
    return sorted(everything, key=lambda task: task.started_at or BEGINNING)


def _window(run: SkillRun, tasks: Sequence[Task]) -> _Window:
    # A run's times may be the server's. The call that loaded the skill gives the client's.
    steps = (entry for task in tasks for entry in task.entries if isinstance(entry, Step))
    loaded_at = next((s.at for s in steps if run.call_id and s.call_id == run.call_id), None)
    start = loaded_at or run.started_at
    end = start + (run.ended_at - run.started_at) if run.ended_at else None
    within = bisect_right(tasks, start, key=lambda task: task.started_at or BEGINNING) - 1
    if within < 0 and tasks and not tasks[0].request.text:
        within = 0  # steps with no prompt before them
    request = run.request or (tasks[within].request.text if within >= 0 else "")
    return _Window(start, end, within, Task(Prompt(text=request), start, skill_run=run))

"""The checks that all input passes before it reaches the bus, whatever the client already did."""

from collections.abc import Iterable, Iterator

from wellworn_core.activity import Activity, Prompt, Step
from wellworn_core.api import ActivityUpload, GuidanceUpload
from wellworn_core.batching import batches
from wellworn_core.events import ActivityClosed, ActivityObserved, GuidanceRead
from wellworn_core.messages import Event
from wellworn_core.redaction import redact
from wellworn_core.trimming import kept_input, kept_output, kept_prompt

# About what a part's session and run add to its entries.
_PART_OVERHEAD_BYTES = 300


def activity_events(user: str, upload: ActivityUpload) -> list[Event]:
    """The upload, redacted and trimmed, in events that each fit in a message."""
    parts = (part for activity in upload.parts for part in _parts(activity))
    events: list[Event] = [ActivityObserved(user=user, parts=batch) for batch in batches(parts)]
    return [*events, ActivityClosed(user=user)] if upload.closed else events


def guidance_event(user: str, upload: GuidanceUpload) -> GuidanceRead:
    guidance = (each.model_copy(update={"text": redact(each.text)}) for each in upload.guidance)
    return GuidanceRead(user=user, project=upload.project, guidance=tuple(guidance))


def _parts(activity: Activity) -> Iterator[tuple[Activity, int]]:
    entries: Iterable[Prompt | Step] = (
        *map(_kept_prompt, activity.prompts),
        *map(_kept_step, activity.steps),
    )
    sized = [(entry, len(entry.model_dump_json().encode())) for entry in entries]
    for batch in list(batches((pair, pair[1]) for pair in sized)) or [()]:
        part = Activity(
            session=activity.session,
            run=activity.run,
            prompts=tuple(entry for entry, _ in batch if isinstance(entry, Prompt)),
            steps=tuple(entry for entry, _ in batch if isinstance(entry, Step)),
        )
        yield part, sum(size for _, size in batch) + _PART_OVERHEAD_BYTES


def _kept_prompt(prompt: Prompt) -> Prompt:
    return prompt.model_copy(update={"text": kept_prompt(prompt.text)})


def _kept_step(step: Step) -> Step:
    return step.model_copy(
        update={
            "input": kept_input(step.tool, step.input),
            "output": kept_output(step.tool, step.output, step.status != "ok"),
            "folder": kept_prompt(step.folder),
        }
    )

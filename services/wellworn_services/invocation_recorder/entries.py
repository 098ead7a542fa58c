"""The identity of prompts and steps, which makes each count once however often it arrives."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from wellworn_core.activity import Activity, Prompt, Step
from wellworn_core.values import derived_id
from wellworn_services.invocation_recorder.assembly import session_key


class Claim(NamedTuple):
    """Of two copies of an entry the greater claim stays, so their order of arrival is moot.

    A call with its result beats one without. Between a session and its fork, the key decides.
    """

    answered: bool
    session: str


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    kind: Literal["prompt", "step"]
    claim: Claim
    value: Prompt | Step


def entries_of(activity: Activity) -> list[Entry]:
    session = session_key(activity.session)
    entries = []
    for prompt in activity.prompts:
        parts = (prompt.id,) if prompt.id else (session, prompt.position)
        entries.append(Entry(derived_id("prompt", *parts), "prompt", Claim(True, session), prompt))
    for step in activity.steps:
        place = (step.call_id,) if step.call_id else (session, step.subagent or "", step.position)
        claim = Claim(step.status != "unanswered", session)
        entries.append(Entry(derived_id("step", *place), "step", claim, step))
    return entries

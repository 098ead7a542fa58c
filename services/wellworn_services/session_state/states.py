"""The state machine of a skill session."""

from wellworn_core.errors import BadInput
from wellworn_core.skill_run import EndReason
from wellworn_core.working_memory import State, WorkingMemory

NEXT: dict[State, tuple[State, ...]] = {
    "idle": ("loading", "active", "consolidating", "error"),
    "loading": ("active", "error"),
    "active": ("idle", "delegating", "waiting", "consolidating", "completed", "error"),
    "delegating": ("active", "waiting", "consolidating", "error"),
    "waiting": ("active", "delegating", "consolidating", "error"),
    "consolidating": ("completed", "error"),
    "error": ("active", "consolidating"),
    "completed": (),
}

FINAL: dict[EndReason, State] = {
    "completed": "completed",
    "cancelled": "completed",
    "error": "error",
    "timeout": "error",
}


def can_become(memory: WorkingMemory, state: State) -> bool:
    """Staying is always legal, so that a repeated call is harmless."""
    return state == memory.state or state in NEXT[memory.state]


def moved(memory: WorkingMemory, state: State) -> WorkingMemory:
    if not can_become(memory, state):
        raise BadInput(
            f"{memory.run.skill} cannot go from {memory.state} to {state}. From {memory.state} it "
            f"can go to: {', '.join(NEXT[memory.state])}. It can be unloaded in any state."
        )
    return memory.model_copy(update={"state": state})

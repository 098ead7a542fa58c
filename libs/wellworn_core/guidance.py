"""What a project's agents are already told, so that a skill neither repeats nor contradicts it."""

from typing import Literal

from wellworn_core.values import Value


class Guidance(Value):
    """A file of instructions that a person wrote."""

    path: str
    """Relative to the project's root, or starting with `~`."""
    kind: Literal["instructions", "skill"]
    """`instructions` are always in the agent's context: CLAUDE.md, AGENTS.md and rules."""
    text: str

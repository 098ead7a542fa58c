"""Memory-graph's own settings."""

from pydantic import Field, PositiveFloat

from wellworn_runtime.settings import Settings


class MemorySettings(Settings):
    embedder_seconds: PositiveFloat = 4
    """How long a search waits for the embedder. Its first answer includes loading the model."""
    relevance_floor: float = Field(default=0.33, ge=0, le=1)
    """What a memory's relevance must reach for `inject_context` to tell it."""

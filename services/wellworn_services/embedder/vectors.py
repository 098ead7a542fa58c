"""The interface to a vector store. Each user's vectors are a collection of their own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from wellworn_core.embedding import Scope

MOST_CHUNKS = 8
"""About 900 tokens of a memory are embedded. The rest is found by keyword."""


@dataclass(frozen=True)
class Entry:
    number: int
    chunks: Sequence[Sequence[float]]
    """Unit vectors. With none, the memory is taken out."""
    labels: Sequence[str] = ()
    at: float = 0

    @property
    def points(self) -> dict[int, list[float]]:
        return {self.number * MOST_CHUNKS + n: list(chunk) for n, chunk in enumerate(self.chunks)}

    @property
    def unused_points(self) -> range:
        return range(self.number * MOST_CHUNKS, (self.number + 1) * MOST_CHUNKS)[len(self.chunks) :]

    @property
    def payload(self) -> dict[str, object]:
        return {"labels": list(self.labels), "at": self.at}


class Vectors(Protocol):
    def put(self, user: str, entries: Sequence[Entry]) -> None:
        """Replace what is held for each number, and return once that would survive a crash."""

    def nearest(
        self, user: str, vector: Sequence[float], scope: Scope, limit: int
    ) -> dict[int, float]:
        """The memories of the `limit` nearest chunks, best first, each with its best cosine."""

    def has(self, user: str) -> bool:
        """Whether anything was put since the last `drop`."""

    def drop(self, user: str) -> None: ...

    def tidy(self) -> bool:
        """Do what keeps searches fast, without holding them up. True while that is unfinished."""

    def close(self) -> None: ...


def by_memory(points: Iterable[tuple[object, float]]) -> dict[int, float]:
    """From (point id, cosine), best first."""
    best: dict[int, float] = {}
    for point, cosine in points:
        assert isinstance(point, int)
        best.setdefault(point // MOST_CHUNKS, cosine)
    return best

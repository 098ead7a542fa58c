"""Vectors in this process, with Qdrant Edge.

`python -m wellworn_services.embedder.edge FOLDER` builds the search graph of a shard.
"""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import qdrant_edge as edge
import structlog

from wellworn_core.embedding import Scope
from wellworn_services.embedder.vectors import Entry, by_memory

log = structlog.get_logger()

# Half of Qdrant's default effort: the search asks for far more neighbours than it shows.
_GRAPH = edge.HnswIndexConfig(
    m=16, ef_construct=48, full_scan_threshold=4_000, max_indexing_threads=1, payload_m=0
)
_LOWEST_PRIORITY = 19


@dataclass(frozen=True)
class _Build:
    """Building a graph holds the GIL for minutes, so another process does it, on a copy."""

    user: str
    process: subprocess.Popen[bytes]
    missed: list[Entry] = field(default_factory=list)


class EdgeVectors:
    def __init__(self, folder: Path, graph_after: int) -> None:
        self._folder, self._graph_after = folder, graph_after
        self._shards: dict[str, edge.EdgeShard] = {}
        self._written: set[str] = set()
        self._build: _Build | None = None
        # Searches wait only while a shard is opened or closed, not for a flush or a copy.
        self._writing, self._handles = threading.Lock(), threading.RLock()
        self._copy = folder / f".building-{os.getpid()}"
        for leftover in folder.glob(".*"):
            shutil.rmtree(leftover, ignore_errors=True)

    def put(self, user: str, entries: Sequence[Entry]) -> None:
        with self._writing:
            size = next((len(entry.chunks[0]) for entry in entries if entry.chunks), None)
            if shard := self._shard(user) or (size and self._create(user, size)):
                _write(shard, entries)
                self._written.add(user)
            if self._build and self._build.user == user:
                self._build.missed.extend(entries)

    def nearest(
        self, user: str, vector: Sequence[float], scope: Scope, limit: int
    ) -> dict[int, float]:
        query = edge.Query.Nearest(list(vector))
        request = edge.QueryRequest(limit=limit, query=query, filter=_filter(scope))
        with self._handles:
            shard = self._shard(user)
            return by_memory((p.id, p.score) for p in shard.query(request)) if shard else {}

    def has(self, user: str) -> bool:
        return self._shard(user) is not None

    def drop(self, user: str) -> None:
        with self._writing, self._handles:
            if self._build and self._build.user == user:
                self._end_build()
            if shard := self._shards.pop(user, None):
                shard.close()
            shutil.rmtree(self._folder / user, ignore_errors=True)

    def tidy(self) -> bool:
        with self._writing:
            if self._build and self._build.process.poll() is not None:
                self._swap(self._build)
            while self._written and not self._build:
                self._build_if_due(self._written.pop())
            return self._build is not None

    def close(self) -> None:
        with self._writing, self._handles:
            self._end_build()
            while self._shards:
                self._shards.popitem()[1].close()

    def _shard(self, user: str) -> edge.EdgeShard | None:
        with self._handles:
            if user not in self._shards and (self._folder / user).is_dir():
                try:
                    self._shards[user] = edge.EdgeShard.load(str(self._folder / user))
                    self._written.add(user)
                except Exception as error:  # Edge raises nothing narrower
                    log.warning("damaged vectors are built again", error=str(error))
                    shutil.rmtree(self._folder / user)
            return self._shards.get(user)

    def _create(self, user: str, size: int) -> edge.EdgeShard:
        half = edge.VectorStorageDatatype.Float16
        config = edge.EdgeConfig(
            vectors=edge.EdgeVectorParams(size, edge.Distance.Dot, datatype=half),
            hnsw_config=_GRAPH,
            optimizers=edge.EdgeOptimizersConfig(default_segment_number=1, indexing_threshold=1),
            max_search_threads=1,
            wal_enabled=False,  # each write is flushed, and one that was cut short is repeated
        )
        with self._handles:
            (self._folder / user).mkdir(mode=0o700, parents=True)
            shard = self._shards[user] = edge.EdgeShard.create(str(self._folder / user), config)
        kinds = {"labels": edge.PayloadSchemaType.Keyword, "at": edge.PayloadSchemaType.Float}
        for name, kind in kinds.items():
            shard.update(edge.UpdateOperation.create_field_index(name, kind))
        return shard

    def _build_if_due(self, user: str) -> None:
        info = shard.info() if (shard := self._shard(user)) else None
        if info and info.points_count - info.indexed_vectors_count >= self._graph_after:
            shutil.copytree(self._folder / user, self._copy)
            command = [sys.executable, "-P", "-m", __name__, str(self._copy)]
            self._build = _Build(user, subprocess.Popen(command))

    def _swap(self, build: _Build) -> None:
        """A crash half way leaves no shard, which is noticed and built again."""
        if build.process.returncode == 0:
            built = edge.EdgeShard.load(str(self._copy))
            _write(built, list({entry.number: entry for entry in build.missed}.values()))
            built.close()
            with self._handles:
                self._shards.pop(build.user).close()
                retired = (self._folder / build.user).rename(self._folder / ".retired")
                self._copy.rename(self._folder / build.user)
            shutil.rmtree(retired)
        else:
            log.warning("the search graph was not built", status=build.process.returncode)
        self._written.discard(build.user)
        self._end_build()

    def _end_build(self) -> None:
        if self._build:
            self._build.process.kill()
            self._build.process.wait()
            self._build = None
        shutil.rmtree(self._copy, ignore_errors=True)


def _write(shard: edge.EdgeShard, entries: Sequence[Entry]) -> None:
    unused = [point for entry in entries for point in entry.unused_points]
    points = [edge.Point(n, v, each.payload) for each in entries for n, v in each.points.items()]
    shard.update(edge.UpdateOperation.delete_points(list(unused)))
    shard.update(edge.UpdateOperation.upsert_points(points))
    shard.flush()


def _filter(scope: Scope) -> edge.Filter | None:
    def labelled(labels: Sequence[str]) -> edge.FieldCondition:
        return edge.FieldCondition("labels", match=edge.MatchAny(list(labels)))

    must = [labelled(group) for group in scope.groups]
    if scope.since is not None or scope.until is not None:
        period = edge.RangeFloat(gte=scope.since, lte=scope.until)
        must.append(edge.FieldCondition("at", range=period))
    must_not = [labelled(scope.without)] if scope.without else []
    return edge.Filter(must=[*must], must_not=[*must_not]) if must or must_not else None


if __name__ == "__main__":
    os.nice(_LOWEST_PRIORITY)
    copy = edge.EdgeShard.load(sys.argv[1])
    copy.optimize()
    copy.close()

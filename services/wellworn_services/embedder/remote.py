"""Vectors on a Qdrant server, which replicas can share."""

from collections.abc import Sequence

from qdrant_client import QdrantClient, models

from wellworn_core.embedding import Scope
from wellworn_services.embedder.vectors import Entry, by_memory


class RemoteVectors:
    def __init__(self, client: QdrantClient) -> None:
        self._client = client

    def put(self, user: str, entries: Sequence[Entry]) -> None:
        points = [
            models.PointStruct(id=number, vector=vector, payload=entry.payload)
            for entry in entries
            for number, vector in entry.points.items()
        ]
        if self.has(user):
            unused = [point for entry in entries for point in entry.unused_points]
            self._client.delete(_collection(user), models.PointIdsList(points=[*unused]))
        elif points:
            self._create(user, next(len(entry.chunks[0]) for entry in entries if entry.chunks))
        if points:
            self._client.upsert(_collection(user), points)

    def nearest(
        self, user: str, vector: Sequence[float], scope: Scope, limit: int
    ) -> dict[int, float]:
        if not self.has(user):
            return {}
        found = self._client.query_points(
            _collection(user),
            list(vector),
            query_filter=_filter(scope),
            limit=limit,
            with_payload=False,
        )
        return by_memory((point.id, point.score) for point in found.points)

    def has(self, user: str) -> bool:
        return self._client.collection_exists(_collection(user))

    def drop(self, user: str) -> None:
        self._client.delete_collection(_collection(user))

    def tidy(self) -> bool:
        """The server builds its own graphs."""
        return False

    def close(self) -> None:
        self._client.close()

    def _create(self, user: str, size: int) -> None:
        vectors = models.VectorParams(size=size, distance=models.Distance.DOT)
        self._client.create_collection(_collection(user), vectors)
        kinds = {"labels": models.PayloadSchemaType.KEYWORD, "at": models.PayloadSchemaType.FLOAT}
        for name, kind in kinds.items():
            self._client.create_payload_index(_collection(user), name, kind)


def _collection(user: str) -> str:
    return f"wellworn-{user}"


def _filter(scope: Scope) -> models.Filter:
    def labelled(labels: Sequence[str]) -> models.FieldCondition:
        return models.FieldCondition(key="labels", match=models.MatchAny(any=list(labels)))

    must = [labelled(group) for group in scope.groups]
    if scope.since is not None or scope.until is not None:
        period = models.Range(gte=scope.since, lte=scope.until)
        must.append(models.FieldCondition(key="at", range=period))
    return models.Filter(must=[*must], must_not=[labelled(scope.without)] if scope.without else [])

"""The contract of a vector store, which every adapter passes."""

from contextlib import closing, contextmanager

import httpx
import numpy as np
import pytest
from qdrant_client import QdrantClient

from tests.servers import _container, _docker_answers, wait_until
from wellworn_core.embedding import Scope
from wellworn_services.embedder.edge import EdgeVectors
from wellworn_services.embedder.remote import RemoteVectors
from wellworn_services.embedder.vectors import Entry

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect")

QDRANT_IMAGE = "qdrant/qdrant:latest"
EAST, NORTH, UP, NORTH_EAST = [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0.6, 0.8, 0, 0]


@contextmanager
def qdrant(folder):
    """A real server where Docker answers, and otherwise the client's own local mode."""
    if not _docker_answers():
        yield lambda: QdrantClient(path=str(folder))
        return

    def ready():
        try:
            return httpx.get(f"{url}/readyz", trust_env=False).is_success
        except httpx.TransportError:
            return False

    quiet = {"QDRANT__TELEMETRY_DISABLED": "true"}
    with _container(QDRANT_IMAGE, 6333, "./entrypoint.sh", **quiet) as (host, port):
        url = f"http://{host}:{port}"
        wait_until(ready)
        yield lambda: QdrantClient(url)


@pytest.fixture(params=["edge", "client"])
def opened(request, tmp_path):
    if request.param == "edge":
        yield lambda: closing(EdgeVectors(tmp_path, 10_000))
        return
    with qdrant(tmp_path) as client:
        yield lambda: closing(RemoteVectors(client()))


@pytest.fixture
def vectors(opened):
    with opened() as store:
        yield store


def test_the_nearest_come_first_each_with_its_best_chunk(vectors):
    vectors.put("ada", [Entry(1, [NORTH]), Entry(2, [UP, EAST]), Entry(3, [NORTH_EAST])])
    found = vectors.nearest("ada", EAST, Scope(), 10)
    assert list(found) == [2, 3, 1]
    assert list(found.values()) == pytest.approx([1, 0.6, 0], abs=1e-3)
    assert list(vectors.nearest("ada", EAST, Scope(), 1)) == [2]


def test_putting_again_replaces_every_chunk_and_no_chunks_removes(vectors):
    vectors.put("ada", [Entry(1, [UP, EAST]), Entry(2, [EAST])])
    vectors.put("ada", [Entry(1, [NORTH]), Entry(2, []), Entry(3, [])])
    assert vectors.nearest("ada", EAST, Scope(), 10) == {1: 0}


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        (Scope(groups=(("a", "b"),)), {1, 2}),
        (Scope(groups=(("a",), ("b",))), {2}),
        (Scope(without=("b", "c")), {1}),
        (Scope(since=20), {2, 3}),
        (Scope(since=11, until=20), {2}),
        (Scope(groups=(("unknown",),)), set()),
    ],
)
def test_a_scope_admits_the_same_here_as_everywhere(vectors, scope, expected):
    entries = [
        Entry(1, [EAST], ["a"], 10),
        Entry(2, [UP], ["a", "b"], 20),
        Entry(3, [UP], ["c"], 30),
    ]
    vectors.put("ada", entries)
    assert set(vectors.nearest("ada", EAST, scope, 10)) == expected
    assert {each.number for each in entries if scope.admits(each.labels, each.at)} == expected


def test_users_share_nothing_and_one_can_be_dropped_for_vectors_of_another_size(vectors):
    vectors.put("ada", [Entry(1, [EAST])])
    vectors.put("bo", [Entry(2, [EAST])])
    vectors.drop("ada")
    vectors.drop("nobody")
    assert not vectors.has("ada")
    assert vectors.nearest("ada", EAST, Scope(), 10) == {}
    vectors.put("ada", [Entry(3, [[1, 0]])])
    assert list(vectors.nearest("ada", [1, 0], Scope(), 10)) == [3]
    assert list(vectors.nearest("bo", EAST, Scope(), 10)) == [2]


def test_what_was_put_is_there_after_reopening(opened):
    with opened() as vectors:
        vectors.put("ada", [Entry(1, [EAST], ["a"])])
    with opened() as vectors:
        assert list(vectors.nearest("ada", EAST, Scope(groups=(("a",),)), 10)) == [1]


def test_edge_keeps_the_changes_made_while_another_process_builds_its_graph(tmp_path):
    points = np.random.default_rng(1).normal(size=(2_000, 4))
    points = (points / np.linalg.norm(points, axis=1, keepdims=True)).tolist()
    with closing(EdgeVectors(tmp_path, graph_after=1_000)) as vectors:
        vectors.put("ada", [Entry(n, [point]) for n, point in enumerate(points)])
        assert vectors.tidy()
        vectors.put("ada", [Entry(7, []), Entry(5_000, [EAST])])
        wait_until(lambda: not vectors.tidy(), 120)
        assert list(vectors.nearest("ada", EAST, Scope(), 1)) == [5_000]
        assert 7 not in vectors.nearest("ada", points[7], Scope(), 5)
        assert 8 in vectors.nearest("ada", points[8], Scope(), 5)
    assert [path.name for path in tmp_path.iterdir()] == ["ada"]
    with closing(EdgeVectors(tmp_path, graph_after=1_000)) as vectors:
        assert vectors.has("ada")
        assert not vectors.tidy(), "the graph was kept, so none is due"

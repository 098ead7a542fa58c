import pytest

from tests.memories import Memories, embedder, graph


@pytest.fixture
async def ada(settings, start, bus):
    """Memory-graph alone, so that search is by keyword."""
    await start(graph(settings))
    return Memories(bus)


@pytest.fixture
async def meaning(ada, settings, start):
    await start(embedder(settings))

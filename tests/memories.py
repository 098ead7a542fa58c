"""Memory-graph and the embedder in the test's own process, with the real model."""

from dataclasses import dataclass, replace
from functools import cache

from tests.bus import eventually
from wellworn_core import memory_queries as queries
from wellworn_core.catalogue import EMBEDDER, health_subject
from wellworn_core.errors import Unavailable
from wellworn_core.memory import Filters, Search, Submission
from wellworn_core.replies import ServiceHealth
from wellworn_runtime import wire
from wellworn_runtime.bus import Bus
from wellworn_services.embedder import app as embedder_app
from wellworn_services.embedder import download
from wellworn_services.embedder.settings import EmbedderSettings, ModelSettings
from wellworn_services.memory_graph import app as graph_app
from wellworn_services.memory_graph.settings import MemorySettings


@cache
def model_files():
    download.fetch(ModelSettings())
    return download.expected(ModelSettings())


def embedder(settings, **changes):
    model_files()
    return embedder_app.build(EmbedderSettings(**dict(settings) | changes))


def graph(settings):
    # Loading the model on a busy machine must not look like an outage.
    return graph_app.build(MemorySettings(**dict(settings), embedder_seconds=30))


@dataclass(frozen=True)
class Memories:
    """One user's view."""

    bus: Bus
    user: str = "ada"

    def of(self, user):
        return replace(self, user=user)

    async def ask(self, kind, **fields):
        return await self.bus.ask(kind(user=self.user, **fields))

    async def store(self, content, **fields):
        memory = Submission(content=content, **fields)
        return (await self.ask(queries.StoreMemory, memory=memory)).id

    async def search(self, query, top_k=10, mode="semantic", spaces=None, goal="", **filters):
        search = Search(
            query=query,
            top_k=top_k,
            mode=mode,
            spaces=spaces,
            goal=goal,
            filters=Filters(**filters),
        )
        return await self.ask(queries.SearchMemories, search=search)

    async def ids(self, query, **options):
        return [hit.id for hit in (await self.search(query, **options)).results]

    async def embedded(self):
        """Returns when the embedder has caught up."""

        async def done():
            found = await self.search("anything", include_archived=True)
            return not found.notice and not await self.backlog(EMBEDDER)

        await eventually(done, 90)

    async def backlog(self, service):
        try:
            body = await self.bus.request(health_subject(service), b"", 10)
        except Unavailable:
            return 1
        return wire.decode(ServiceHealth, body).backlog

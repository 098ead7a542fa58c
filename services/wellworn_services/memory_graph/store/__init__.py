"""Memory-graph's SQL, one module a table."""

from wellworn_services.memory_graph.store.tables import metadata

__all__ = ["metadata"]

"""Memory-graph's SQL, one module a table."""

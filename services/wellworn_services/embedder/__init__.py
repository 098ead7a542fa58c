"""Text to vectors; the memories nearest to a query; MaxSim on stored token vectors."""

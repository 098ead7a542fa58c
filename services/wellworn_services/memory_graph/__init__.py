"""What is relevant now: memories and their edges, search, context and curation."""

"""The hot tier: the skills that are loaded now, and their working memory, in Redis."""

"""Which built-in specialist a request calls for, whatever its subject.

A request is mostly about its subject, so it is seldom close to the description of a whole trade.
"""

import re

from wellworn_services.memory_graph.recall.profiles import REQUEST_LENGTH

_JOB = re.compile(
    r"\b(?:(?P<debugger>debug\w*|fix|bugs?|fail\w*|errors?|exceptions?|crash\w*|broken|flaky)"
    r"|(?P<coder>implement|refactor|rename|^add)"
    r"|(?P<tester>tests?|coverage)"
    r"|(?P<reviewer>review|audit)"
    r"|(?P<documenter>docs|document(?:ation)?|docstrings?|readme|changelog)"
    r"|(?P<architect>architecture|design)"
    r"|(?P<researcher>research|investigate))\b",
    re.IGNORECASE,
)


def specialist_for(request: str) -> tuple[str, str] | None:
    """The skill's name, and the first word that calls for one."""
    found = _JOB.search(request[:REQUEST_LENGTH])
    return (f"{found.lastgroup}-specialist", found[0]) if found else None

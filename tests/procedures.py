"""A small history in which one procedure and one pitfall repeat."""

import json

from tests.builders import SHOP, bash, edit, invocation

PROCEDURE = ("just new-migration", "just migrate", "just generate-client")
MISSING = "bash: pytest: command not found"
_COLUMNS = ["colour", "weight", "origin", "rating", "shelf", "batch", "owner", "width", "depth"]


def migration(day, request=None, project=SHOP):
    column = _COLUMNS[day % len(_COLUMNS)]
    return invocation(
        request or f"Add a {column} column to the products table",
        edit("shop/models.py"),
        f"just new-migration add_{column}",
        *PROCEDURE[1:],
        bash("pytest", MISSING, "failed"),
        bash("uv run pytest", "12 passed in 0.4s"),
        day=day,
        project=project,
    )


def as_run_record(each):
    return {
        "run": each.session.id,
        "project": each.session.project.name,
        "started_at": each.started_at.isoformat(),
        "request": each.request,
        "steps": [
            {"tool": s.tool, "input": s.input, "ok": s.status == "ok", "output": s.output}
            for s in each.steps
        ],
    }


def write_run_records(path, invocations):
    path.write_text("".join(json.dumps(as_run_record(each)) + "\n" for each in invocations))
    return path

"""Writes invocations as Claude Code would have recorded them."""

import json
from uuid import NAMESPACE_URL, uuid5


def transcript(invocation, cwd):
    """Its records, with ids that depend on the folder and the invocation."""
    session = str(uuid5(NAMESPACE_URL, f"{cwd} {invocation.id}"))

    def record(kind, content, name, at):
        return {
            "type": kind,
            "sessionId": session,
            "uuid": str(uuid5(NAMESPACE_URL, f"{session} {name}")),
            "cwd": str(cwd),
            "timestamp": at.isoformat(),
            "message": {"role": kind, "content": content},
        }

    records = [record("user", invocation.request, "request", invocation.started_at)]
    for number, step in enumerate(invocation.steps):
        call = f"toolu_{uuid5(NAMESPACE_URL, f'{session} {number}').hex}"
        use = {"type": "tool_use", "id": call, "name": step.tool, "input": step.input}
        result = {"type": "tool_result", "tool_use_id": call, "content": step.output}
        result["is_error"] = step.status != "ok"
        records.append(record("assistant", [use], call, step.at))
        records.append(record("user", [result], f"{call} result", step.at))
    return records


def write_transcripts(folder, invocations, cwd):
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for invocation in invocations:
        records = transcript(invocation, cwd)
        paths.append(folder / f"{records[0]['sessionId']}.jsonl")
        paths[-1].write_text("".join(json.dumps(record) + "\n" for record in records))
    return paths

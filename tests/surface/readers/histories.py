"""Small histories in each format, and ways to read them."""

import hashlib
import json

from wellworn.readers import Skipped, read
from wellworn_core.activity import Activity

ROOT = "/Users/ana/shop"
AT = "2026-03-21T10:00:00Z"


def unique(number):
    return f"toolu_01{hashlib.sha256(str(number).encode()).hexdigest()[:22]}"


def save(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


class Reading:
    def __init__(self, path, project=None):
        self.all = list(read(path, project))
        self.parts = [it for it in self.all if isinstance(it, Activity)]
        self.skipped = [(it.line, it.reason) for it in self.all if isinstance(it, Skipped)]
        self.steps = [step for part in self.parts for step in part.steps]
        self.prompts = [(it.kind, it.text) for part in self.parts for it in part.prompts]
        self.calls = [(it.tool, it.command or it.path, it.status) for it in self.steps]


def turn(kind, content, **fields):
    record = {"type": kind, "sessionId": "s1", "cwd": ROOT, "timestamp": AT, "isSidechain": False}
    return record | {"message": {"role": kind, "content": content}} | fields


def use(call_id, command, **fields):
    block = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}
    return turn("assistant", [block], **fields)


def answer(call_id, output, failed=False, **fields):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
    return turn("user", [block], **fields)


def run(**fields):
    step = {"tool": "Bash", "input": {"command": "make"}, "ok": False, "output": "Exit code 2\nred"}
    return {"run": "r1", "started_at": AT, "request": "Fix the café", "steps": [step]} | fields


def codex(envelope, at=AT, **payload):
    return {"timestamp": at, "type": envelope, "payload": payload}


def codex_call(call_id, name, arguments, output, at=AT):
    given = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return [
        codex(
            "response_item", at, type="function_call", call_id=call_id, name=name, arguments=given
        ),
        codex("response_item", at, type="function_call_output", call_id=call_id, output=output),
    ]


def gemini_call(name, args, output, status="success"):
    result = [{"functionResponse": {"response": {"output": output}}}]
    return {"id": f"{name}-1", "name": name, "args": args, "status": status, "result": result}


def gemini_chat(*calls):
    return {
        "sessionId": "g1",
        "projectHash": hashlib.sha256(ROOT.encode()).hexdigest(),
        "messages": [
            {"id": "m1", "timestamp": AT, "type": "user", "content": "Fix the café"},
            {"id": "m2", "timestamp": AT, "type": "gemini", "toolCalls": list(calls)},
        ],
    }


def atif_step(commands, results, **fields):
    calls = [
        {"tool_call_id": f"call_{n}", "function_name": "bash", "arguments": {"command": command}}
        for n, command in enumerate(commands)
    ]
    return {"source": "agent", "tool_calls": calls, "observation": {"results": results}} | fields


def trajectory(*steps, **fields):
    request = {"source": "user", "timestamp": AT, "message": "Fix the café"}
    return {"schema_version": "ATIF-v1.7", "session_id": "a1", "steps": [request, *steps]} | fields


# In each, the person says "Fix the café" and `make` fails with code 2, printing "red".
SAMPLES = {
    "claude-code": [
        turn("user", "Fix the café"),
        use("t1", "make"),
        answer("t1", "Exit code 2\nred", failed=True),
    ],
    "run-record": [run(outcome="partial_success", surface="web")],
    "codex": [
        codex("session_meta", id="c1", cwd=ROOT),
        codex("event_msg", type="user_message", message="Fix the café"),
        *codex_call(
            "call_1", "shell", {"command": ["bash", "-lc", "make"]}, "Exit code: 2\nOutput:\nred"
        ),
    ],
    "gemini": [
        gemini_chat(
            gemini_call("run_shell_command", {"command": "make"}, "Output: red\nExit Code: 2")
        )
    ],
    "atif": [trajectory(atif_step(["make"], [{"content": "red", "extra": {"exit_code": 2}}]))],
}

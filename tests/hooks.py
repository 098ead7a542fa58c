"""Hook payloads as Claude Code writes them, and a server that does as a test says."""

import json
import secrets
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

from wellworn_core.api import ActivityUpload


def call_id():
    return f"toolu_{secrets.token_hex(12)}"


@dataclass
class Payloads:
    """One session's."""

    cwd: object
    session: str = field(default_factory=lambda: str(uuid4()))

    def event(self, name, **fields):
        return {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": name} | fields

    def prompt(self, text, **fields):
        return self.event("UserPromptSubmit", prompt=text, prompt_id=str(uuid4())) | fields

    def call(self, tool, given, response=None, **fields):
        named = {"tool_name": tool, "tool_input": given, "tool_use_id": call_id()}
        return self.event("PostToolUse", **named, tool_response=response) | fields

    def bash(self, command, stdout="", **fields):
        return self.call("Bash", {"command": command}, {"stdout": stdout, "stderr": ""}, **fields)

    def failure(self, command, error, **fields):
        named = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": call_id()}
        return self.event("PostToolUseFailure", **named, error=error) | fields

    def batch(self, *calls):
        """Each call is a payload, and the text that the model read."""
        names = ("tool_name", "tool_input", "tool_use_id")
        listed = [{n: it[n] for n in names} | {"tool_response": read} for it, read in calls]
        return self.event("PostToolBatch", tool_calls=listed)


def pipe(wellworn, *payloads):
    """Run a hook for each. Return what the last one told the agent."""
    for payload in payloads:
        done = wellworn("hook", stdin=json.dumps(payload))
        assert done.stderr == ""
    if not done.stdout:
        return ""
    output = json.loads(done.stdout)["hookSpecificOutput"]
    assert output["hookEventName"] == payload["hook_event_name"]
    return output["additionalContext"]


def with_variables(wellworn, **variables):
    return replace(wellworn, variables=wellworn.variables | variables)


def spooled(wellworn):
    files = sorted((wellworn.home.path / "spool").glob("*/*.jsonl"))
    lines = [line for file in files for line in file.read_bytes().split(b"\n") if line]
    return [ActivityUpload.model_validate_json(line) for line in lines]


class FakeServer(ThreadingHTTPServer):
    """While `answering` is clear, it accepts and never answers."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answering = threading.Event()
        self.answering.set()
        self.status = 202
        self.notes = []
        self.requests = []
        self.stored = []

    def handle_error(self, *_):
        """A hook that has given up closes its connection."""

    def client(self, wellworn, token="first-token"):
        return with_variables(wellworn, WELLWORN_URL=self.url, WELLWORN_TOKEN=token)

    def commands(self):
        return [step.command for it in self.stored for part in it.parts for step in part.steps]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        server = self.server
        server.requests.append((self.path, self.headers["Authorization"], json.loads(body)))
        if not server.answering.is_set():
            server.answering.wait()
            return
        is_advice = self.path.endswith("/v1/advice")
        if not is_advice and server.status == 202:
            server.stored.append(ActivityUpload.model_validate_json(body))
        reply = json.dumps({"notes": server.notes}).encode()
        self.send_response(200 if is_advice else server.status)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in (reply[:5], reply[5:], b""):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))

    def log_message(self, *_):
        pass


@contextmanager
def fake_server(tls=None):
    with FakeServer() as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()

"""How long a hook takes, beside `python -c pass` in the same run.

python -m tests.benchmarks.hook_speed [ROUNDS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import platformdirs

from tests.command_line import CommandLine
from tests.hooks import Payloads, fake_server
from tests.procedures import MISSING, migration
from tests.product.transcripts import write_transcripts
from wellworn import stack

_OUTPUT = "".join(f"tests/test_cart_{n}.py ........ [{n:3}%]\n" for n in range(100))
# Between two tool calls a model thinks, and what the last hook left to the background ends.
_PAUSE_SECONDS = 0.05


def _payloads(session):
    edit = {"file_path": f"{session.cwd}/shop/cart.py", "old_string": "a", "new_string": "b"}
    return {
        "edit (records)": session.call("Edit", edit, {"originalFile": _OUTPUT}),
        "command (records, asks)": session.bash("uv run pytest -q | tail -100", _OUTPUT),
        "failure (records, asks)": session.failure("pytest", f"Exit code 127\n{MISSING}"),
        "prompt (records, asks)": session.prompt("Make the cart keep its items after a login"),
    }


def _milliseconds(command, environment, stdin=""):
    time.sleep(_PAUSE_SECONDS)
    start = time.perf_counter()
    subprocess.run(command, env=environment, input=stdin.encode(), capture_output=True, check=True)
    return (time.perf_counter() - start) * 1000


def _measure(state, wellworn, project, rounds):
    session, environment = Payloads(project), wellworn.environment
    bare, times = [], {}
    for _ in range(rounds):
        bare.append(_milliseconds([sys.executable, "-c", "pass"], environment))
        for name, payload in _payloads(session).items():
            took = _milliseconds([wellworn.program, "hook"], environment, json.dumps(payload))
            times.setdefault(name, []).append(took)
    floor = statistics.median(bare)
    print(f"\n{state}: python -c pass takes {floor:.1f} ms")
    for name, each in times.items():
        median = statistics.median(each)
        print(
            f"  {name:24} median {median:5.1f} ms  {median / floor:.1f}x  most {max(each):4.0f} ms"
        )


def main(rounds):
    os.environ.setdefault("XDG_CACHE_HOME", str(platformdirs.user_cache_path()))
    for name in ("WELLWORN_URL", "WELLWORN_TOKEN", "CLAUDE_CONFIG_DIR"):
        os.environ.pop(name, None)
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores, {rounds} rounds")
    with tempfile.TemporaryDirectory() as name:
        wellworn, project = CommandLine(Path(name)), Path(name, "shop")
        subprocess.run(["git", "init", "-q", project], check=True)
        remote = ["remote", "add", "origin", "git@example.com:acme/shop.git"]
        subprocess.run(["git", "-C", project, *remote], check=True)
        _measure("Stack down", wellworn, project, rounds)
        try:
            write_transcripts(Path(name, "history"), map(migration, range(5)), project)
            wellworn("learn", Path(name, "history"))
            _measure("Stack up", wellworn, project, rounds)
        finally:
            stack.stop(wellworn.home)
        with fake_server() as server:
            server.answering.clear()
            _measure("Server stalls", server.client(wellworn), project, rounds)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)

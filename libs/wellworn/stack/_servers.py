"""How nats-server and redis-server are configured, and how to tell that one answers."""

import json
import socket
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

LOOPBACK = "127.0.0.1"
NATS_USER = "wellworn"

# A server on loopback answers in under a millisecond unless it is stalled.
_PROBE_SECONDS = 1.0


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        sockets = [held.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind((LOOPBACK, 0))
        return [each.getsockname()[1] for each in sockets]


# Both servers run in their data folder, so that no path has to survive a configuration syntax.
def nats_config(port: int, password: str) -> str:
    return (
        f'listen: "{LOOPBACK}:{port}"\n'
        'jetstream { store_dir: "." }\n'
        f'authorization {{ user: "{NATS_USER}", password: "{password}" }}\n'
    )


def redis_config(port: int, password: str) -> str:
    return (
        f"bind {LOOPBACK}\nport {port}\nrequirepass {password}\n"
        'appendonly yes\nappendfsync always\nsave ""\n'
    )


def nats_command(program: Path, config: Path) -> list[str]:
    return [str(program), "--config", str(config)]


def redis_command(program: Path, config: Path) -> list[str]:
    return [str(program), str(config)]


def nats_url(port: int, password: str, host: str = LOOPBACK) -> str:
    return f"nats://{NATS_USER}:{password}@{host}:{port}"


def redis_url(port: int, password: str, host: str = LOOPBACK) -> str:
    return f"redis://:{password}@{host}:{port}/0"


def nats_answers(url: str) -> bool:
    parts = urlsplit(url)
    login = json.dumps({"user": parts.username, "pass": parts.password, "verbose": False})
    return _second_line(url, f"CONNECT {login}\r\nPING\r\n") == b"PONG\r\n"


def redis_answers(url: str) -> bool:
    """False too while Redis is still loading its data."""
    return _second_line(url, f"AUTH {urlsplit(url).password}\r\nPING\r\n") == b"+PONG\r\n"


def _second_line(url: str, request: str) -> bytes | None:
    parts = urlsplit(url)
    try:
        with (
            socket.create_connection((parts.hostname, parts.port or 0), _PROBE_SECONDS) as link,
            link.makefile("rb") as lines,
        ):
            link.sendall(request.encode())
            lines.readline()
            return lines.readline()
    except OSError:
        return None

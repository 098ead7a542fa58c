"""`mcp`."""

from pathlib import Path

from wellworn.bridge import Bridge
from wellworn.home import Home


def mcp() -> None:
    """Serve the MCP server context-graph over standard input and output.

    It uses the server at WELLWORN_URL, or else the local stack, which it starts when needed.
    """
    Bridge(Home.locate(), Path.cwd()).serve()

"""The official MCP client, connected to a test's stack over either transport."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

import httpx2
from mcp import Client as McpClient
from mcp import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from wellworn.client import Client
from wellworn.server import running_server


@dataclass
class Agent:
    client: McpClient

    async def __call__(self, tool, meta=None, **arguments):
        """A call's structured result, which the client has checked against the tool's schema."""
        result = await self.client.call_tool(tool, arguments, meta=meta)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    async def error(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text


@asynccontextmanager
async def connected(wellworn, transport, mode="auto", token=None, cwd=None):
    """`mode` is `legacy` for a client that starts with `initialize`."""
    if transport == "stdio":
        bridge = StdioServerParameters(
            command=str(wellworn.program),
            args=["mcp"],
            env=wellworn.environment | {"WELLWORN_TOKEN": token or ""},
            cwd=cwd or wellworn.folder,
        )
        async with McpClient(bridge, mode=mode) as client:
            yield Agent(client)
        return
    server = running_server(wellworn.home)
    headers = {"Authorization": f"Bearer {token or server.token}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=60) as http,
        McpClient(
            streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode
        ) as client,
    ):
        yield Agent(client)


def recorded(wellworn):
    """The owner's invocations by id, once all work is done."""
    with Client(running_server(wellworn.home)) as client:
        assert client.wait().dead_letters == 0
        return {invocation.id: invocation for invocation in client.invocations()}

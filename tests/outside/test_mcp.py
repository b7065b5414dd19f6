"""The official Python client, with the handshake of 2025 and without it."""

import asyncio
import json

import httpx2
import pytest
from conftest import BINARY
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

REVISIONS = pytest.mark.parametrize(("mode", "year"), [("legacy", "2025"), ("auto", "2026")])


async def reserve_a_camera(transport, mode, year):
    async with Client(transport, mode=mode) as client:
        assert client.protocol_version.startswith(year)
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["search", "read", "reserve", "finalize", "verify_claim"]

        async def call(tool, is_error=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == is_error, result
            return result.content[0].text

        item = json.loads(await call("search", query="which camera is mirrorless?"))["hits"][0]["document_id"]
        assert json.loads(await call("read", document_id=item))["in_stock"] == 3
        assert "three days" in await call("verify_claim", is_error=True, claim={"quote": "up to four days, and not"})
        proposal = {"outcome": "reserved", "item_id": item, "extract": True}
        assert "reserve it first" in await call("finalize", is_error=True, **proposal)
        receipt = json.loads(await call("reserve", item_id=item, quantity=1))["receipt"]
        assert receipt["id"] in await call("finalize", **proposal)


@REVISIONS
def test_stdio(library, mode, year):
    server = StdioServerParameters(command=BINARY, args=["mcp", "--db", str(library)])
    asyncio.run(reserve_a_camera(server, mode, year))


@REVISIONS
def test_streamable_http(server, mode, year):
    async def connect():
        headers = {"authorization": f"Bearer {server.call('Run/StartRun')['token']}"}
        async with httpx2.AsyncClient(headers=headers) as http:
            await reserve_a_camera(streamable_http_client(f"{server.url}/mcp", http_client=http), mode, year)

    asyncio.run(connect())

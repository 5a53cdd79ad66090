"""The MCP server, through the official client, with and without the older handshake."""

import asyncio
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from readroom_daemon.tools.registry import tools_for
from tests.support.repos import commit, git
from tests.support.scripted_ollama import Reply

REVISIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}
either_mode = pytest.mark.parametrize("mode", REVISIONS)
ASK = {"repo": "shop", "question": "What is TAX_RATE?"}
CALLS = {
    "search_code": ({"query": "TAX_RATE ="}, "billing/tax.py:1: TAX_RATE = 0.21"),
    "read_file": ({"path": "billing/tax.py", "end_line": None}, "4: def add_tax(net):"),
    "list_files": ({"ref": ""}, "billing/"),
    "find_code": ({"query": "add tax"}, "def add_tax"),
    "outline": ({"symbol": "add_tax"}, "billing/tax.py:4-5"),
}


@asynccontextmanager
async def connected(shop, user, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {user.token}"}, timeout=60) as http,
        Client(streamable_http_client(f"{shop.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


@either_mode
async def test_every_tool_is_listed_runs_and_is_audited(shop, mode):
    async with connected(shop, shop.alice, mode) as client:
        assert client.protocol_version == REVISIONS[mode]
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools.keys() == {*tools_for([]), "list_repos", "ask"}
        assert all(tool.annotations.read_only_hint for tool in tools.values())
        assert tools["search_code"].input_schema["required"] == ["repo", "query"]
        listed = await client.call_tool("list_repos")
        assert [each["name"] for each in listed.structured_content["repos"]] == ["shop"]
        for name, (arguments, expected) in CALLS.items():
            result = await client.call_tool(name, {"repo": "shop", **arguments})
            assert expected in result.content[0].text
            assert result.structured_content["complete"]
    assert [record["tool"] for record in shop.audit("tool.called")] == list(CALLS)
    assert len(shop.audit("session.started")) == 1


async def test_a_ref_picks_a_branch_and_history_follows_the_grant(shop):
    git(shop.source, "switch", "--create", "next")
    commit(shop.source, {"new.txt": "news\n"}, "Add the news")
    git(shop.source, "switch", "main")
    shop.grant("bob", history=True)
    async with connected(shop, shop.alice) as alice, connected(shop, shop.bob) as bob:
        reading = {"repo": "shop", "path": "new.txt"}
        assert (await alice.call_tool("read_file", reading)).is_error
        assert not (await alice.call_tool("read_file", reading | {"ref": "next"})).is_error
        logging = reading | {"ref": "next", "mode": "log"}
        assert (await alice.call_tool("history", logging)).is_error
        assert "history" in [tool.name for tool in (await bob.list_tools()).tools]
        assert "Add the news" in (await bob.call_tool("history", logging)).content[0].text


async def test_refusals_are_results_that_name_the_cause(shop):
    async def refusal(client, tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async with connected(shop, shop.bob) as bob, connected(shop, shop.alice) as alice:
        hidden = await refusal(bob, "list_files", repo="shop")
        assert hidden == await refusal(bob, "list_files", repo="nothing")
        assert "`repo`" in await refusal(alice, "list_files")
        assert "`query`" in await refusal(alice, "search_code", repo="shop")
        assert "no branch" in await refusal(alice, "list_files", repo="shop", ref="gone")
        with pytest.raises(MCPError, match="No such tool"):
            await alice.call_tool("write_file", {"repo": "shop"})
    reasons = [record["reason"] for record in shop.audit("access.denied")]
    assert reasons == ["no_grant", "no_such_repo", "no_such_ref"]


@either_mode
async def test_ask_reports_progress_answers_and_stops_when_cancelled(shop, ollama, mode):
    steps = []

    async def note(progress, total, message):
        steps.append(message)

    ollama.queue("It is 0.21, in billing/tax.py:1.", Reply("So", hang=True))
    async with connected(shop, shop.alice, mode) as client:
        result = await client.call_tool("ask", ASK, progress_callback=note)
        assert result.content[0].text.endswith("- `billing/tax.py:1`")
        assert result.structured_content["citations"][0]["verified"]
        assert "The model is writing." in steps
        asking = asyncio.create_task(client.call_tool("ask", ASK))
        await ollama.until(lambda: ollama.active)
        asking.cancel()
        await ollama.until(lambda: ollama.abandoned)


async def test_only_the_client_that_made_a_call_can_cancel_it(shop, ollama):
    mine = {"Mcp-Session-Id": "mine"}
    notice = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    call = rpc("tools/call", name="ask", arguments=ASK)
    for user, headers, outcome in (
        (shop.bob, mine, "result"),
        (shop.alice, {"Mcp-Session-Id": "other"}, "result"),
        (shop.alice, mine, "error"),
    ):
        ollama.queue(Reply("So", hold=(hold := asyncio.Event())))
        asking = asyncio.create_task(shop.alice.request("POST", "/mcp", call, headers=mine))
        await ollama.until(lambda: ollama.active)
        assert (await user.request("POST", "/mcp", notice, headers=headers)).status == 202
        hold.set()
        assert outcome in (await asking).body


async def test_wrong_requests_get_json_rpc_errors(shop):
    async def refusal(body=None, method="POST", **options):
        response = await shop.alice.request(method, "/mcp", body, **options)
        return response.status, response.body["error"]["code"]

    stateless = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
    assert await refusal(data=b"{") == (400, -32700)
    assert await refusal([rpc("ping")]) == (400, -32600)
    assert await refusal(rpc("resources/list")) == (200, -32601)
    assert await refusal(rpc("ping"), headers={"MCP-Protocol-Version": "1999"}) == (400, -32022)
    assert await refusal(rpc("tools/list", _meta=stateless)) == (400, -32020)
    assert await refusal(rpc("ping"), headers={"Authorization": "Bearer no"}) == (401, -32600)
    assert await refusal(rpc("ping"), headers={"Origin": "https://a.invalid"}) == (403, -32600)
    assert await refusal(method="GET") == (405, -32600)
    for wanted, agreed in (("2025-06-18", "2025-06-18"), ("1999", "2025-11-25")):
        reply = await shop.alice.request("POST", "/mcp", rpc("initialize", protocolVersion=wanted))
        assert reply.body["result"]["protocolVersion"] == agreed

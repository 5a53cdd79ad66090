"""What holds for every entry of the tool registry. A new tool adds its line to `EXAMPLES`."""

import msgspec
import pytest

from readroom_daemon.tools.arguments import schema
from readroom_daemon.tools.registry import TOOLS
from tests.support.scripted_ollama import calls

EXAMPLES = {
    "search_code": {"query": "TAX_RATE"},
    "read_file": {"path": "billing/tax.py"},
    "list_files": {"path": "billing"},
    "find_code": {"query": "tax rate"},
    "outline": {"path": "billing/tax.py"},
    "references": {"symbol": "TAX_RATE"},
    "history": {"mode": "blame", "path": "billing/tax.py"},
}
"""Arguments for which the tool shows something of billing/tax.py."""

each_tool = pytest.mark.parametrize("name", TOOLS)


@each_tool
def test_its_schema_tells_the_model_what_it_is_for(name):
    function = schema(TOOLS[name].call)["function"]
    assert (function["name"], function["description"][-1]) == (name, ".")
    assert EXAMPLES[name].keys() <= function["parameters"]["properties"].keys()


@each_tool
async def test_every_interface_gets_one_result_and_each_call_is_audited(shop, ollama, name):
    shop.grant("alice", history=True)
    session, tool, arguments = await shop.alice.open(), TOOLS[name], EXAMPLES[name]
    over_http = (await shop.alice.tool(session, name, **arguments)).body
    text = tool.render(msgspec.convert(over_http, tool.call.result), 0).text
    params = {"name": name, "arguments": {"repo": "shop", **arguments}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    over_mcp = (await shop.alice.request("POST", "/mcp", request)).body["result"]
    ollama.queue(calls(name, **arguments))
    await shop.alice.ask(session, "Why?")

    assert over_http.items() <= over_mcp["structuredContent"].items()
    assert over_mcp["content"][0]["text"] == ollama.requests[1]["messages"][-1]["content"] == text
    records = [record for record in shop.audit("tool.called") if record["tool"] == name]
    assert [record["caller"] for record in records] == ["user", "user", "agent"]
    assert all("billing/tax.py" in str(record) for record in records)


async def test_no_tool_shows_what_a_grant_excludes(shop):
    shop.grant("bob", paths=["**"], exclude=["billing/"], history=True)
    session = await shop.bob.open()
    for name in TOOLS:
        await shop.bob.tool(session, name, **EXAMPLES[name])
    records = shop.audit("tool.called")
    assert [record["tool"] for record in records] == list(TOOLS)
    assert "billing" not in str(records)


async def test_every_tool_refuses_an_unknown_argument(shop):
    shop.grant("alice", history=True)
    session = await shop.alice.open()
    for name in TOOLS:
        refused = await shop.alice.tool(session, name, **EXAMPLES[name], colour="red")
        assert refused.refusal == (400, "invalid_arguments")


async def test_a_tool_that_needs_a_grant_is_neither_offered_nor_run_without_it(shop, ollama):
    session = await shop.alice.open()
    await shop.alice.ask(session, "Why?")
    offered = [each["function"]["name"] for each in ollama.requests[0]["tools"]]
    assert offered == list(TOOLS)[: len(offered)]
    for name, tool in TOOLS.items():
        reply = await shop.alice.tool(session, name, **EXAMPLES[name])
        assert (name in offered, reply.status) == ((False, 404) if tool.needs else (True, 200))

"""What the rest of the daemon relies on from any `ModelBackend`.

To add a backend, add its scripted server and a way to read that server's requests to `HOSTS`.
"""

import asyncio
from contextlib import aclosing
from types import SimpleNamespace

import pytest

from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.settings import ModelSettings
from readroom_daemon.llm.backend import GarbledCallError, PromptTooLongError
from readroom_daemon.llm.messages import Function, Message, ToolCall
from readroom_daemon.llm.ollama.backend import OllamaBackend
from readroom_daemon.tools.arguments import schema
from readroom_sandbox.protocol.tools import ReadFile
from tests.support.scripted_ollama import Model as ScriptedModel
from tests.support.scripted_ollama import Reply, ScriptedOllama, calls

OPENING = [Message("system", "Be brief."), Message("user", "What is the rate?")]


def ollama_results(request):
    return [(m["tool_name"], m["content"]) for m in request["messages"] if m["role"] == "tool"]


# A server, the backend for it, and each (tool, result) that a request shows the model.
HOSTS = {"ollama": (ScriptedOllama, OllamaBackend, ollama_results)}


@pytest.fixture(params=HOSTS)
async def host(request):
    server_type, backend_type, results = HOSTS[request.param]
    async with (
        server_type() as server,
        aclosing(backend_type(server.url, ModelSettings())) as backend,
    ):
        model = await backend.inspect("qwen3")
        await model.prepare()
        yield SimpleNamespace(server=server, backend=backend, model=model, results=results)


async def parts_of(host, messages=OPENING, tools=()):
    return [part async for part in host.model.chat(messages, list(tools))]


async def test_a_model_says_what_it_can_do_without_being_run(host):
    assert host.model.calls_tools
    assert 0 < host.model.reply_tokens < host.model.context_tokens
    assert host.server.requests == []


async def test_the_fingerprint_changes_only_with_the_model(host):
    assert (await host.backend.inspect("qwen3")).fingerprint == host.model.fingerprint
    host.server.models["qwen3"] = ScriptedModel(("completion",))
    replaced = await host.backend.inspect("qwen3")
    assert replaced.fingerprint != host.model.fingerprint
    assert not replaced.calls_tools


async def test_a_missing_model_is_named(host):
    with pytest.raises(UnavailableError, match="absent") as caught:
        await host.backend.inspect("absent")
    assert caught.value.code == "model_missing"


async def test_text_and_reasoning_stream_apart_and_totals_come_last(host):
    host.server.queue(Reply("The rate is 0.19.", thinking="Let me see.", prompt_seconds=2))
    *parts, last = await parts_of(host)
    assert "".join(part.text for part in parts) == "The rate is 0.19."
    assert "".join(part.thinking for part in parts) == "Let me see."
    assert not any(part.totals for part in parts)
    assert last.totals.prompt_tokens > 0
    assert last.totals.output_tokens == len(parts)
    assert (last.totals.reading_seconds, last.totals.is_cut) == (2, False)


@pytest.mark.parametrize(("done_reason", "is_cut"), [("length", [True]), (None, [])])
async def test_a_cut_reply_says_so_and_a_broken_one_has_no_totals(host, done_reason, is_cut):
    host.server.queue(Reply("The rate", done_reason=done_reason))
    assert [part.totals.is_cut for part in await parts_of(host) if part.totals] == is_cut


async def test_a_tool_call_arrives_whole(host):
    host.server.queue(calls("read_file", path="tax.py", start_line=3))
    parts = await parts_of(host, tools=[schema(ReadFile)])
    assert [call for part in parts for call in part.calls] == [
        Function("read_file", {"path": "tax.py", "start_line": 3})
    ]


async def test_each_result_reaches_the_model_as_that_of_its_own_call(host):
    made = [ToolCall("a", Function("read_file", {})), ToolCall("b", Function("outline", {}))]
    turn = [
        Message("assistant", "", tool_calls=made),
        Message("tool", "the outline", call_id="b"),
        Message("tool", "the file", call_id="a"),
    ]
    await parts_of(host, [*OPENING, *turn])
    assert sorted(host.results(host.server.requests[0])) == [
        ("outline", "the outline"),
        ("read_file", "the file"),
    ]


async def test_a_prompt_that_does_not_fit_is_refused_and_never_truncated(host):
    with pytest.raises(PromptTooLongError):
        await parts_of(host, [*OPENING, Message("user", "word " * 2 * host.model.context_tokens)])


async def test_a_call_that_the_host_cannot_parse_is_told_from_a_failure(host):
    host.server.queue(Reply(status=500, error="error parsing tool call"))
    with pytest.raises(GarbledCallError):
        await parts_of(host)


@pytest.mark.parametrize("reply", [Reply("Private", error="Private"), Reply("Private", die=True)])
async def test_a_failure_never_quotes_the_model(host, reply):
    host.server.queue(reply)
    with pytest.raises(UnavailableError) as caught:
        await parts_of(host)
    assert "Private" not in caught.value.message


async def test_closing_the_stream_stops_the_model(host):
    host.server.queue(Reply("The rate", hang=True))
    async with aclosing(host.model.chat(OPENING, [])) as parts:
        await anext(parts)
    await host.server.until(lambda: host.server.abandoned)
    assert host.server.active == 0


async def test_cancelling_stops_the_model(host):
    host.server.queue(Reply(hang=True))
    asking = asyncio.create_task(parts_of(host))
    await host.server.until(lambda: host.server.active)
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking
    await host.server.until(lambda: host.server.abandoned)
    assert host.server.active == 0

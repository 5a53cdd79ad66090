"""Whatever Ollama does, the asker is told why, and the next question is answered."""

import asyncio
import json
from itertools import repeat

import pytest

from readroom_daemon.conversations.conversation import Conversation
from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.llm import models
from readroom_daemon.llm.reply import REPLY_CHARS
from tests.support.clock import LONG_SECONDS, skip_ahead
from tests.support.scripted_ollama import Model, Reply


def line(**chunk):
    return json.dumps(chunk).encode() + b"\n"


def endless(data, **reply):
    return Reply(raw=repeat(data * (2**16 // len(data))), **reply)


async def failure_of(asking):
    with pytest.raises(UnavailableError) as caught:
        await asking
    return caught.value


PRIVATE = line(message={"content": "Private words"})
FAULTS = {
    "hangs": (Reply("Private words", hang=True), "ollama_timeout"),
    "dies": (Reply("Private words", die=True), "ollama_disconnected"),
    "fails": (Reply("Private words", error="runner stopped after: Private"), "ollama_failed"),
    "no memory": (Reply(status=500, error="Private needs more memory"), "ollama_out_of_memory"),
    "busy": (Reply(status=503, error="server busy"), "ollama_busy"),
    "a web page": (Reply(raw=[b"<html>Private</html>"]), "ollama_failed"),
    "half a line": (Reply(raw=[PRIVATE, PRIVATE[:-5]]), "ollama_failed"),
    "not UTF-8": (Reply(raw=[PRIVATE, b'{"error": "\xff"}\n']), "ollama_failed"),
    "wrong types": (Reply(raw=[line(message={"content": ["Private"]})]), "ollama_failed"),
    "negative cost": (Reply(raw=[PRIVATE, line(done=True, eval_count=-9)]), "ollama_failed"),
    "absurd cost": (Reply(raw=[PRIVATE, line(done=True, eval_count=10**30)]), "ollama_failed"),
    "an endless line": (endless(b"Private"), "ollama_failed"),
    "endless blank lines": (endless(b"\n"), "ollama_failed"),
    "endless empty chunks": (endless(line()), "ollama_failed"),
    "an endless error": (endless(b"Private", status=500), "ollama_failed"),
}


@pytest.mark.parametrize(("reply", "code"), FAULTS.values(), ids=FAULTS)
async def test_a_failure_is_explained_without_quoting_and_loses_nothing(
    open_desk, ollama, monkeypatch, reply, code
):
    desk = open_desk({"silence_seconds": LONG_SECONDS})
    ollama.queue(reply, "Back again.")
    asking = asyncio.create_task(desk.ask())
    if reply.hang:
        await ollama.until(lambda: ollama.active)
        await skip_ahead(monkeypatch)
    failure = await failure_of(asking)
    assert failure.code == code
    assert "Private" not in failure.message + desk.on_screen
    assert desk.conversation == Conversation()
    assert 0 <= desk.cost.usage.output_tokens <= ollama.requests[0]["options"]["num_predict"]
    assert (await desk.ask()).answer == "Back again."


async def test_endless_text_is_cut_and_says_so(desk, ollama):
    ollama.queue(endless(line(message={"content": "On and on. "})))
    answer = await desk.ask()
    text, note = answer.answer.split("\n\n")
    assert (answer.stop_reason, len(text)) == ("length", REPLY_CHARS)
    assert "cut short" in note
    await ollama.until(lambda: ollama.abandoned == 1)


@pytest.mark.parametrize(
    "message",
    [{"thinking": "Hm. "}, {"tool_calls": [{"function": {"name": "search_code"}}]}],
    ids=["thinking", "calls"],
)
async def test_endless_thinking_or_calls_are_hung_up_on(desk, ollama, message):
    ollama.queue(endless(line(message=message)), "Done.")
    assert (await desk.ask()).answer == "Done."
    await ollama.until(lambda: ollama.abandoned == 1)


async def test_arguments_nested_too_deeply_go_back_as_an_error(desk, ollama):
    query = "[" * 970 + "]" * 970
    call = f'{{"name": "search_code", "arguments": {{"query": {query}}}}}'
    ollama.queue(Reply(raw=[line(message={"content": call}, done=True)]), "Done.")
    assert (await desk.ask()).answer == "Done."
    assert desk.shelf.rejected == ["search_code"]


@pytest.mark.parametrize("context", ["many", -1, [1]])
async def test_a_malformed_description_is_explained(desk, ollama, context):
    ollama.models["qwen3"] = Model(context=context)
    assert "does not reply as Ollama does" in (await failure_of(desk.ask())).message


async def test_a_restart_fails_those_under_way_and_loses_no_slot(desk, ollama):
    ollama.queue(Reply("The rate is", hang=True))
    asking = [asyncio.create_task(failure_of(desk.ask()))]
    await ollama.until(lambda: ollama.active)
    asking += [asyncio.create_task(failure_of(desk.colleague(name).ask())) for name in "bc"]
    await ollama.stop()
    codes = [failure.code for failure in await asyncio.gather(*asking)]
    assert codes == ["ollama_disconnected", "ollama_unreachable", "ollama_unreachable"]
    status = desk.queue.status()
    assert status.running == status.waiting == []
    await ollama.start()
    assert (await desk.ask()).stop_reason == "answered"


async def test_a_restart_between_questions_goes_unnoticed(desk, ollama):
    await desk.ask()
    await ollama.stop()
    await ollama.start()
    assert (await desk.ask()).turns == 1


@pytest.mark.parametrize(
    ("after", "code"), [({}, "model_missing"), ({"qwen3": Model(("completion",))}, "model_changed")]
)
async def test_a_model_that_is_gone_or_changed_costs_one_question(desk, ollama, after, code):
    await desk.ask()
    await ollama.stop()
    ollama.models = after
    await ollama.start()
    assert (await failure_of(desk.ask())).code == code
    ollama.models = {"qwen3": Model(("completion",))}
    assert (await desk.ask()).stop_reason == "answered"


async def test_a_better_model_under_the_same_name_is_soon_used_in_full(desk, ollama, monkeypatch):
    ollama.models["qwen3"] = Model(("completion",), context=4096)
    await desk.ask()
    ollama.models["qwen3"] = Model()
    monkeypatch.setattr(models, "DESCRIPTION_SECONDS", 0)
    await desk.ask()
    sent = [(bool(each["tools"]), each["options"]["num_ctx"]) for each in ollama.requests]
    assert sent == [(False, 4096), (True, 16_384)]

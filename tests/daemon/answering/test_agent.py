import asyncio

import msgspec
import pytest

from readroom_daemon.answering.answer import Text, ToolStep
from readroom_daemon.answering.loop import NO_SOURCES
from readroom_daemon.conversations.conversation import Citation, Conversation, Exchange
from readroom_daemon.core.errors import BusyError, InvalidError, UnavailableError
from readroom_daemon.llm import models
from readroom_daemon.llm.choice import choose_model
from readroom_daemon.llm.queue import Queued
from readroom_sandbox.protocol.wire import Span
from tests.support.clock import LONG_SECONDS, skip_ahead
from tests.support.deployment import eventually
from tests.support.scripted_ollama import Model, Reply, calls, prompt_of


async def test_evidence_lets_a_question_end_in_one_turn(desk, ollama):
    ollama.queue("It is 0.19 (shop/tax.py:1).")
    answer = await desk.ask()
    assert (answer.stop_reason, answer.turns) == ("answered", 1)
    assert answer.citations == [Citation("shop/tax.py", 1, 1, verified=True, cited=True)]
    assert answer.usage.prompt_tokens > answer.usage.output_tokens > 0
    assert "RATE = 0.19" in prompt_of(ollama.requests[0])
    assert desk.events[0] == ToolStep("evidence", "1 passage", [Span("shop/tax.py", 1, 4)])
    assert sum(isinstance(event, Text) for event in desk.events) > 3


async def test_says_so_when_nothing_was_found(desk, ollama):
    desk.shelf.evidence = []
    answer = await desk.ask()
    assert answer.answer.endswith(NO_SOURCES)
    assert answer.citations == []
    assert "Nothing relevant" in prompt_of(ollama.requests[0])


async def test_users_share_a_prefix_that_ends_at_their_own_marker(desk, ollama):
    await desk.ask()
    await desk.ask()
    await desk.colleague("bob").ask()
    first, again, bobs = ollama.requests
    assert (first["messages"][0], first["tools"]) == (bobs["messages"][0], bobs["tools"])
    markers = [each["messages"][1]["content"].split("\n")[0] for each in (first, again, bobs)]
    assert markers[0] == markers[1] != markers[2]


async def test_the_model_is_described_once(desk, ollama):
    for _ in range(3):
        await desk.ask()
    assert ollama.shows == 1


async def test_parameters_in_another_order_are_the_same_model(desk, ollama, monkeypatch):
    monkeypatch.setattr(models, "DESCRIPTION_SECONDS", 0)
    for parameters in ("top_k 20\ntop_p 0.9", "top_p 0.9\ntop_k 20"):
        ollama.models["qwen3"] = Model(parameters=parameters, template="never rendered")
        await desk.ask()
    assert (ollama.shows, ollama.renders) == (2, 1)


async def test_a_stored_conversation_resumes_with_its_history_and_what_was_shown(desk, ollama):
    ollama.queue("Nineteen percent.", "See shop/tax.py:3.")
    await desk.ask()
    stored = msgspec.json.encode(desk.conversation)
    desk.conversation = msgspec.json.decode(stored, type=Conversation)
    desk.shelf.evidence = []
    answer = await desk.ask("Where is it applied?")
    assert desk.shelf.gathered[1].earlier == ["What is the tax rate?", "Nineteen percent."]
    assert "Nineteen percent." in prompt_of(ollama.requests[1])
    assert answer.citations[0].verified
    assert NO_SOURCES not in answer.answer


async def test_a_history_from_outside_verifies_nothing(desk, ollama):
    claim = Citation("shop/cart.py", 5, 5, verified=True, cited=True)
    desk.conversation = Conversation([Exchange("Where?", "[shop/cart.py:5]\nx = 1", [claim])])
    ollama.queue("In shop/cart.py:5.")
    assert not (await desk.ask()).citations[0].verified


async def test_a_model_without_tools_answers_from_evidence(desk, ollama):
    ollama.models["qwen3"] = Model(capabilities=("completion",))
    ollama.queue(calls("read_file", path="shop/cart.py"), "0.19")
    answer = await desk.ask()
    assert (answer.answer, answer.stop_reason) == ("0.19", "answered")
    assert desk.shelf.ran == []
    assert ollama.requests[0]["tools"] == []


async def test_a_session_may_choose_only_an_allowed_model(open_desk, ollama):
    ollama.models["coder:7b"] = Model()
    desk = open_desk({"allowed": ["coder:7b"]})
    await desk.ask(model="Coder:7B")
    assert ollama.requests[0]["model"] == "coder:7b:local"
    assert choose_model(desk.settings, "qwen3:latest") == "qwen3"
    with pytest.raises(InvalidError, match="qwen3, coder:7b"):
        choose_model(desk.settings, "other")


@pytest.mark.parametrize(
    ("model", "setting", "sent"),
    [
        (Model(("completion", "thinking")), "off", False),
        (Model(("completion", "thinking")), "high", True),
        (Model(("completion",)), "on", False),
        (Model(("completion", "thinking"), family="gptoss"), "off", "low"),
        (Model(("completion", "thinking"), family="gptoss"), "high", "high"),
    ],
)
async def test_thinking_is_asked_for_in_the_form_that_the_model_takes(
    open_desk, ollama, model, setting, sent
):
    ollama.models["qwen3"] = model
    await open_desk({"thinking": setting}).ask()
    assert ollama.requests[0]["think"] == sent


@pytest.mark.parametrize("name", ["big:cloud", "big:120b-cloud", "homely"])
async def test_cloud_models_are_refused_before_any_code_is_read(open_desk, ollama, name):
    ollama.models |= {name: Model(), "homely": Model(remote_host="https://cloud.example")}
    desk = open_desk({"name": name})
    with pytest.raises(UnavailableError, match="code would leave"):
        await desk.ask()
    assert ollama.requests == desk.shelf.gathered == []


async def test_a_model_that_becomes_a_cloud_alias_is_sent_nothing_more(desk, ollama):
    await desk.ask()
    ollama.models["qwen3"] = Model(remote_host="https://cloud.example")
    for message in ("no local model", "code would leave"):
        with pytest.raises(UnavailableError, match=message):
            await desk.ask()
    assert len(ollama.requests) == 1


async def test_health_names_what_is_wrong(desk, ollama):
    assert (await desk.models.health()).ready
    ollama.models.clear()
    assert "ollama pull qwen3" in (await desk.models.health()).problem
    await ollama.stop()
    assert "ollama serve" in (await desk.models.health()).problem
    assert ollama.requests == []


async def test_unusual_line_separators_survive_the_stream(desk, ollama):
    ollama.queue("one\u0085two\u2028three")
    assert (await desk.ask()).answer == "one\u0085two\u2028three"


async def test_cancelling_stops_generation_frees_the_slot_and_keeps_the_cost(desk, ollama):
    ollama.queue(Reply("The rate is", hang=True))
    asking = asyncio.create_task(desk.ask())
    await eventually(lambda: desk.on_screen == "The rate is")
    asking.cancel()
    await asyncio.wait([asking])
    await ollama.until(lambda: ollama.abandoned == 1)
    assert desk.queue.status().running == []
    assert desk.conversation == Conversation()
    assert desk.cost.usage.output_tokens == 3
    assert desk.cost.usage.prompt_tokens > 100
    assert desk.cost.model_seconds > 0


async def test_a_question_keeps_its_slot_while_others_see_sources_and_wait(
    open_desk, ollama, monkeypatch
):
    alice, go = open_desk(queue=1), asyncio.Event()
    bob = alice.colleague("bob")
    ollama.queue(Reply(tool_calls=[("search_code", {"query": "RATE"})], hold=go), "A", "B")
    first = asyncio.create_task(alice.ask())
    await ollama.until(lambda: ollama.active)
    second = asyncio.create_task(bob.ask())
    await asyncio.sleep(0)
    assert [type(event) for event in bob.events] == [ToolStep, Queued]
    with pytest.raises(BusyError):
        await alice.colleague("carol").ask()
    await skip_ahead(monkeypatch)
    go.set()
    assert [(await each).answer for each in (first, second)] == ["A", "B"]
    assert alice.cost.queue_seconds < LONG_SECONDS < bob.cost.queue_seconds


async def test_an_answer_leaves_the_conversation_that_it_was_given_unchanged(desk):
    await desk.ask()
    given, stored = desk.conversation, msgspec.json.encode(desk.conversation)
    await desk.ask("And why?")
    assert msgspec.json.encode(given) == stored
    assert len(desk.conversation.exchanges) == 2

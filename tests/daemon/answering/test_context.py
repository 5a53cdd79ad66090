import re

import pytest

from readroom_daemon.answering.prompt import SYSTEM
from readroom_daemon.core.errors import TooLargeError
from tests.support.scripted_ollama import Model, Reply, calls, prompt_of


@pytest.mark.parametrize(
    ("model", "setting", "chosen"),
    [
        (Model(context=200_000), None, 16_384),
        (Model(context=8192), None, 8192),
        (Model(parameters="stop x\nnum_ctx   6000"), None, 6000),
        (Model(parameters="num_ctx 6000"), 20_000, 20_000),
        (Model(context=4096), 20_000, 4096),
    ],
)
async def test_the_context_is_chosen_for_the_model(open_desk, ollama, model, setting, chosen):
    ollama.models["qwen3"] = model
    await open_desk({"context": setting}).ask()
    (request,) = ollama.requests
    assert request["options"]["num_ctx"] == chosen
    assert 0 < request["options"]["num_predict"] <= chosen // 4
    assert request["truncate"] is request["shift"] is False


async def test_a_cut_result_says_how_to_go_on_and_verifies_only_what_was_shown(desk, ollama):
    def cite_both_sides_of_the_cut(request):
        result = request["messages"][-1]["content"]
        cut = int(re.search(r"Go on with start_line=(\d+)", result)[1])
        assert f"item_{cut - 1} " in result
        assert f"item_{cut} " not in result
        return f"shop/cart.py:{cut - 1} and shop/cart.py:{cut}"

    ollama.queue(calls("read_file", path="shop/cart.py"), cite_both_sides_of_the_cut)
    assert [each.verified for each in (await desk.ask()).citations] == [True, False]


async def test_a_refused_prompt_is_shrunk_around_the_question(open_desk, ollama):
    ollama.bytes_per_token = 1.2
    desk = open_desk({"context": 4096})
    desk.shelf.evidence = ["shop/cart.py"]
    answer = await desk.ask("Which items are there?")
    first, *_, last = map(prompt_of, ollama.requests)
    assert len(last) < len(first)
    assert last.startswith(SYSTEM)
    assert "Which items are there?" in last
    assert "Cut to fit" in last
    assert answer.turns == 1
    (source,) = answer.citations
    assert f"item_{source.end_line} " in last
    assert f"item_{source.end_line + 1} " not in last


@pytest.mark.parametrize(("chars", "bytes_per_token"), [(15_000, 4), (3_000, 1)])
async def test_a_question_that_cannot_fit_is_refused(open_desk, ollama, chars, bytes_per_token):
    ollama.bytes_per_token = bytes_per_token
    with pytest.raises(TooLargeError, match="Shorten it"):
        await open_desk({"context": 2048}).ask("x" * chars)


async def test_a_long_conversation_keeps_working_in_a_small_context(open_desk, ollama):
    desk = open_desk({"context": 2048})
    ollama.default = "x" * 1500
    for number in range(12):
        await desk.ask(f"Question number {number}?")
    assert len(ollama.requests) == 12
    last = prompt_of(ollama.requests[-1])
    assert "number 10?" in last
    assert "number 0?" not in last
    assert "Earlier exchanges left out" in last
    assert "[shortened]" in last


async def test_a_model_that_reads_fast_is_given_more_evidence(open_desk, ollama):
    budgets = []
    for seconds in (30, 0.001):
        desk = open_desk()
        desk.shelf.evidence = ["shop/cart.py"]
        ollama.queue(Reply("Done.", prompt_seconds=seconds), "Done.")
        await desk.ask()
        await desk.ask()
        budgets.append([call.max_chars for call in desk.shelf.gathered])
    slow, fast = budgets
    assert slow[0] == slow[1] == fast[0] < fast[1]

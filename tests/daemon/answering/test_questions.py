import asyncio

from tests.support.scripted_ollama import Reply, calls, prompt_of

QUESTION = "What is COOKIE_NAME set to?"


async def test_a_question_gets_an_answer_with_a_verified_source(shop, ollama):
    ollama.queue("It is shop_session (web/app.py:1).")
    answer = (await shop.alice.ask(await shop.alice.open(), QUESTION)).body
    assert answer["answer"] == "It is shop_session (web/app.py:1)."
    assert answer["citations"] == [
        {"path": "web/app.py", "start_line": 1, "end_line": 1, "verified": True, "cited": True}
    ]
    assert (answer["stop_reason"], answer["turns"]) == ("answered", 1)
    assert answer["usage"]["prompt_tokens"] > 0
    assert '"shop_session"' in prompt_of(ollama.requests[0])


async def test_a_streamed_question_shows_its_steps_and_then_its_answer(shop, ollama):
    ollama.queue(calls("read_file", path="billing/tax.py"), "The rate is in billing/tax.py:1.")
    path = f"sessions/{await shop.alice.open()}/questions"
    events = [event async for event in shop.alice.events(path, {"question": QUESTION})]
    assert [data["tool"] for name, data in events if name == "tool"] == ["evidence", "read_file"]
    assert events[-1][0] == "answer"
    streamed = "".join(data["text"] for name, data in events if name == "text")
    assert streamed == events[-1][1]["answer"] == "The rate is in billing/tax.py:1."


async def test_follow_ups_remember_their_own_session_only(shop, ollama):
    ollama.queue("The first reply.")
    first, second = await shop.alice.open(), await shop.alice.open()
    await shop.alice.ask(first, QUESTION)
    await shop.alice.ask(first, "And who sets it?")
    await shop.alice.ask(second, "And who sets it?")
    assert "The first reply." in prompt_of(ollama.requests[1])
    assert "The first reply." not in prompt_of(ollama.requests[2])


async def test_tools_answer_directly_while_ollama_is_down(shop, ollama):
    await ollama.stop()
    alice, session = shop.alice, await shop.alice.open()
    found = (await alice.tool(session, "search_code", query="tax_rate")).body
    assert [(hit["path"], hit["line"]) for hit in found["hits"]] == [
        ("billing/tax.py", 1),
        ("billing/tax.py", 5),
    ]
    read = (await alice.tool(session, "read_file", path="billing/tax.py", end_line=1)).body
    assert (read["text"].strip(), read["total_lines"]) == ("TAX_RATE = 0.21", 5)
    listed = (await alice.tool(session, "list_files")).body
    assert [entry["path"] for entry in listed["entries"]] == ["billing", "web", "README.md"]
    ranked = (await alice.tool(session, "find_code", query="how is tax added")).body
    assert ranked["hits"][0]["path"] == "billing/tax.py"
    outline = (await alice.tool(session, "outline", symbol="add_tax")).body
    assert outline["definitions"][0]["line"] == 4
    refused = await alice.ask(session, QUESTION)
    assert refused.status == 503
    assert "Ollama" in refused.body["error"]["message"]


async def test_a_failure_in_mid_stream_is_the_last_event(shop, ollama):
    ollama.default = Reply("Half an ans", die=True)
    path = f"sessions/{await shop.alice.open()}/questions"
    events = [event async for event in shop.alice.events(path, {"question": QUESTION})]
    assert events[-1][0] == "error"
    assert "Ollama" in events[-1][1]["error"]["message"]


async def test_disconnecting_stops_the_model_and_the_session_goes_on(shop, ollama):
    ollama.queue(Reply("Let me think", hang=True), "The second answer.")
    session = await shop.alice.open()
    asking = asyncio.create_task(shop.alice.ask(session, QUESTION))
    await ollama.until(lambda: ollama.active)
    asking.cancel()
    await ollama.until(lambda: ollama.abandoned)
    assert (await shop.alice.ask(session, QUESTION)).body["answer"] == "The second answer."
    assert [each["outcome"] for each in shop.audit("question.ended")] == ["cancelled", "answered"]


async def test_opening_reports_the_progress_of_a_build(shop):
    events = [event async for event in shop.alice.events("sessions", {"repo": "shop"})]
    assert ("progress", {"files_done": 3, "files_total": 3}) in events
    assert (events[-1][0], events[-1][1]["files"]) == ("session", 3)

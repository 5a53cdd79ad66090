import asyncio

from readroom_daemon.accounts import authenticator
from tests.support.scripted_ollama import Model, Reply

QUESTION = "What is the tax rate?"


async def test_a_group_can_be_limited_in_sessions(shop):
    shop.extend_policy('[groups]\nnew = ["alice"]\n[[limits]]\nto = ["group:new"]\nsessions = 1')
    session = await shop.alice.open()
    refused = await shop.alice.request("POST", "sessions", {"repo": "shop"})
    assert refused.refusal == (429, "too_many_sessions")
    await shop.alice.request("DELETE", f"sessions/{session}")
    await shop.alice.open()


async def test_unanswered_questions_are_limited_for_each_user(shop, ollama):
    shop.extend_policy('[[limits]]\nto = ["alice"]\nqueued_questions = 1')
    ollama.queue(Reply("At last.", hold=(release := asyncio.Event())))
    session = await shop.alice.open()
    first = asyncio.create_task(shop.alice.ask(session, QUESTION))
    await ollama.until(lambda: ollama.active)
    assert (await shop.alice.ask(session, QUESTION)).refusal == (429, "too_many_questions")
    release.set()
    assert (await first).status == 200


async def test_a_full_queue_refuses_with_a_time_to_retry_even_when_streaming(deployment, ollama):
    deployment.stock()
    await deployment.start(limits__queue=1)
    ollama.queue(Reply(hold=(release := asyncio.Event())))
    alice = deployment.alice
    sessions = [await alice.open() for _ in range(3)]
    running = asyncio.create_task(alice.ask(sessions[0], QUESTION))
    await ollama.until(lambda: ollama.active)
    waiting = alice.events(f"sessions/{sessions[1]}/questions", {"question": QUESTION})
    assert [(await anext(waiting))[0] for _ in range(2)] == ["tool", "queued"]
    refused = await alice.request(
        "POST",
        f"sessions/{sessions[2]}/questions",
        {"question": QUESTION},
        headers={"Accept": "text/event-stream"},
    )
    assert (refused.status, int(refused.headers["Retry-After"]) > 0) == (429, True)
    release.set()
    await running
    assert [name async for name, _ in waiting][-1] == "answer"


async def test_daily_tokens_are_counted_across_restarts(shop):
    shop.extend_policy('[[limits]]\nto = ["alice"]\ndaily_tokens = 10')
    assert (await shop.alice.ask(await shop.alice.open(), QUESTION)).status == 200
    await shop.stop()
    await shop.start()
    refused = await shop.alice.ask(await shop.alice.open(), QUESTION)
    assert refused.refusal == (429, "daily_tokens_spent")


async def test_a_session_may_choose_only_among_the_allowed_models(deployment, ollama):
    deployment.stock()
    ollama.models["gemma"] = Model()
    await deployment.start(model__allowed="gemma, other")
    alice = deployment.alice
    refused = await alice.request("POST", "sessions", {"repo": "shop", "model": "huge"})
    assert refused.refusal == (400, "model_not_allowed")
    await alice.ask(await alice.open(model="gemma"), QUESTION)
    assert ollama.requests[0]["model"].startswith("gemma")


async def test_a_flood_of_requests_is_refused_for_its_user_only(deployment, monkeypatch):
    monkeypatch.setattr(authenticator, "REQUESTS_A_MINUTE", 2)
    deployment.stock()
    await deployment.start()
    users = [deployment.alice] * 3 + [deployment.bob]
    assert [(await user.request("GET", "me")).status for user in users] == [200, 200, 429, 200]

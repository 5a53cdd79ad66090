import asyncio
import gc
import os
from collections import Counter

from tests.support.scripted_ollama import calls

ROUNDS = 4


async def use_everything(shop, ollama):
    alice, session = shop.alice, await shop.alice.open()
    ollama.queue(calls("history", path="web/app.py"), "It is in web/app.py:1.")
    events = alice.events(f"sessions/{session}/questions", {"question": "Who set the cookie?"})
    assert [name async for name, _ in events][-1] == "answer"
    assert (await alice.tool(session, "search_code", query="tax")).status == 200
    assert (await alice.tool(session, "read_file", path="missing")).status == 404
    assert (await shop.bob.request("POST", "sessions", {"repo": "shop"})).status == 404
    chat = {"model": "shop", "messages": [{"role": "user", "content": "What is the tax rate?"}]}
    assert (await alice.request("POST", "/v1/chat/completions", chat)).status == 200
    assert (await alice.request("DELETE", f"sessions/{session}")).status == 204
    ollama.requests.clear()


def census():
    """It leaves out libraries' objects, since their caches take longer to fill."""
    gc.collect()
    kinds = Counter(map(type, gc.get_objects()))
    kinds = Counter({kind: n for kind, n in kinds.items() if "readroom_" in repr(kind)})
    return kinds + Counter(descriptors=len(os.listdir("/dev/fd")), tasks=len(asyncio.all_tasks()))


async def test_sessions_that_come_and_go_leave_nothing_in_the_daemon(shop, ollama):
    shop.grant("alice", history=True)
    await use_everything(shop, ollama)
    before = census()
    for _ in range(ROUNDS):
        await use_everything(shop, ollama)
    grown = census() - before
    assert {kind: count for kind, count in grown.items() if count >= ROUNDS} == {}

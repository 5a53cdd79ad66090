"""Impatient users, a restless operator and a shaky model, all at once.

Set STEPS=500 for a long run, and SEED for another.
"""

import asyncio
import json
import os
import random
from collections import Counter
from contextlib import suppress

import httpx

from tests.support.deployment import eventually
from tests.support.repos import commit
from tests.support.scripted_ollama import Reply, calls, prompt_of

STEPS = int(os.environ.get("STEPS", "30"))
QUESTION = "What is the tax rate?"
STREAMING = {"Accept": "text/event-stream"}
BILLING_TEXT = "TAX_RATE"


def shaky_model(rng):
    def reply(request):
        echo = Reply(prompt_of(request)[-600:], delay=rng.uniform(0, 0.05))
        looks = calls("read_file", path="billing/tax.py"), calls("history", mode="diff")
        return rng.choice([echo, echo, echo, *looks, Reply("It is", die=True)])

    return reply


def any_request(rng, session, conversation):
    message = {"role": "user", "content": QUESTION}
    search = {"name": "search_code", "arguments": {"repo": "shop", "query": "tax"}}
    return rng.choice(
        [
            ("POST", "sessions", {"repo": "shop"}),
            ("POST", "sessions", {"conversation": conversation}),
            *[("POST", f"sessions/{session}/questions", {"question": QUESTION})] * 4,
            ("POST", f"sessions/{session}/tools/read_file", {"path": "billing/tax.py"}),
            ("POST", f"sessions/{session}/tools/history", {"mode": "diff"}),
            ("DELETE", f"sessions/{session}", None),
            ("GET", f"conversations/{conversation}", None),
            ("DELETE", f"conversations/{conversation}", None),
            ("POST", "/v1/chat/completions", {"model": "shop", "messages": [message]}),
            ("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": search}),
        ]
    )


async def browse(user, rng, opened, replies):
    """Two of these share each user's `opened` session, and leave a third of their requests."""
    for _ in range(STEPS):
        request = any_request(rng, opened["id"], opened["conversation"])
        headers = rng.choice([{}, STREAMING]) if "questions" in request[1] else {}
        patience = rng.choice([rng.uniform(0, 0.1), 120, 120])
        with suppress(TimeoutError):
            async with asyncio.timeout(patience), user.send(*request, headers) as response:
                replies.append((user.name, response.status, text := await response.text()))
                if "session_not_found" in text:
                    reopened = await user.request("POST", "sessions", {"repo": "shop"})
                    opened.update(reopened.body)
                elif response.status == 201:
                    opened.update(json.loads(text))
            continue
        assert patience < 1, f"{request} was never answered"


async def meddle(shop, rng):
    changes = [
        lambda: (shop.policy.revoke("alice", "shop"), shop.grant("alice", history=True)),
        lambda: commit(shop.source, {"web/now.py": f"now = {rng.random()}\n"}),
    ]
    while True:
        await asyncio.sleep(rng.uniform(2, 6))
        await asyncio.to_thread(rng.choice(changes))


async def test_disorder_crashes_nothing_leaks_nothing_and_leaves_every_account_settled(
    deployment, ollama
):
    rng, replies = random.Random(int(os.environ.get("SEED", "0"))), []
    deployment.stock()
    deployment.grant("alice", history=True)
    deployment.grant("bob", paths=["web/"], history=True)
    ollama.default = shaky_model(rng)
    await deployment.spawn(limits__sandboxes=5, limits__idle_seconds=2, sandbox__spares=2)
    users = [
        (deployment.users[name], {"id": "0", "conversation": "0"}) for name in ("alice", "bob")
    ]

    meddling = asyncio.create_task(meddle(deployment, rng))
    await asyncio.gather(*(browse(user, rng, opened, replies) for user, opened in users * 2))
    meddling.cancel()

    def count(event):
        return Counter(record["session"] for record in deployment.audit(event))

    await eventually(lambda: count("session.started") == count("session.ended"))
    await eventually(lambda: count("question.asked") == count("question.ended"))
    assert {name for name, status, _ in replies if status == 200} == {"alice", "bob"}
    assert not any(BILLING_TEXT in text for name, _, text in replies if name == "bob")
    assert [reply for reply in replies if "internal_error" in reply[2]] == []
    logged = [json.loads(line) for line in deployment.log.read_text().splitlines()]
    assert [line for line in logged if "error" in line or line["level"] == "error"] == []
    await eventually(lambda: "sandboxes_in_use 0" in metrics(deployment))
    await eventually(lambda: "queue_running 0" in metrics(deployment))


def metrics(deployment):
    headers = {"Authorization": f"Bearer {deployment.bob.token}"}
    return httpx.get(f"{deployment.url}/metrics", headers=headers, trust_env=False).text

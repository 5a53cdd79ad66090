import asyncio
import json
import threading

from readroom_daemon.audit import query
from tests.support.clock import LONG_SECONDS
from tests.support.deployment import eventually


async def trail(user, filters=""):
    return (await user.request("GET", f"me/audit{filters}")).body["records"]


async def test_a_user_creates_lists_and_revokes_only_their_own_tokens(shop):
    new = (await shop.alice.request("POST", "me/tokens", {"label": "Laptop", "days": 7})).body
    as_laptop = {"Authorization": f"Bearer {new['token']}"}
    listed = (await shop.alice.request("GET", "me/tokens", headers=as_laptop)).body

    assert [token["label"] for token in listed["tokens"]] == ["", "Laptop"]
    assert listed["current"] == new["id"]
    assert new["token"] not in json.dumps([listed, shop.audit()])
    refused = await shop.bob.request("DELETE", f"me/tokens/{new['id']}")
    assert refused.refusal == (404, "token_not_found")
    assert (await shop.alice.request("DELETE", f"me/tokens/{new['id']}")).status == 204
    assert (await shop.alice.request("GET", "me", headers=as_laptop)).status == 401
    assert len((await shop.alice.request("GET", "me/tokens")).body["tokens"]) == 1
    refused = await shop.alice.request("POST", "me/tokens", {"days": 0})
    assert refused.refusal == (400, "invalid_token_request")


async def test_the_trail_is_ones_own_and_never_tells_denied_from_missing(shop):
    await shop.alice.request("GET", "repos/other/branches")
    for repo in ("shop", "no-such-repo"):
        await shop.bob.request("GET", f"repos/{repo}/branches")

    records = [{**record, "time": None} for record in await trail(shop.bob)]

    assert records == [{"time": None, "user": "bob", "event": "access.denied"}] * 2
    for refused in ("user=alice", "repo=shop"):
        assert (await shop.bob.request("GET", f"me/audit?{refused}")).status == 400


async def test_the_trail_follows_present_grants(shop):
    session = await shop.alice.open()
    await shop.alice.tool(session, "read_file", path="web/app.py")
    await shop.alice.tool(session, "list_files", path="billing")
    await shop.alice.ask(session, "What is the TAX_RATE?")
    words = ("web/app.py", "billing/tax.py", "TAX_RATE", "shop")

    async def shown():
        text = json.dumps(await trail(shop.alice))
        return [word for word in words if word in text]

    assert await shown() == list(words)
    shop.grant("alice", exclude=["billing/"])
    assert await shown() == ["web/app.py", "shop"]
    shop.policy.revoke("alice", "shop")
    assert await shown() == []
    assert len(await trail(shop.alice, "?event=question.asked")) == 1


async def test_slow_readers_of_the_log_hold_up_nobody_else(shop, monkeypatch):
    reading, finish = threading.Event(), threading.Event()

    def search(*_):
        reading.set()
        finish.wait()
        return query.Matches([], complete=True)

    monkeypatch.setattr(query, "search", search)
    readers = asyncio.gather(*(trail(shop.bob) for _ in range(50)))
    try:
        async with asyncio.timeout(LONG_SECONDS):
            await eventually(reading.is_set)
            assert (await shop.alice.request("POST", "me/tokens")).status == 201
            await shop.alice.open()
    finally:
        finish.set()
    assert await readers == [[]] * 50


async def test_a_token_made_with_another_ends_with_it(shop):
    headers = {}
    for _ in ("a child", "a grandchild"):
        made = await shop.alice.request("POST", "me/tokens", {"days": 3650}, headers=headers)
        headers = {"Authorization": f"Bearer {made.body['token']}"}
    assert len({token.expires for token in shop.store.tokens.all("alice")}) == 1
    shop.accounts.revoke_token(shop.alice.token_id)
    assert (await shop.alice.request("GET", "me", headers=headers)).status == 401

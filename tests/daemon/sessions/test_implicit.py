"""The sessions that the daemon opens for clients which open none."""

import asyncio

import pytest

from readroom_daemon.repos.sources import Sources
from readroom_daemon.sessions import implicit, sessions
from readroom_policies.schema import Repo
from tests.support.clock import LONG_SECONDS
from tests.support.deployment import eventually
from tests.support.repos import commit, write_files
from tests.support.scripted_ollama import Reply


async def call(user, tool, **arguments):
    params = {"name": tool, "arguments": {"repo": "shop", **arguments}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return (await user.request("POST", "/mcp", body)).body["result"]["content"][0]["text"]


async def rate(user, **place):
    return await call(user, "read_file", path="billing/tax.py", **place)


def endings(shop):
    return [record["reason"] for record in shop.audit("session.ended")]


async def test_a_user_has_one_session_for_a_commit_however_the_calls_come(shop):
    shop.grant("bob")
    places = [{}, {"ref": "main"}] * 3
    texts = await asyncio.gather(*(rate(shop.alice, **each) for each in places), rate(shop.bob))
    assert all("0.21" in text for text in texts)
    assert sorted(record["user"] for record in shop.audit("session.started")) == ["alice", "bob"]


async def test_a_repeated_call_does_not_touch_the_source(shop, monkeypatch):
    monkeypatch.setattr(implicit, "RECHECK_SECONDS", 600)
    await rate(shop.alice)
    await rate(shop.alice)
    monkeypatch.delattr(Sources, "resolve")
    assert "0.21" in await rate(shop.alice)


@pytest.mark.parametrize("change", [commit, write_files])
async def test_a_change_to_the_source_is_noticed(shop, change):
    folder = shop.folder / "other"
    change(folder, {"billing/tax.py": "old\n"})
    shop.policy.add_repo("other", Repo(source=str(folder)))
    shop.grant("alice", "other")
    assert "old" in await rate(shop.alice, repo="other")
    change(folder, {"billing/tax.py": "newer\n"})
    async with asyncio.timeout(LONG_SECONDS):
        while "newer" not in await rate(shop.alice, repo="other"):  # noqa: ASYNC110 - nothing to wait on
            await asyncio.sleep(0.1)


async def test_a_changed_grant_applies_to_the_very_next_call(shop):
    shop.grant("bob", paths=["web/"])
    assert "0.21" not in await rate(shop.bob)
    shop.grant("bob", paths=["billing/"])
    assert "0.21" in await rate(shop.bob)
    shop.policy.revoke("bob", "shop")
    assert "no such repo" in await rate(shop.bob)
    await eventually(lambda: endings(shop) == ["grant_removed"] * 2)


async def test_a_lost_sandbox_is_replaced(shop):
    await rate(shop.alice)
    (session,) = shop.app.sessions
    await session.worker.remove()
    assert "0.21" in await rate(shop.alice)
    assert endings(shop) == ["sandbox_lost"]


async def test_a_session_ends_once_unused_and_never_under_a_question(shop, ollama, monkeypatch):
    monkeypatch.setattr(sessions, "KEEP_SECONDS", 0)
    shop.grant("bob")
    ollama.queue(Reply("Done.", hold=(hold := asyncio.Event())))
    asking = asyncio.create_task(call(shop.alice, "ask", question="What is TAX_RATE?"))
    await eventually(lambda: ollama.active)
    await rate(shop.bob)
    await eventually(lambda: endings(shop) == ["idle"])
    hold.set()
    assert (await asking).startswith("Done.")
    await eventually(lambda: endings(shop) == ["idle"] * 2)


async def test_an_unused_session_gives_way_at_the_limit_but_the_limit_holds(shop):
    shop.add_repo("other", {"billing/tax.py": "other\n"})
    shop.grant("alice", "other")
    shop.grant("bob")
    shop.extend_policy('[[limits]]\nto = ["alice", "bob"]\nsessions = 1')
    assert "0.21" in await rate(shop.alice)
    assert "1: other" in await rate(shop.alice, repo="other")
    await shop.bob.open()
    assert "limit of 1 open sessions" in await rate(shop.bob)
    assert endings(shop) == ["displaced"]


async def test_an_unused_session_never_keeps_anyone_from_opening_their_own(deployment):
    deployment.stock()
    deployment.grant("bob")
    deployment.extend_policy('[[limits]]\nto = ["alice"]\nsessions = 1')
    await deployment.start(limits__sandboxes=2)
    await rate(deployment.alice)
    await rate(deployment.bob)
    await deployment.alice.open()
    await deployment.bob.open()
    ended = [(record["user"], record["reason"]) for record in deployment.audit("session.ended")]
    assert ended == [("alice", "displaced"), ("bob", "displaced")]


async def test_a_user_keeps_only_a_few_unused_sessions(shop, monkeypatch):
    monkeypatch.setattr(sessions, "KEEP_FOR_EACH_USER", 1)
    shop.add_repo("other", {"billing/tax.py": "other\n"})
    shop.grant("alice", "other")
    await rate(shop.alice)
    await rate(shop.alice, repo="other")
    assert [session.scope.repo for session in shop.app.sessions] == ["other"]

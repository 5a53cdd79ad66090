import asyncio

import pytest

from readroom_daemon.sessions import pool
from readroom_policies.schema import Repo
from tests.support.deployment import eventually
from tests.support.repos import commit, git, write_files
from tests.support.scripted_ollama import calls, prompt_of


@pytest.fixture
async def shop(deployment):
    """Alice reads all of it, and the history of `web/`. Bob reads no history."""
    deployment.stock()
    deployment.first = git(deployment.source, "rev-parse", "HEAD")
    commit(deployment.source, {"billing/tax.py": "TAX_RATE = 0.09\n"})
    files = {"web/app.py": 'COOKIE_NAME = "sid"\n'}
    deployment.second = commit(deployment.source, files, "Shorten the cookie's name")
    deployment.grant("alice", paths=["web/"], history=True)
    deployment.grant("bob")
    await deployment.start()
    return deployment


async def test_history_reaches_only_its_own_grant_and_the_sessions_ancestors(shop):
    alice, session = shop.alice, await shop.alice.open()
    later = commit(shop.source, {"web/app.py": "later\n"})
    logged = (await alice.tool(session, "history", path="/repo/web/")).body
    assert [each["id"] for each in logged["commits"]] == [shop.second, shop.first]
    shown = (await alice.tool(session, "history", mode="diff", commit=shop.second[:8])).body
    assert [patch["path"] for patch in shown["patches"]] == ["web/app.py"]
    for arguments in (
        {"path": "billing/tax.py"},
        {"path": "web/../billing"},
        {"path": "../shop"},
        {"path": "web/\0"},
        {"mode": "diff", "commit": later},
        {"mode": "diff", "commit": "--all"},
    ):
        assert (await alice.tool(session, "history", **arguments)).refusal == (404, "not_found")
    for arguments in ({"mode": "blame"}, {"mode": "blame", "path": "web/app.py", "start_line": 9}):
        assert (await alice.tool(session, "history", **arguments)).status == 400
    refused = await shop.bob.tool(await shop.bob.open(), "history")
    assert refused.refusal == (404, "tool_not_found")


async def test_the_model_gets_history_and_the_audit_log_gets_what_was_released(shop, ollama):
    ollama.queue(calls("history", mode="diff", path="web/app.py"), "It went (web/app.py:4-5).")
    answer = (await shop.alice.ask(await shop.alice.open(), "Why did the cookie change?")).body
    assert "Shorten the cookie's name" in prompt_of(ollama.requests[1])
    assert '\n-COOKIE_NAME = "shop_session"' in prompt_of(ollama.requests[1])
    assert not answer["citations"][0]["verified"]
    assert ollama.requests[0]["tools"][-1]["function"]["name"] == "history"
    record = shop.audit("tool.called")[-1]
    assert [tuple(each.values()) for each in record["released"]] == [
        ("web/app.py", 0, 0, shop.second),
        ("web/app.py", 1, 5, git(shop.source, "rev-parse", "HEAD^")),
        ("web/app.py", 1, 1, shop.second),
    ]
    shown = await shop.cli("audit", "show", "--path", "web/", "--json")
    assert shop.second in shown.stdout
    assert "Shorten" not in str(shop.audit())


async def test_a_message_is_withheld_by_each_users_own_rules_in_every_interface(shop, ollama):
    commit(shop.source, {"web/app.py": "1\n", "billing/tax.py": "2\n"}, "Unspeakable")
    shop.grant("bob", history=True)
    whole = await shop.bob.tool(await shop.bob.open(), "history")
    assert whole.body["commits"][0]["message"] == "Unspeakable"
    session = await shop.alice.open()
    for mode in ("log", "blame", "diff"):
        arguments = {"mode": mode, "path": "web/app.py"}
        ollama.queue(calls("history", **arguments), "Done.")
        await shop.alice.ask(session, "Why?")
        call = {"name": "history", "arguments": {"repo": "shop", **arguments}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        for shown in (
            str((await shop.alice.tool(session, "history", **arguments)).body),
            str((await shop.alice.request("POST", "/mcp", request)).body),
            ollama.requests[-1]["messages"][-1]["content"],
        ):
            assert ("withheld" in shown, "Unspeakable" in shown) == (True, False)


async def test_history_sandboxes_have_no_mounts_are_few_and_end_with_their_session(
    shop, monkeypatch
):
    def running():
        return [each for each in shop.containers() if "history" in each.name]

    monkeypatch.setattr(pool, "MOST_HISTORY_SANDBOXES", 1)
    alice, first, second = shop.alice, await shop.alice.open(), await shop.alice.open()
    replies = await asyncio.gather(*(alice.tool(first, "history") for _ in range(3)))
    assert [reply.status for reply in replies] == [200] * 3
    (before,) = running()
    assert [each for each in before.attrs["Mounts"] if each["Type"] != "tmpfs"] == []
    await alice.tool(second, "history")
    (after,) = running()
    assert after.id != before.id
    after.kill()
    await eventually(lambda: all(each.status != "running" for each in running()))
    assert (await alice.tool(second, "history")).status == 200
    shop.policy.revoke("alice", "shop")
    await eventually(lambda: not running())


async def test_a_spare_history_sandbox_waits_and_goes_with_the_daemon(deployment):
    def names():
        return {each.name for each in deployment.containers() if "history" in each.name}

    deployment.stock()
    deployment.grant("alice", history=True)
    await deployment.start(sandbox__spares=1)
    session = await deployment.alice.open()
    spare = await eventually(names)
    assert (await deployment.alice.tool(session, "history")).status == 200
    await deployment.alice.request("DELETE", f"sessions/{session}")
    assert not spare & names()
    await deployment.stop()
    assert deployment.containers() == []


async def test_a_call_that_runs_out_of_time_leaves_the_session_open(deployment):
    deployment.stock()
    deployment.grant("alice", history=True)
    await deployment.start(limits__tool_seconds=0.001)
    session = await deployment.alice.open()
    for _ in range(2):
        refused = await deployment.alice.tool(session, "history")
        assert "took over 0.001 seconds" in refused.body["error"]["message"]


async def test_a_plain_folder_has_no_history(shop):
    shop.policy.add_repo("notes", Repo(str(write_files(shop.folder / "notes", {"a.txt": "a\n"}))))
    shop.grant("bob", "notes", history=True)
    refused = await shop.bob.tool(await shop.bob.open("notes"), "history")
    assert "plain folder" in refused.body["error"]["message"]

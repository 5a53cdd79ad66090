"""Every interface says when what it shows is old or partial."""

import pytest

from readroom_policies.schema import Repo
from tests.support.git_server import web_server
from tests.support.repos import SHOP, commit, write_files
from tests.support.scripted_ollama import prompt_of

QUESTION = "Who calls start_session?"


def codes(body):
    return [notice["code"] for notice in body["notices"]]


async def by_mcp(user, tool, **arguments):
    params = {"name": tool, "arguments": {"repo": "shop", **arguments}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return (await user.request("POST", "/mcp", call)).body["result"]


async def assert_all_say(deployment, user, code, words):
    session = (await user.request("POST", "sessions", {"repo": "shop"})).body
    assert codes(session) == codes((await user.ask(session["id"], QUESTION)).body) == [code]
    for tool, arguments in {"ask": {"question": QUESTION}, "list_files": {}}.items():
        result = await by_mcp(user, tool, **arguments)
        assert codes(result["structuredContent"]) == [code]
        assert words in result["content"][0]["text"]
    chat = {"model": "shop", "messages": [{"role": "user", "content": QUESTION}]}
    assert words in str((await user.request("POST", "/v1/chat/completions", chat)).body)
    for command in ("ask", "search"):
        assert (await deployment.cli(command, "shop", QUESTION, user=user)).stderr.count(words) == 1


@pytest.mark.parametrize("grant", [{"paths": ["web/"]}, {"exclude": ["billing/"]}])
async def test_a_user_with_part_of_a_repo_is_told_and_so_is_the_model(shop, ollama, grant):
    assert codes((await shop.alice.ask(await shop.alice.open(), QUESTION)).body) == []
    shop.grant("bob", **grant)
    await assert_all_say(shop, shop.bob, "partial_view", "covers part of this repo")
    whole, *partial = ["only part of this" in prompt_of(each) for each in ollama.requests]
    assert (whole, set(partial)) == (False, {True})
    assert "billing" not in prompt_of(ollama.requests[-1])


async def test_a_mirror_whose_sync_fails_says_so_until_it_works_again(deployment):
    commit(deployment.folder / "shop", SHOP)
    async with web_server(deployment.folder, tls=False) as server:
        token = write_files(deployment.folder, {"token": server.token}) / "token"
        repo = Repo(f"{server.url}/shop", None, str(token), server.username)
        deployment.policy.add_repo("shop", repo)
        alice = deployment.add_user("alice")
        deployment.grant("alice")
        await deployment.start()
        earlier = await alice.open()
        server.token = "rotated"
        await deployment.app.sources.sync("shop", repo)
        assert codes((await alice.ask(earlier, QUESTION)).body) == ["sync_failing"]
        await assert_all_say(deployment, alice, "sync_failing", "fetching now fails")
        token.write_text(server.token)
        await deployment.app.sources.sync("shop", repo)
        assert codes((await alice.ask(earlier, QUESTION)).body) == []
        await deployment.stop()


async def test_a_conversation_says_that_its_branch_has_moved(shop):
    first = (await shop.alice.request("POST", "sessions", {"repo": "shop"})).body
    assert codes((await shop.alice.ask(first["id"], QUESTION)).body) == []
    newer = commit(shop.source, {"new.py": "x = 1\n"})
    assert codes((await shop.alice.ask(first["id"], QUESTION)).body) == ["branch_moved"]
    await shop.alice.request("DELETE", f"sessions/{first['id']}")
    resuming = "chat", "--resume", first["conversation"]
    chat = await shop.cli(*resuming, user=shop.alice, stdin="Why?\nAnd?\n")
    assert chat.stderr.count(f"moved to {newer[:12]}") == 1


async def test_mcp_gives_line_numbers_in_the_structured_content_too(shop):
    result = await by_mcp(shop.alice, "read_file", path="billing/tax.py", start_line=4)
    read = result["structuredContent"]
    assert read["text"] == "def add_tax(net):\n    return net * (1 + TAX_RATE)"
    assert read["numbered_text"] == "4: def add_tax(net):\n5:     return net * (1 + TAX_RATE)"

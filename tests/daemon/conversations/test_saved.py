import shutil

import pytest

from readroom_policies.schema import Repo
from tests.support.repos import commit, git, write_files
from tests.support.scripted_ollama import prompt_of

QUESTION = "What is the tax rate?"


async def converse(user, repo="shop", **request):
    """Asks once and closes the session. Returns the session as it was opened."""
    session = (await user.request("POST", "sessions", {"repo": repo, **request})).body
    assert (await user.ask(session["id"], QUESTION)).status == 200
    await user.request("DELETE", f"sessions/{session['id']}")
    return session


async def listed(user):
    return (await user.request("GET", "conversations")).body["conversations"]


async def test_a_conversation_resumes_at_its_commit_after_a_restart(shop, ollama):
    ollama.queue("It is 0.21 (billing/tax.py:1).")
    first = await converse(shop.alice)
    commit(shop.source, {"billing/tax.py": "TAX_RATE = 0.5\n"})
    await shop.app.snapshots.trim(budget=0)
    await shop.stop()
    await shop.start()
    assert [each["title"] for each in await listed(shop.alice)] == [QUESTION]
    resumed = (
        await shop.alice.request("POST", "sessions", {"conversation": first["conversation"]})
    ).body
    assert resumed["commit"] == first["commit"]
    await shop.alice.ask(resumed["id"], "Where is it used?")
    assert "It is 0.21" in prompt_of(ollama.requests[-1])
    read = await shop.alice.request("GET", f"conversations/{first['conversation']}")
    assert [each["question"] for each in read.body["exchanges"]] == [QUESTION, "Where is it used?"]
    again = await shop.alice.request("POST", "sessions", {"conversation": first["conversation"]})
    assert again.body["id"] == resumed["id"]


async def test_a_conversation_is_private_even_from_an_admin_with_the_same_grant(shop):
    saved = (await converse(shop.alice))["conversation"]
    await shop.alice.request("POST", "sessions", {"conversation": saved})
    root = shop.add_user("root", "admin")
    shop.grant("root")
    assert await listed(root) == []
    for response in (
        await root.request("GET", f"conversations/{saved}"),
        await root.request("DELETE", f"conversations/{saved}"),
        await root.request("POST", "sessions", {"conversation": saved}),
    ):
        assert response.refusal == (404, "conversation_not_found")


async def test_narrowing_a_grant_blocks_the_title_the_text_and_resuming(shop):
    saved = (await converse(shop.alice))["conversation"]
    shop.grant("alice", exclude=["docs/"])
    (heading,) = await listed(shop.alice)
    assert (heading["blocked"], heading["title"], heading["repo"]) == (True, None, None)
    for response in (
        await shop.alice.request("GET", f"conversations/{saved}"),
        await shop.alice.request("POST", "sessions", {"conversation": saved}),
    ):
        assert response.refusal == (403, "conversation_blocked")
    assert (await shop.alice.request("DELETE", f"conversations/{saved}")).status == 204


async def test_deleting_a_conversation_removes_its_text_from_the_disk(shop, ollama):
    def stored():
        return b"".join(path.read_bytes() for path in shop.home.root.glob("readroom.db*"))

    ollama.queue("An unmistakable reply.")
    saved = (await converse(shop.alice))["conversation"]
    assert b"unmistakable" in stored()
    await shop.alice.request("DELETE", f"conversations/{saved}")
    assert await listed(shop.alice) == []
    assert b"unmistakable" not in stored()


async def test_conversations_can_go_unsaved_and_they_expire(shop):
    assert (await converse(shop.alice, save=False))["conversation"] is None
    assert await listed(shop.alice) == []
    await converse(shop.alice)
    shop.store.database.change("UPDATE conversations SET updated = updated - 91 * 86400")
    assert await listed(shop.alice) == []
    await shop.app.conversations.expire()
    assert shop.store.database.read("SELECT id FROM conversations") == []


@pytest.mark.parametrize("kind", ["folder", "force-push", "deleted branch"])
async def test_a_conversation_whose_version_has_gone_goes_on_at_todays_content(shop, ollama, kind):
    plan, repo, ref = {"tax.md": "The tax rate is to double.\n"}, "shop", None
    if kind == "folder":
        repo, notes = "notes", write_files(shop.folder / "notes", plan | {"other.md": "Other.\n"})
        shop.policy.add_repo(repo, Repo(str(notes)))
        shop.grant("alice", repo)
    else:
        commit(shop.source, plan)
    if kind == "deleted branch":
        git(shop.source, "branch", ref := "topic")
    ollama.default = "It doubles (tax.md:1)."
    first = await converse(shop.alice, repo, ref=ref)
    if kind == "folder":
        write_files(notes, {"tax.md": None})
    else:
        git(shop.source, "reset", "--hard", "HEAD~")
    if ref:
        git(shop.source, "branch", "-D", ref)
    resuming = {"conversation": first["conversation"]}
    resumed = (await shop.alice.request("POST", "sessions", resuming)).body
    assert [notice["code"] for notice in resumed["notices"]] == ["version_replaced"]
    assert (await shop.alice.tool(resumed["id"], "read_file", path="tax.md")).status == 404
    answer = (await shop.alice.ask(resumed["id"], "Is that still so?")).body
    assert [each["verified"] for each in answer["citations"] if each["cited"]] == [False]
    assert "It doubles" in prompt_of(ollama.requests[-1])
    read = (await shop.alice.request("GET", f"conversations/{first['conversation']}")).body
    assert first["commit"] != read["commit"] == resumed["commit"]
    assert [each["commit"] for each in read["exchanges"]] == [first["commit"], None]


def point(shop, old, new):
    shop.home.policy.write_text(shop.home.policy.read_text().replace(f'{old}"', f'{new}"'))


@pytest.mark.parametrize("kind", ["repository", "folder", "edited folder"])
async def test_a_conversation_follows_a_source_that_has_only_moved(shop, kind):
    if kind != "repository":
        shutil.rmtree(shop.source / ".git")
    saved = (await converse(shop.alice))["conversation"]
    moved = shop.source.rename(shop.folder / "elsewhere")
    if kind != "folder":
        (commit if kind == "repository" else write_files)(moved, {"README.md": "Moved.\n"})
    point(shop, shop.source, moved)
    assert [each["title"] for each in await listed(shop.alice)] == [QUESTION]
    resumed = await shop.alice.open(None, conversation=saved)
    assert (await shop.alice.ask(resumed, "And now?")).status == 200


@pytest.mark.parametrize("make", [commit, write_files])
async def test_a_conversation_closes_when_its_repos_name_goes_to_another_source(shop, make):
    saved = (await converse(shop.alice))["conversation"]
    make(shop.folder / "other", {"billing/tax.py": "TAX_RATE = 0\n"})
    point(shop, shop.source, shop.folder / "other")
    assert [each["blocked"] for each in await listed(shop.alice)] == [True]
    refused = await shop.alice.request("GET", f"conversations/{saved}")
    assert refused.refusal == (403, "conversation_blocked")
    assert "another source" in refused.body["error"]["message"]


async def test_a_session_that_outlives_its_deleted_conversation_does_not_bring_it_back(shop):
    session = await shop.alice.open()
    await shop.alice.ask(session, QUESTION)
    shop.store.database.change("DELETE FROM conversations")
    assert (await shop.alice.ask(session, "And who adds it?")).status == 200
    assert await listed(shop.alice) == []

"""When a source loses content, the sessions that had it end and its snapshots are deleted."""

import shutil

import pytest

from readroom_daemon.snapshots import purging
from readroom_policies.schema import Repo
from tests.support.deployment import eventually
from tests.support.repos import commit, git, write_files
from tests.support.scripted_ollama import Reply

MARKER = "quarterly_layoff_plan"
# Enough that a new snapshot keeps its base's index, and does not merge it away.
FILLER = {f"lib/part{n}.py": f"value_{n} = {n}\n" * 50 for n in range(40)}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(purging, "LONGEST_PAUSE_SECONDS", 0)


@pytest.fixture
def notes(shop):
    folder = write_files(shop.folder / "notes", FILLER | {"plan.md": MARKER, "tax.md": "Low.\n"})
    shop.policy.add_repo("notes", Repo(str(folder)))
    shop.grant("alice", "notes")
    return folder


def is_on_disk(shop):
    try:
        files = [path for path in shop.home.snapshots.rglob("*") if path.is_file()]
        return any(MARKER.encode() in path.read_bytes() for path in files)
    except FileNotFoundError:  # It is being deleted.
        return True


def endings(shop):
    return {each["session"]: each["reason"] for each in shop.audit("session.ended")}


async def files_built(user, **request):
    events = [data async for _, data in user.events("sessions", {"repo": "shop", **request})]
    return events[-2]["files_total"], events[-1]["id"]


async def test_a_force_push_ends_sessions_and_leaves_no_trace_in_later_snapshots(deployment):
    deployment.stock()
    await deployment.start(sandbox__spares=2)
    alice, source = deployment.alice, deployment.source
    git(source, "branch", "older", commit(source, FILLER))
    kept = await alice.open(ref="older")
    commit(source, {"plan.md": MARKER})
    purged = await alice.open()
    assert is_on_disk(deployment)
    git(source, "reset", "--hard", "older")
    commit(source, {"other.md": "Other.\n"})
    objects = git(source, "count-objects", "-v")
    newer = await alice.open()
    await eventually(lambda: endings(deployment) and not is_on_disk(deployment))
    assert endings(deployment) == {purged: "commit_gone"}
    for session in (kept, newer):
        assert (await alice.tool(session, "read_file", path="web/app.py")).status == 200
    assert git(source, "count-objects", "-v") == objects


async def test_a_branch_that_was_indexed_from_a_purged_commit_is_indexed_again(shop):
    git(shop.source, "branch", "topic", commit(shop.source, FILLER))
    commit(shop.source, {"plan.md": MARKER, "lib/more.py": "more = 1\n"})
    await shop.alice.request("DELETE", f"sessions/{await shop.alice.open()}")
    git(shop.source, "checkout", "topic")
    commit(shop.source, {"lib/more.py": "more = 1\n"})
    git(shop.source, "checkout", "main")
    assert (await files_built(shop.alice, ref="topic"))[0] == 0
    git(shop.source, "reset", "--hard", "HEAD~")
    await eventually(lambda: not is_on_disk(shop))
    session = await shop.alice.open(ref="topic")
    assert (await shop.alice.tool(session, "search_code", query="more =")).body["total"] == 1


async def test_deleting_a_side_branch_ends_only_its_own_sessions(shop):
    commit(shop.source, FILLER)
    await shop.alice.open()
    git(shop.source, "checkout", "-b", "topic")
    commit(shop.source, {"plan.md": MARKER})
    git(shop.source, "checkout", "main")
    built, topic = await files_built(shop.alice, ref="topic")
    commit(shop.source, {"later.md": "Later.\n"})
    assert (built, (await files_built(shop.alice))[0]) == (1, 1)
    git(shop.source, "branch", "-D", "topic")
    await eventually(lambda: endings(shop) and not is_on_disk(shop))
    assert endings(shop) == {topic: "commit_gone"}


async def test_a_file_deleted_from_a_folder_ends_sessions_even_in_mid_answer(shop, notes, ollama):
    session = await shop.alice.open("notes")
    ollama.queue(Reply("So", hang=True))
    events = shop.alice.events(f"sessions/{session}/questions", {"question": "What plan?"})
    await anext(events)
    write_files(notes, {"plan.md": None})
    newer = await shop.alice.open("notes")
    assert [data async for _, data in events][-1]["error"]["code"] == "session_ended"
    await eventually(lambda: endings(shop) and not is_on_disk(shop))
    assert endings(shop) == {session: "folder_changed"}
    assert (await shop.alice.tool(newer, "read_file", path="tax.md")).status == 200


async def test_an_edit_to_a_folder_ends_sessions_on_the_old_text_and_an_addition_does_not(
    shop, notes
):
    write_files(notes, {".plan.md.swp": b"\0"})
    kept = await shop.alice.open("notes")
    write_files(notes, {"new.md": "First.\n", ".plan.md.swp": None})
    edited = await shop.alice.open("notes")
    write_files(notes, {"new.md": "Second.\n"})
    assert await eventually(lambda: endings(shop)) == {edited: "folder_changed"}
    assert (await shop.alice.tool(kept, "read_file", path="tax.md")).status == 200
    assert (await files_built(shop.alice, repo="notes"))[0] == 1


@pytest.mark.parametrize(
    "remove",
    [lambda shop: shop.home.policy.write_text(""), lambda shop: shutil.rmtree(shop.source)],
)
async def test_the_snapshots_of_a_repo_that_has_gone_go_too(shop, remove):
    commit(shop.source, {"plan.md": MARKER})
    await shop.alice.open()
    remove(shop)
    await eventually(lambda: endings(shop) and not is_on_disk(shop))


async def test_repo_remove_deletes_snapshots_with_no_daemon_and_only_its_own(shop, notes):
    await shop.alice.open()
    await shop.alice.open("notes")
    await shop.stop()
    assert (await shop.cli("repo", "remove", "notes")).returncode == 0
    assert not is_on_disk(shop)
    assert len(list(shop.home.snapshots.iterdir())) == 1
    assert (notes / "plan.md").read_text() == MARKER


async def test_what_was_purged_while_the_daemon_was_stopped_goes_when_it_starts(shop):
    commit(shop.source, {"plan.md": MARKER})
    await shop.alice.open()
    await shop.stop()
    git(shop.source, "reset", "--hard", "HEAD~")
    await shop.start()
    await eventually(lambda: not is_on_disk(shop))

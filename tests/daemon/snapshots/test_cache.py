"""What a built snapshot holds, and when the cache reuses, refuses or deletes one."""

import asyncio
import os
import secrets
import shutil
import stat

import pytest

from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.snapshots import staging
from readroom_policies.schema import Repo
from tests.support.deployment import eventually
from tests.support.repos import commit, write_files

EVERYTHING_MOUNTED = """
import os
for top in ("/repo", "/index"):
    for folder, _, names in os.walk(top):
        for name in names:
            print(os.path.join(folder, name), open(os.path.join(folder, name), "rb").read())
"""


def published(deployment):
    return sorted(deployment.home.snapshots.iterdir())


async def test_a_container_holds_no_denied_file_no_secret_and_no_other_repo(shop):
    password = f"Zq7{secrets.token_hex(6)}"
    commit(shop.source, {"web/db.py": f'password = "{password}"\n'})
    shop.add_repo("vault", {"plans.md": "The other repository."})
    shop.grant("alice", "vault")
    await shop.alice.request("DELETE", f"sessions/{await shop.alice.open('vault')}")
    shop.grant("bob", exclude=["billing/"])
    session = await shop.bob.open()
    (container,) = shop.containers()
    seen = container.exec_run(["python3", "-c", EVERYTHING_MOUNTED]).output.decode()
    paths = {line.split()[0] for line in seen.splitlines() if line.startswith("/repo")}
    assert paths == {"/repo/README.md", "/repo/web/app.py", "/repo/web/db.py"}
    assert not [text for text in (password, "tax_rate", "billing", "plans") if text in seen.lower()]
    mounts = {mount["Destination"]: mount["RW"] for mount in container.attrs["Mounts"]}
    assert mounts == {"/repo": False, "/index": False}
    assert (await shop.bob.tool(session, "search_code", query=password[:6])).body["total"] == 0


async def test_equal_grants_share_one_build(shop):
    shop.grant("bob")
    await asyncio.gather(shop.alice.open(), shop.bob.open(), shop.alice.open())
    assert len(published(shop)) == 1


async def test_a_new_commit_rebuilds_only_what_changed_and_sessions_keep_theirs(shop):
    alice, before = shop.alice, await shop.alice.open()
    shutil.rmtree(shop.source / "billing")
    commit(shop.source, {"billing": "TAX_RATE = 0.5\n"})
    events = [event async for event in alice.events("sessions", {"repo": "shop"})]
    assert events[-2] == ("progress", {"files_done": 1, "files_total": 1})
    after = events[-1][1]["id"]
    for session, path in ((before, "billing/tax.py"), (after, "billing")):
        hits = (await alice.tool(session, "search_code", query="TAX_RATE =")).body["hits"]
        assert [hit["path"] for hit in hits] == [path]
    assert (await alice.tool(after, "find_code", query="cookie")).body["hits"]
    assert len({(each / "repo/web/app.py").stat().st_ino for each in published(shop)}) == 1


async def test_only_unused_snapshots_are_removed_to_fit_the_budget(shop):
    first = await shop.alice.open()
    commit(shop.source, {"new.py": "x = 1\n"})
    second = await shop.alice.open()
    await shop.alice.request("DELETE", f"sessions/{first}")
    await shop.app.snapshots.trim()
    assert len(published(shop)) == 2
    await shop.app.snapshots.trim(budget=1)
    assert len(published(shop)) == 1
    assert (await shop.alice.tool(second, "read_file", path="web/app.py")).status == 200


async def test_shared_files_count_once_and_a_busy_repo_makes_room_out_of_its_own(shop):
    async def visit(repo):
        await shop.alice.request("DELETE", f"sessions/{await shop.alice.open(repo)}")

    def on_disk():
        statuses = [path.stat() for each in published(shop) for path in each.glob("*/**/*")]
        return sum({each.st_ino: each.st_blocks * 512 for each in statuses}.values())

    shop.add_repo("quiet", {"a.py": "x = 1\n"})
    shop.grant("alice", "quiet")
    await visit("quiet")
    (quiet,) = published(shop)
    commit(shop.source, {f"many/{n}.py": f"value_{n} = {n}\n" * 200 for n in range(300)})
    for number in range(4):
        commit(shop.source, {"busy.py": f"x = {number}\n"})
        await visit("shop")
    await shop.app.snapshots.trim(budget=on_disk() * 11 // 10)
    assert len(published(shop)) == 5
    await shop.app.snapshots.trim(budget=(budget := on_disk() - 1))
    assert on_disk() <= budget
    assert quiet in published(shop)
    assert len(published(shop)) in (3, 4)


async def test_a_new_snapshot_is_not_trimmed_before_its_session_has_it(shop):
    async def trim_at_every_chance():
        while True:
            await shop.app.snapshots.trim(budget=0)
            await asyncio.sleep(0)

    trimming = asyncio.create_task(trim_at_every_chance())
    try:
        for session in await asyncio.gather(shop.alice.open(), shop.alice.open()):
            assert (await shop.alice.tool(session, "read_file", path="web/app.py")).status == 200
            await shop.alice.request("DELETE", f"sessions/{session}")
        await eventually(lambda: not published(shop))
    finally:
        trimming.cancel()


async def test_names_that_are_not_ascii_work_whatever_the_locale(deployment, monkeypatch):
    files = {"été/naïve.py": "x = 1\n", "été/.gitignore": "privé\n"}
    deployment.stock(files)
    notes = write_files(deployment.folder / "notes", files | {"été/privé": "x = 2\n"})
    deployment.policy.add_repo("notes", Repo(str(notes)))
    deployment.grant("alice", "notes", paths=["été/"])
    deployment.grant("alice", history=True)
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    await deployment.spawn()
    alice = deployment.alice
    await alice.open()
    commit(deployment.source, {"later": "1\n"})  # The next snapshot links the other files.
    for repo in ("notes", "shop"):
        session = await alice.open(repo)
        hits = (await alice.tool(session, "search_code", query="x =")).body["hits"]
        assert [hit["path"] for hit in hits] == ["été/naïve.py"]
    blamed = await alice.tool(session, "history", mode="blame", path="été/naïve.py")
    assert blamed.body["lines"][0]["text"] == "x = 1"


async def test_the_cache_can_be_deleted_under_a_running_daemon(shop):
    await shop.alice.request("DELETE", f"sessions/{await shop.alice.open()}")
    shutil.rmtree(shop.home.snapshots)
    assert (await shop.alice.tool(await shop.alice.open(), "list_files")).body["entries"]


async def test_a_build_that_dies_publishes_nothing_and_the_next_one_works(shop):
    commit(shop.source, {f"many/{n}.py": f"value_{n} = {n}\n" * 200 for n in range(1500)})
    events = shop.alice.events("sessions", {"repo": "shop"})
    while not (await anext(events))[1]["files_done"]:
        pass
    shop.containers()[0].kill()
    assert [name async for name, _ in events][-1] == "error"
    assert published(shop) == []
    await shop.alice.open()


async def test_snapshots_are_readable_by_the_guest_whatever_the_umask(deployment):
    deployment.stock()
    await deployment.spawn()  # The command sets a umask of 077.
    await deployment.alice.open()
    commit(deployment.source, {"new.py": "x = 1\n"})
    await deployment.alice.open()
    inside = [path for snapshot in published(deployment) for path in snapshot.glob("*/**/*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in inside} == {0o644, 0o755}
    assert stat.S_IMODE(deployment.home.root.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    "plant",
    [
        lambda folder: (folder / "index/link").symlink_to("/etc"),
        lambda folder: (folder / "index/twin").hardlink_to(folder / "repo/a.py"),
        lambda folder: os.mkfifo(folder / "index/pipe"),
        lambda folder: (folder / "repo/unsent.py").touch(),
        lambda folder: (folder / "summary.json").symlink_to("/etc/passwd"),
    ],
)
def test_staging_with_anything_but_plain_expected_files_is_refused(tmp_path, plant):
    write_files(tmp_path, {"repo/a.py": "1", "index/terms": "1"})
    staging.inspect(tmp_path, {"a.py"})
    plant(tmp_path)
    with pytest.raises(ReadroomError, match="discarded"):
        staging.inspect(tmp_path, {"a.py"})

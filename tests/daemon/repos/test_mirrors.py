"""Cloning, syncing and pruning mirrors, against a local git server."""

import asyncio
import os
import time
from pathlib import Path

import pytest
from aiohttp import web
from msgspec.structs import replace

from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import LimitSettings, MirrorSettings
from readroom_daemon.repos.mirrors import Mirrors
from readroom_daemon.repos.remote import is_url, transport_of
from readroom_daemon.repos.sources import Sources
from readroom_daemon.repos.sync_faults import SyncError
from readroom_daemon.snapshots.removal import remove_copies
from readroom_policies.paths import PathRules
from readroom_policies.policy import Access
from readroom_policies.schema import Repo
from tests.support.git_server import new_key, ssh_server, web_server
from tests.support.repos import commit, git, write_files

EVERYTHING = PathRules.everything()
pytestmark = pytest.mark.needs("git")


class Site:
    """A served repository, and a home that mirrors it."""

    def __init__(self, folder, server):
        self.folder, self.server, self.news = folder, server, []
        self.origin, self.home = folder / "shop", Home(folder / "home")
        self.first = commit(self.origin, {"a.txt": "one\n"})
        write_files(folder, {"token": f"\ufeff{server.token}\r\n"})
        self.repo = Repo(f"{server.url}/shop", None, str(folder / "token"), server.username)
        self.sources = self.another_process()

    def another_process(self, **settings):
        async def note(_, outcome):
            self.news.append(outcome)

        settings = MirrorSettings(**{"ca_file": str(self.server.ca_file)} | settings)
        return Sources(self.home, LimitSettings(), Mirrors(self.home, settings, note))

    async def sync(self, **changes):
        return await self.sources.sync("shop", replace(self.repo, **changes))

    async def at(self, ref=None):
        version = await self.sources.resolve(self.repo, ref, Access(EVERYTHING, EVERYTHING))
        return version.tree.commit

    async def refusal(self, ref=None):
        with pytest.raises(ReadroomError) as caught:
            await self.at(ref)
        return caught.value

    def stall(self):
        """Holds requests back until the second event is set."""
        arrived, released = asyncio.Event(), asyncio.Event()

        async def hold(request):
            if request.path.startswith("/shop"):
                arrived.set()
                await released.wait()

        self.server.intercept = hold
        return arrived, released


@pytest.fixture
async def site(tmp_path):
    async with web_server(tmp_path) as server:
        yield Site(tmp_path, server)


@pytest.mark.parametrize(
    ("url", "transport"),
    [
        ("https://git.example/shop.git", "https"),
        ("HTTPS://git.example:8443/shop", "https"),
        ("ssh://git@git.example:2222/shop.git", "ssh"),
        ("git@git.example:team/shop.git", "ssh"),
        ("git.example:/srv/shop.git", "ssh"),
        ("http://127.0.0.1:3000/shop", "http"),
        ("http://[::1]/shop", "http"),
    ],
)
def test_each_spelling_of_a_url_has_its_transport(url, transport):
    assert is_url(url)
    assert transport_of(url) == transport


@pytest.mark.parametrize(
    "url",
    [
        "http://git.example/shop",
        "http://127.0.0.1.example/shop",
        "git://git.example/shop",
        "file:///srv/shop",
        "ext::true",
        "ssh://-v/shop",
        "-v:shop",
        "https:///shop",
        "https://git.example:port/shop",
        "https://git.example/shop\n",
    ],
)
def test_other_urls_are_refused(url):
    with pytest.raises(SyncError, match="bad_url"):
        transport_of(url)


async def test_first_users_share_one_clone_and_later_ones_need_no_server(site):
    assert await asyncio.gather(site.at(), site.at()) == [site.first] * 2
    site.server.requests.clear()
    assert await site.at() == site.first
    assert (site.server.requests, site.news) == ([], ["updated"])
    assert site.sources.status(Repo(str(site.origin))) is None


async def test_a_sync_follows_force_pushes_and_forgets_what_they_removed(site):
    dropped = commit(site.origin, {"a.txt": "two\n"})
    git(site.origin, "tag", "--annotate", "--message=First", "v1", site.first)
    assert await site.at() == dropped
    git(site.origin, "reset", "--hard", site.first)
    rewritten = commit(site.origin, {"a.txt": "three\n"})
    await site.sync()
    await site.sync()
    assert (await site.at(), await site.at("v1")) == (rewritten, site.first)
    assert (await site.refusal(dropped)).code == "ref_not_found"
    assert site.news == ["updated", "updated"]


async def test_a_sync_follows_deleted_branches_and_a_new_default(site):
    git(site.origin, "branch", "fix")
    await site.sync()
    git(site.origin, "branch", "--move", "fix", "fix/later")
    git(site.origin, "branch", "--move", "main", "trunk")
    assert (await site.sync()).problem is None
    branches = await site.sources.branches(site.repo)
    assert (set(branches.tips), branches.default) == ({"fix/later", "trunk"}, "trunk")
    git(site.origin, "switch", "fix/later")
    await site.sync()
    assert (await site.sources.branches(site.repo)).default == "fix/later"


async def test_a_fetch_that_fails_midway_keeps_the_last_good_commit(site):
    good = await site.sync()
    git(site.origin, "branch", "--move", "main", "trunk")
    newer = commit(site.origin, {"a.txt": "two\n"})

    async def fail_the_pack(request):
        return web.Response(status=503) if b"want" in await request.read() else None

    site.server.intercept = fail_the_pack
    await site.sync()
    failed = await site.sync()
    assert (failed.cause, failed.synced) == ("unreachable", good.synced)
    assert site.another_process().status(site.repo) == failed
    assert await site.at() == await site.at("main") == site.first
    site.server.intercept = None
    assert ((await site.sync()).problem, await site.at()) == (None, newer)
    assert site.news == ["updated", "unreachable", "updated"]


async def test_each_failure_has_its_cause(site):
    write_files(site.folder, {"wrong": "other", "empty": "\n"})
    causes = [
        (await site.sync(token_file=str(site.folder / "wrong"))).cause,
        (await site.sync(token_file=None)).cause,
        (await site.sync(token_file=str(site.folder / "empty"))).cause,
        (await site.sync(source=f"{site.server.url}/certificate-tools")).cause,
        (await site.another_process(ca_file=None).sync("shop", site.repo)).cause,
    ]
    assert causes == ["denied", "denied", "credential_file", "not_found", "certificate"]


async def test_a_redirect_is_not_followed(site):
    async with web_server(site.folder, tls=False) as other:

        async def redirect(request):
            return web.Response(status=302, headers={"Location": other.url + request.path_qs})

        async with web_server(site.folder, tls=False) as first:
            first.intercept = redirect
            assert (await site.sync(source=f"{first.url}/shop")).cause == "redirected"
        assert other.requests == []


async def test_the_token_is_in_no_command_line_and_no_file_of_the_home(site):
    def command_lines():
        def children(pid):
            files = Path(f"/proc/{pid}/task").glob("*/children")
            return [each for file in files for each in file.read_text().split()]

        pids = children("self")
        for pid in pids:
            pids += children(pid)
        return b"".join(Path(f"/proc/{pid}/cmdline").read_bytes() for pid in pids)

    arrived, released = site.stall()
    syncing = asyncio.create_task(site.sync())
    await arrived.wait()
    seen = command_lines()
    released.set()
    assert (await syncing).problem is None
    assert site.repo.source.encode() in seen
    seen += b"".join(file.read_bytes() for file in site.home.root.rglob("*") if file.is_file())
    assert site.server.token.encode() not in seen
    assert site.server.basic.encode() not in seen


async def test_a_stalled_sync_holds_up_neither_readers_nor_other_repos(site):
    await site.sync()
    commit(site.folder / "other", {"b.txt": "b\n"})
    arrived, released = site.stall()
    syncing = asyncio.create_task(site.sync())
    await arrived.wait()
    assert site.another_process().status(site.repo).syncing
    assert await site.at() == site.first
    assert (await site.sync(source=f"{site.server.url}/other")).problem is None
    released.set()
    await syncing
    assert not site.sources.status(site.repo).syncing


async def test_a_first_clone_that_times_out_leaves_nothing_to_use(site):
    _, released = site.stall()
    site.sources = site.another_process(timeout_seconds=0.3)
    refusal = await site.refusal()
    released.set()
    assert (refusal.code, site.news) == ("source_not_synced", ["timed_out"])
    assert {file.name for file in site.home.mirrors.glob("*/*")} == {"lock", "status.json"}


async def test_two_processes_take_turns_and_clear_what_a_crash_left(site):
    git(site.origin, "branch", "merged")
    await site.sync()
    (mirror,) = site.home.mirrors.iterdir()
    leftovers = "scratch-old/key", "git/refs/heads/main.lock", "git/packed-refs.new"
    write_files(mirror, dict.fromkeys(leftovers, ""))
    git(site.origin, "branch", "--delete", "merged")
    newer = commit(site.origin, {"a.txt": "two\n"})
    both = await asyncio.gather(site.sync(), site.another_process().sync("shop", site.repo))
    assert [status.problem for status in both] == [None, None]
    assert (await site.at(), site.news) == (newer, ["updated", "updated"])
    assert not (mirror / "scratch-old").exists()


async def test_an_empty_remote_says_so_until_it_gets_a_commit(site):
    git(write_files(site.folder / "new", {}), "init", "--initial-branch=trunk")
    site.repo = replace(site.repo, source=f"{site.server.url}/new")
    assert "no commits yet" in (await site.refusal()).message
    first = commit(site.folder / "new", {"a.txt": "one\n"})
    await site.sync()
    assert await site.at() == first


async def test_shallow_and_sha256_remotes_are_mirrored(site):
    tip = commit(site.origin, {"a.txt": "two\n"})
    git(site.folder, "clone", "--depth=1", site.origin.as_uri(), "shallow")
    git(site.folder, "init", "--object-format=sha256", "long")
    for name, expected in (("shallow", tip), ("long", commit(site.folder / "long", {"a": "a"}))):
        site.repo = replace(site.repo, source=f"{site.server.url}/{name}")
        assert await site.at() == expected


@pytest.mark.needs("ssh")
async def test_ssh_needs_the_right_key_and_a_known_host(site):
    async with ssh_server(site.folder) as server:
        stranger = new_key()
        files = {
            "my keys/100% key": "\ufeff" + server.key.replace("\n", "\r\n"),
            "hosts": server.known_hosts,
            "wrong key": stranger.export_private_key(),
            "changed": f"[127.0.0.1]:{server.port} {stranger.export_public_key().decode()}",
            "unknown": "# No hosts\n",
        }
        write_files(site.home.root, files)
        site.repo = Repo(f"{server.url}/shop", ssh_key="my keys/100% key", known_hosts="hosts")
        assert (await site.sync(known_hosts="unknown")).cause == "host_key"
        assert (await site.sync(known_hosts="changed")).cause == "host_key"
        assert (await site.sync(ssh_key="wrong key")).cause == "denied"
        assert await site.at() == site.first
    assert (await site.sync()).cause == "unreachable"
    assert not list(site.home.mirrors.rglob("key"))


def objects_in(site):
    (mirror,) = site.home.mirrors.glob("*/git")
    return git(mirror, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()


@pytest.mark.parametrize("files", [1, 200], ids=["loose", "packed"])
@pytest.mark.parametrize("is_from_an_earlier_release", [False, True])
async def test_what_was_force_pushed_away_leaves_the_mirror(
    site, files, is_from_an_earlier_release
):
    await site.sync()
    kept = objects_in(site)
    purged = commit(site.origin, {f"{n}.txt": f"private {n}" for n in range(files)})
    await site.sync()
    assert purged in objects_in(site)
    if is_from_an_earlier_release:
        next(site.home.mirrors.glob("*/git/clean-tips")).unlink()
    git(site.origin, "reset", "--hard", site.first)
    assert (await site.sync()).cause is None
    assert (objects_in(site), await site.at()) == (kept, site.first)


async def test_a_sync_that_loses_no_commit_does_not_repack(site):
    commit(site.origin, {f"{n}.txt": str(n) for n in range(200)})
    await site.sync()
    packs = list(site.home.mirrors.glob("*/git/objects/pack/*.pack"))
    commit(site.origin, {"a.txt": "two\n"})
    await site.sync()
    assert list(site.home.mirrors.glob("*/git/objects/pack/*.pack")) == packs != []


async def test_an_unlisted_mirror_stays_for_a_week_from_when_it_was_last_listed(site):
    async def after(days, listed):
        for mark in site.home.mirrors.glob("*/unlisted"):
            os.utime(mark, (time.time() - days * 86_400,) * 2)
        await site.sources.mirrors.prune(listed)
        return len(list(site.home.mirrors.iterdir()))

    await site.sync()
    assert [await after(0, []), await after(6, []), await after(8, [site.repo])] == [1, 1, 1]
    assert [await after(8, []), await after(8, [])] == [1, 0]


async def test_a_mirror_that_is_removed_in_mid_sync_goes_afterwards(site):
    arrived, released = site.stall()
    syncing = asyncio.create_task(site.sync())
    await arrived.wait()
    remove_copies(site.home, site.repo.source)
    released.set()
    await syncing
    await site.sources.mirrors.prune([])
    assert list(site.home.mirrors.iterdir()) == []

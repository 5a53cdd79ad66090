"""Whose build runs when, with a builder that finishes only when it is told to."""

import asyncio
from types import SimpleNamespace

import pytest

from readroom_daemon.core.settings import Settings, SnapshotSettings
from readroom_daemon.repos.sources import RepoVersion
from readroom_daemon.snapshots import cache
from readroom_daemon.snapshots.build_queue import BuildWaiter
from readroom_daemon.snapshots.snapshot import SnapshotSummary
from readroom_policies.paths import PathRules

RULES = PathRules.everything()


class Rig:
    """A snapshot cache with a fake builder, whose builds end when the test calls `finish`."""

    def __init__(self, folder, builders):
        settings = Settings(snapshots=SnapshotSettings(builders=builders))
        self.snapshots = cache.SnapshotCache(folder, self, settings, any_base=True)
        self.started, self.running = [], {}

    async def run(self, build, report):
        commit = build.tree.commit
        self.started.append(commit)
        self.running[commit] = asyncio.Event()
        try:
            await self.running[commit].wait()
        finally:
            del self.running[commit]
        build.folder.mkdir()
        known = {"source": build.source, "lineage": build.lineage, "commit": commit}
        return SnapshotSummary(**known, rules=RULES, files=0, left_out={}, bytes=0)

    async def want(self, user, *commits):
        versions = [RepoVersion(SimpleNamespace(commit=each), None, RULES) for each in commits]
        waiter = BuildWaiter(user, lambda _: None)
        tasks = [asyncio.create_task(self.snapshots.obtain("s", v, waiter)) for v in versions]
        await settle()
        return tasks

    async def finish(self, commit):
        self.running[commit].set()
        await settle()


async def settle():
    for _ in range(20):
        await asyncio.sleep(0)


@pytest.fixture
async def rig(request, tmp_path):
    made = Rig(tmp_path, builders=getattr(request, "param", 1))
    yield made
    await made.snapshots.close()


async def test_users_take_turns(rig):
    await rig.want("alice", "a1", "a2", "a3")
    await rig.want("bob", "b1", "b2")
    for _ in range(4):
        await rig.finish(*rig.running)
    assert rig.started == ["a1", "b1", "a2", "b2", "a3"]


@pytest.mark.parametrize("rig", [4], indirect=True)
async def test_one_user_leaves_a_builder_free_even_for_a_build_that_they_queued(rig):
    await rig.want("alice", *"abcdefgh")
    assert rig.started == [*"abc"]
    await rig.want("bob", "h")
    assert rig.started == [*"abch"]


async def test_builds_end_when_nobody_wants_them(rig, monkeypatch):
    monkeypatch.setattr(cache, "LINGER_SECONDS", 0)
    left = await rig.want("alice", "running", "queued", "shared")
    (stayed,) = await rig.want("bob", "shared")
    for task in left:
        task.cancel()
    await settle()
    assert (rig.started, [*rig.running]) == (["running", "shared"], ["shared"])
    await rig.finish("shared")
    assert (await stayed).summary.commit == "shared"
    await rig.want("alice", "running")
    assert [*rig.running] == ["running"]


async def test_a_running_build_outlasts_a_reload(rig, monkeypatch):
    monkeypatch.setattr(cache, "LINGER_SECONDS", 3600)
    (left,) = await rig.want("alice", "a")
    left.cancel()
    await settle()
    (back,) = await rig.want("alice", "a")
    await rig.finish("a")
    assert ((await back).summary.commit, rig.started) == ("a", ["a"])

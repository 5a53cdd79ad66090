"""When the daemon reads a snapshot's index into the kernel's page cache."""

import asyncio
import os
import shutil
from types import SimpleNamespace

import pytest

from readroom_daemon.snapshots import page_cache
from readroom_daemon.snapshots.page_cache import PageCache
from readroom_daemon.snapshots.snapshot import Snapshot
from tests.support.clock import LONG_SECONDS
from tests.support.deployment import eventually
from tests.support.repos import write_files


@pytest.fixture
def read(monkeypatch):
    """The names of the files that have been read into the cache."""
    names, copy = [], shutil.copyfile

    def noting(source, target):
        if target == os.devnull:
            names.append(source.name)
        return copy(source, target)

    monkeypatch.setattr(shutil, "copyfile", noting)
    return names


@pytest.fixture
async def cache():
    yield (made := PageCache(sandbox_memory_mb=1))
    await made.close()


def snapshot(folder, name, size=2**21):
    write_files(folder / name, {f"index/search/{name}": "text", "repo/a.py": "pass"})
    return Snapshot(folder / name, SimpleNamespace(bytes=size), 0)


async def test_only_an_index_that_fits_the_machine_and_no_sandbox_is_read(cache, read, tmp_path):
    large = snapshot(tmp_path, "large")
    for each in (
        snapshot(tmp_path, "small", 2**19),
        snapshot(tmp_path, "vast", 2**60),
        large,
        large,
    ):
        cache.fill(each)
    await eventually(lambda: read)
    await asyncio.sleep(0.1)
    assert read == ["large"]


async def test_a_fault_in_reading_is_tried_again_later(cache, read, tmp_path, monkeypatch):
    monkeypatch.setattr(page_cache, "REFILL_SECONDS", 0)
    large = snapshot(tmp_path, "large")
    monkeypatch.setattr(page_cache, "_index_files", lambda folder: [folder / "deleted"])
    async with asyncio.timeout(LONG_SECONDS):
        while len(read) < 2:
            cache.fill(large)
            await asyncio.sleep(0.01)
    assert set(read) == {"deleted"}


async def test_a_tool_call_fills_it(shop, read, monkeypatch):
    monkeypatch.setattr(shop.app.tools.page_cache, "_worthwhile", range(2**30))
    await shop.alice.tool(await shop.alice.open(), "list_files")
    (index,) = shop.home.snapshots.glob("*/index")
    files = sorted(path.name for path in index.rglob("*") if path.is_file())
    assert await eventually(lambda: len(read) == len(files))
    assert sorted(read) == files

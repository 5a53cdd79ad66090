"""Really full file systems: small ones, mounted for the test."""

import asyncio
import errno
import subprocess

import pytest

from readroom_daemon.audit.verify import verify
from tests.support.deployment import Deployment
from tests.support.repos import commit

pytestmark = pytest.mark.needs("root", "docker")


@pytest.fixture
def small_disk():
    mounted = []

    def mount(folder):
        folder.mkdir(parents=True)
        subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=8m,mode=700", "full", folder], check=True
        )
        mounted.append(folder)

    yield mount
    for folder in mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
async def serving_with(small_disk, tmp_path, monkeypatch, ollama):
    """Starts a daemon with one folder of its home on a small disk."""
    deployment = Deployment(tmp_path, monkeypatch, ollama.url)

    async def start(name):
        small_disk(deployment.home.root / name)
        await deployment.__aenter__()
        deployment.stock()
        await deployment.start()
        return deployment

    yield start
    await deployment.__aexit__()


def fill(folder, leaving=0):
    ballast = folder / "ballast"
    with ballast.open("wb", buffering=0) as file:
        with pytest.raises(OSError, match=str(errno.ENOSPC)):  # noqa: PT012 - written until it fails
            while True:
                file.write(b"x" * 4096)
        file.truncate(file.tell() - leaving)
    return ballast


async def test_a_full_audit_disk_releases_nothing_unrecorded_and_recovers(serving_with):
    shop = await serving_with("audit")
    session = await shop.alice.open()
    ballast = fill(shop.home.audit)
    replies = [await shop.alice.tool(session, "read_file", path="web/app.py") for _ in range(30)]
    assert replies[-1].refusal == (503, "audit_unavailable")
    assert len(shop.audit("tool.called")) == sum(reply.status == 200 for reply in replies)
    ballast.unlink()
    assert (await shop.alice.tool(session, "read_file", path="web/app.py")).status == 200
    assert (await asyncio.to_thread(verify, shop.home)).ok


async def test_a_full_database_disk_is_reported_and_recovers(serving_with, ollama):
    shop = await serving_with("")
    session = await shop.alice.open()
    ollama.queue("Lost " * 400, "Kept.")
    ballast = fill(shop.home.root)
    refused = await shop.alice.ask(session, "What is the tax rate?")
    assert refused.status == 503
    assert "space" in refused.body["error"]["message"] or "full" in refused.body["error"]["message"]
    ballast.unlink()
    assert (await shop.alice.ask(session, "And who adds it?")).status == 200
    (saved,) = (await shop.alice.request("GET", "conversations")).body["conversations"]
    assert saved["title"] == "And who adds it?"
    assert shop.store.database.read("PRAGMA integrity_check") == [("ok",)]
    assert (await asyncio.to_thread(verify, shop.home)).ok


@pytest.mark.parametrize("leaving", [0, 200_000])
async def test_a_full_snapshot_disk_spoils_no_open_session_and_recovers(serving_with, leaving):
    shop = await serving_with("snapshots")
    session = await shop.alice.open()
    commit(shop.source, {"words.txt": "".join(f"word{n}\n" for n in range(15_000))})
    ballast = fill(shop.home.snapshots, leaving)
    refused = await shop.alice.request("POST", "sessions", {"repo": "shop"})
    assert refused.refusal == (503, "snapshot_failed")
    assert "No space left" in refused.body["error"]["message"]
    assert (await shop.alice.tool(session, "list_files")).status == 200
    ballast.unlink()
    found = await shop.alice.tool(await shop.alice.open(), "search_code", query="word14999")
    assert found.body["total"] == 1
    assert len(list(shop.home.snapshots.iterdir())) == 2


async def test_unused_snapshots_make_way_when_the_disk_fills(serving_with):
    shop = await serving_with("snapshots")
    await shop.alice.request("DELETE", f"sessions/{await shop.alice.open()}")
    ballast = fill(shop.home.snapshots)
    await shop.app.snapshots.trim()
    assert list(shop.home.snapshots.iterdir()) == [ballast]

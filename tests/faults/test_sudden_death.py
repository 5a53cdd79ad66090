"""SIGKILL at random moments. Set KILLS=50 for the long run."""

import asyncio
import os
import random
from contextlib import suppress

import aiohttp
import pytest

from readroom_daemon.audit.verify import verify
from tests.support.deployment import eventually
from tests.support.repos import commit

KILLS = int(os.environ.get("KILLS", "4"))


async def keep_busy(user, acknowledged):
    with suppress(aiohttp.ClientError):
        while True:
            session = await user.open()
            for _ in range(20):
                assert (await user.tool(session, "search_code", query="generation")).status == 200
                acknowledged.append(session)
            assert (await user.ask(session, "Which generation is this?")).status == 200
            await user.request("DELETE", f"sessions/{session}")


@pytest.mark.needs("docker")
async def test_a_killed_daemon_leaves_nothing_broken_and_loses_nothing_acknowledged(deployment):
    rng, acknowledged = random.Random(0), []
    deployment.stock()
    for generation in range(KILLS):
        await deployment.spawn(sandbox__spares=1)
        commit(deployment.source, {"now.py": f"generation = {generation}\n"})
        users = [keep_busy(deployment.alice, acknowledged) for _ in range(2)]
        busy = asyncio.gather(*users)
        if generation % 2:  # Every other kill waits for the build, and lands among the calls.
            await eventually(lambda before=len(acknowledged): len(acknowledged) > before)  # noqa: B008
        await asyncio.sleep(rng.uniform(0, 1.2))
        await deployment.kill()
        await busy
        await eventually(lambda: all(c.status == "created" for c in deployment.containers()))
    await deployment.spawn(sandbox__spares=0)
    assert deployment.containers() == []
    assert all((each / "summary.json").exists() for each in deployment.home.snapshots.iterdir())
    found = await deployment.alice.tool(await deployment.alice.open(), "read_file", path="now.py")
    assert found.body["text"].strip() == f"generation = {KILLS - 1}"
    recorded = [r["session"] for r in deployment.audit("tool.called") if r["tool"] == "search_code"]
    assert all(recorded.count(each) >= acknowledged.count(each) for each in set(acknowledged))
    assert deployment.store.database.read("PRAGMA integrity_check") == [("ok",)]
    assert (await asyncio.to_thread(verify, deployment.home)).ok

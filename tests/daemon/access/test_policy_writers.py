"""`some-script > policy.toml`, while the script still runs."""

import asyncio
import os

import pytest
from structlog.testing import capture_logs

from readroom_daemon.access import file_writers as writers
from readroom_daemon.access import policy_file
from readroom_daemon.access.policy_file import read_policy
from readroom_daemon.core.errors import ReadroomError, UnavailableError
from tests.daemon.cli.test_operating import fail
from tests.support.deployment import eventually

BOBS_GRANT = '\n[[grants]]\nto = ["bob"]\nrepos = ["shop"]\n'


async def repos(user):
    return [repo["name"] for repo in (await user.request("GET", "repos")).body["repos"]]


@pytest.mark.parametrize("mode", ["w", "a", "r+"])
async def test_a_file_is_adopted_only_once_its_writer_closes_it(shop, mode):
    whole = shop.home.policy.read_text()
    session = await shop.alice.open()
    with shop.home.policy.open(mode) as script:
        assert await repos(shop.alice) == ["shop"]
        print(BOBS_GRANT if mode == "a" else whole + BOBS_GRANT, file=script, flush=True)
        assert await repos(shop.bob) == []
        assert "open for writing" in shop.app.policy.problem
        print('exclude = ["billing/"]', file=script, flush=True)
        assert await repos(shop.bob) == []
    bobs = await shop.bob.open()
    assert (await shop.bob.tool(bobs, "read_file", path="billing/tax.py")).status == 404
    assert (await shop.alice.tool(session, "list_files")).status == 200
    assert shop.app.policy.problem is None


@pytest.mark.parametrize("mode", ["w", "a"])
async def test_a_lingering_writer_is_reported(shop, monkeypatch, mode):
    root = shop.add_user("root", "admin")
    monkeypatch.setattr(policy_file, "PATIENCE_SECONDS", 0)
    with capture_logs() as logged, shop.home.policy.open(mode):
        await eventually(lambda: "policy.being_written" in [each["event"] for each in logged])
        health = (await root.request("GET", "admin/health")).body["policy"]
        assert (health["ok"], "open for writing" in health["detail"]) == (False, True)
        assert "open for writing" in await fail(shop, "doctor")
        with pytest.raises(UnavailableError, match="open for writing"):
            shop.grant("bob")
        assert "Waiting for another program" in shop.warnings[0]


async def test_a_lingering_writer_neither_holds_up_a_revocation_nor_undoes_it(shop):
    shop.extend_policy(BOBS_GRANT)
    assert await repos(shop.bob) == ["shop"]
    whole = shop.home.policy.read_text()
    with shop.home.policy.open("w") as script:
        done = await shop.cli("revoke", "alice", "shop")
        assert (await repos(shop.alice), await repos(shop.bob)) == ([], ["shop"])
        script.write(whole)
    assert (await repos(shop.alice), await repos(shop.bob)) == ([], ["shop"])
    (kept,) = shop.home.root.glob("policy.set-aside.*")
    assert (kept.read_text(), str(kept) in done.stderr) == (whole, True)
    assert str(kept) in (await shop.cli("doctor")).stdout


async def test_a_revocation_saved_just_before_a_writer_began_takes_effect(shop):
    shop.policy.revoke("alice", "shop")
    with shop.home.policy.open("w"):
        assert await repos(shop.alice) == []


async def test_the_daemon_and_commands_wait_for_a_writer_at_their_start(deployment):
    deployment.stock()
    whole = deployment.home.policy.read_text()
    with capture_logs() as logged, deployment.home.policy.open("w") as script:
        starting = asyncio.create_task(deployment.start())
        granting = asyncio.create_task(asyncio.to_thread(deployment.grant, "bob"))
        await eventually(lambda: logged and deployment.warnings)
        script.write(whole)
    await asyncio.gather(starting, granting)
    assert await repos(deployment.alice) == await repos(deployment.bob) == ["shop"]


def test_where_writers_cannot_be_seen_a_fresh_file_is_left_to_settle(tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "_take_lease", lambda _: "unknown")
    monkeypatch.setattr(policy_file, "QUIET_SECONDS", 3600)
    (path := tmp_path / "policy.toml").write_text("# Half")
    assert policy_file.read_within(path, 0) is None
    os.utime(path, (0, 0))
    assert policy_file.read_within(path, 0) == b"# Half"


async def test_a_revocation_past_a_writer_does_not_undo_a_hand_edit(deployment, monkeypatch):
    monkeypatch.setattr(policy_file, "PATIENCE_SECONDS", 0)
    deployment.stock()
    deployment.grant("bob")
    policy = deployment.home.policy
    policy.write_text(policy.read_text().replace('["bob"]', "[]"))
    with policy.open("a"), pytest.raises(ReadroomError, match="open for writing"):
        deployment.policy.revoke("alice", "shop")
    await deployment.cli("policy", "check")
    with policy.open("w"):
        deployment.policy.revoke("alice", "shop")
    assert read_policy(policy)[0].named_users() == set()

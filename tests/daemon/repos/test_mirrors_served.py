"""Mirrored repos as users and operators meet them, through the daemon and the command line."""

import json
import os
from contextlib import aclosing

import pytest

from readroom_daemon.admin.doctor.examine import examine
from readroom_policies.schema import Repo
from tests.support.deployment import eventually
from tests.support.git_server import web_server
from tests.support.repos import SHOP, commit, write_files


@pytest.fixture
async def server(deployment):
    commit(deployment.folder / "shop", SHOP)
    async with web_server(deployment.folder) as server:
        write_files(deployment.folder, {"token": server.token})
        deployment.configure(mirrors__ca_file=server.ca_file)
        yield server
        await deployment.stop()


async def test_the_daemon_syncs_builds_ahead_reports_failure_and_forgets(deployment, server):
    repo = Repo(f"{server.url}/shop", None, str(deployment.folder / "token"), server.username)
    deployment.policy.add_repo("shop", repo)
    alice = deployment.add_user("alice")
    deployment.grant("alice")
    await deployment.start(mirrors__sync_seconds=0.2)
    await alice.open()
    newer = commit(deployment.folder / "shop", {"new.txt": "new\n"})
    await eventually(lambda: list(deployment.home.snapshots.glob(f"*-{newer}-*")), 90)
    server.token = "rotated"
    await eventually(lambda: len(deployment.audit("repo.synced")) == 3)
    news = [(each["repo"], each["outcome"]) for each in deployment.audit("repo.synced")]
    assert news == [("shop", "updated"), ("shop", "updated"), ("shop", "denied")]
    (listed,) = (await alice.request("GET", "repos")).body["repos"]
    assert listed["sync"]["synced"]
    assert listed["sync"]["cause"] == "denied"
    assert (await alice.request("POST", "sessions", {"repo": "shop"})).body["commit"] == newer
    deployment.policy.remove_repo("shop")
    await eventually(lambda: not list(deployment.home.mirrors.iterdir()))


async def test_an_operator_manages_a_mirror_with_no_daemon(deployment, server, monkeypatch):
    monkeypatch.chdir(deployment.folder)
    credentials = "--token-file", "token", "--username", server.username
    await deployment.cli("repo", "add", "shop", f"{server.url}/shop", *credentials)
    assert str(deployment.folder / "token") in deployment.home.policy.read_text()
    synced = await deployment.cli("repo", "sync", "--json")
    assert synced.returncode == 0, synced.stderr
    assert json.loads(synced.stdout)["repos"][0]["sync"]["synced"]
    server.token = "rotated"
    assert (await deployment.cli("repo", "sync", "shop")).returncode == 1
    listed = await deployment.cli("repo", "list")
    assert " ago  denied" in listed.stdout
    assert "refused the credentials" in listed.stderr
    assert [each["outcome"] for each in deployment.audit("repo.synced")] == ["updated", "denied"]
    async with aclosing(examine(deployment.home, os.environ)) as findings:
        finding = await anext(each async for each in findings if each.subject == "repo shop")
    assert finding.verdict == "problem"
    assert " ago. The server refused the credentials" in finding.detail
    await deployment.cli("repo", "remove", "shop")
    assert not list(deployment.home.mirrors.iterdir())


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (("http://git.example/shop",), "only for loopback"),
        (("https://me:{}@git.example/shop",), "token_file"),
        (("git@git.example:shop", "--token-file", __file__), "--token-file is not for ssh"),
    ],
)
async def test_a_bad_source_is_refused_without_repeating_it(deployment, arguments, advice):
    word = "s3" * 6
    refused = await deployment.cli("repo", "add", "shop", *(a.format(word) for a in arguments))
    assert refused.returncode != 0
    assert advice in refused.stderr
    assert word not in refused.stderr + str(deployment.audit())
    assert "[repos" not in deployment.home.policy.read_text()

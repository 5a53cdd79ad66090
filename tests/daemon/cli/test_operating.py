"""The administrative commands, as an operator types them."""

import asyncio
import json
import os

import pytest

from readroom_daemon.store.users import ProviderAccount, ProviderProfile
from tests.support.repos import SHOP, commit, write_files
from tests.support.scripted_ollama import Model, calls


async def succeed(deployment, *arguments):
    done = await deployment.cli(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


async def fail(deployment, *arguments):
    done = await deployment.cli(*arguments)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stdout + done.stderr


async def test_a_home_is_set_up_by_commands_and_each_change_is_recorded(deployment, monkeypatch):
    monkeypatch.setenv("READROOM_HOME", str(home := deployment.folder / "fresh"))
    assert "readroom init" in await fail(deployment, "user", "list")
    commit(deployment.folder / "shop", SHOP)
    await succeed(deployment, "init")
    await succeed(deployment, "repo", "add", "shop", deployment.folder / "shop")
    await succeed(deployment, "user", "add", "carol", "--role", "auditor")
    await succeed(deployment, "grant", "Carol", "shop", "--path", "web/")
    await succeed(deployment, "init")
    token = await succeed(deployment, "token", "create", "carol")
    assert (token[:3], token.count("\n")) == ("rr_", 1)
    assert "allowed" in await succeed(deployment, "policy", "explain", "carol", "shop", "web/a.py")
    assert "denied" in await succeed(deployment, "policy", "explain", "carol", "shop", "a.py")
    assert (home / "policy.toml").read_text().startswith("# Who may read what.")
    records = json.loads(await succeed(deployment, "audit", "show", "--json"))["records"]
    assert {each["command"] for each in records} == {
        "repo add",
        "user add",
        "grant",
        "token create",
    }
    assert all(each["os_user"] for each in records)


async def test_a_token_is_listed_and_revoked_by_its_id(shop):
    (listed,) = json.loads(await succeed(shop, "token", "list", "alice", "--json"))["tokens"]
    await succeed(shop, "token", "revoke", listed["id"])
    assert (await shop.alice.request("GET", "repos")).status == 401


async def test_edits_made_at_once_all_survive(deployment):
    deployment.stock()
    names = [deployment.add_user(f"user{number}").name for number in range(5)]
    await asyncio.gather(*(succeed(deployment, "grant", name, "shop") for name in names))
    assert all(name in deployment.home.policy.read_text() for name in names)
    await succeed(deployment, "audit", "verify")


async def test_a_refused_command_says_why_and_changes_nothing(deployment):
    deployment.stock()
    deployment.extend_policy(
        '[groups]\nweb = ["alice"]\n[[grants]]\nto = ["group:web"]\nrepos = ["shop"]'
    )
    before = deployment.home.policy.read_text(), len(deployment.audit())
    assert "group:web" in await fail(deployment, "revoke", "alice", "shop")
    assert "shop" in await fail(deployment, "grant", "bob", "shpo")
    assert "user add" in await fail(deployment, "grant", "nobody", "shop")
    assert "name" in await fail(deployment, "user", "add", "group:web")
    assert (deployment.home.policy.read_text(), len(deployment.audit())) == before


async def test_an_argument_that_is_not_utf8_is_refused(deployment):
    assert "not UTF-8" in await fail(deployment, "user", "disable", os.fsdecode(b"\xff"))


async def test_explain_does_not_call_a_granted_group_denied(deployment):
    deployment.stock()
    deployment.grant("oidc:staff")
    done = await deployment.cli("policy", "explain", "oidc:staff", "shop")
    assert (done.stdout, "Name a user" in done.stderr) == ("", True)


async def test_revoke_names_a_lapsed_group_that_would_give_the_repo_back(deployment):
    deployment.stock()
    profile = ProviderProfile(ProviderAccount("https://id.invalid", "s1"), "dana", ["staff"])
    deployment.store.users.sign_on("dana@sso", profile, seconds=-1)
    deployment.grant("dana@sso")
    deployment.grant("oidc:staff")
    done = await deployment.cli("revoke", "dana@sso", "shop")
    assert (done.returncode, "still in oidc:staff" in done.stderr) == (0, True)
    assert "dana" not in deployment.home.policy.read_text()


@pytest.mark.needs("root")
async def test_root_does_not_leave_a_policy_that_the_daemon_could_not_read(deployment):
    deployment.stock()
    for path in (deployment.home.instance, deployment.home.policy):
        os.chown(path, 4321, 4321)
    assert "sudo -Hu '#4321'" in await fail(deployment, "revoke", "alice", "shop")
    assert deployment.home.policy.stat().st_uid == 4321


@pytest.mark.parametrize(
    ("content", "words"), [(None, "readroom.db is missing"), ("damage" * 9, "not a database")]
)
async def test_a_lost_or_damaged_database_is_named(deployment, monkeypatch, content, words):
    monkeypatch.setenv("READROOM_HOME", str(home := deployment.folder / "other"))
    await succeed(deployment, "init")
    write_files(home, {"readroom.db": content})
    for command in (["user", "list"], ["backup", deployment.folder / "saved"], ["doctor"]):
        assert words in await fail(deployment, *command)


async def test_the_daemon_does_not_start_on_a_broken_policy_or_without_docker(
    deployment, monkeypatch
):
    deployment.home.policy.write_text("[groups]\nweb = [\n\n[[grants]]\n")
    assert "policy.toml, line 4" in await fail(deployment, "serve")
    deployment.home.policy.write_text("")
    deployment.configure(sandbox__runtime="docker")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{deployment.folder}/no.sock")
    assert "Start Docker" in await fail(deployment, "serve")


async def test_doctor_passes_a_sound_installation(deployment, ollama):
    deployment.stock()
    ollama.queue("8419", calls("read_file", path="server.py"))
    report = json.loads(await succeed(deployment, "doctor", "--json"))
    assert {each["subject"]: each["verdict"] for each in report["findings"]} == dict.fromkeys(
        ["home", "repo shop", "sandbox", "ollama", "model", "tools"], "ok"
    )


@pytest.mark.needs("docker")
async def test_doctor_says_how_to_mend_each_fault(deployment, ollama):
    deployment.stock()
    deployment.source.rename(deployment.folder / "moved")
    deployment.configure(sandbox__runtime="docker", sandbox__image="absent:1")
    ollama.models = {"qwen3": Model(capabilities=("completion",))}
    deployment.home.audit_key.unlink()
    report = await fail(deployment, "doctor")
    for remedy in ("audit.key", "correct policy.toml", "unset sandbox.image", "cannot call tools"):
        assert remedy in report
    ollama.models = {}
    assert "ollama pull qwen3" in await fail(deployment, "doctor")

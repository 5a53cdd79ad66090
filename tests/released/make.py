"""Uses everything that the installed Readroom stores, and keeps the result under its version."""

import asyncio
import json
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import pytest
import tomlkit

from readroom_daemon.audit import records
from readroom_daemon.audit.actions import Actor
from readroom_daemon.audit.events import DaemonStopped
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import AuditSettings, Settings
from readroom_policies.schema import Repo
from tests.daemon.accounts.browser import Browser, signed_in
from tests.daemon.accounts.provider import CLIENT, Provider, sign_on
from tests.released.observing import observe
from tests.released.storage import pack
from tests.support.deployment import Deployment, usual_runtime
from tests.support.git_server import web_server
from tests.support.repos import SHOP, commit, write_files
from tests.support.scripted_ollama import ScriptedOllama, calls

SETTINGS = """\
[server]
listen = "127.0.0.1:8750"

[audit]
retention_days = 36500

[oidc]
issuer = "{issuer}"
client_id = "{client}"
"""
OPTIONAL_SETTINGS = {
    "server": {
        "public_url": "https://readroom.example.com",
        "tls_certificate": "fullchain.pem",
        "tls_key": "key.pem",
        "trusted_proxies": ["10.0.0.0/8"],
    },
    "model": {"allowed": ["qwen3:14b"], "context": 8192},
    "sandbox": {"runtime": "docker", "image": "readroom:1", "oci_runtime": "runsc"},
    "audit": {"retention_days": 365},
    "mirrors": {"ca_file": "authority.crt"},
    "oidc": {"issuer": "https://id.example.com", "client_id": "a", "client_secret_file": "secret"},
}
POLICY = r"""
[groups]
backend = ["Alice", "oidc:staff"]

# History, but not of the ledgers
[[grants]]
to = ["group:backend"]
repos = ["shop", "notes"]
exclude = ["*.CSV"]
history = true

[[grants]]
to = ["oidc:temps"]
repos = ["shop"]
paths = ['docs/\[id\]/', "**/*.py"]
exclude = ["billing/"]

[[grants]]
to = ["Carol"]
repos = ["shop"]
paths = []
history_paths = ["web/"]

[[limits]]
sessions = 8

[[limits]]
to = ["group:backend"]
queued_questions = 4
daily_tokens = 500_000

[[tests]]
user = "anyone"
repo = "shop"
provider_groups = ["temps"]
allow = ["web/app.py"]
deny = ["billing/tax.py"]
"""
OWN_FILE_FOR_EACH_RECORD = AuditSettings(rotate_mb=1e-6)


async def make(folder, monkeypatch, target):
    async with (
        ScriptedOllama() as ollama,
        Provider() as provider,
        web_server(folder, tls=False) as git_server,
        Deployment(folder, monkeypatch, ollama.url) as deployment,
    ):
        deployment.configure(sandbox__runtime=usual_runtime())
        deployment.home.settings.write_text(SETTINGS.format(issuer=provider.url, client=CLIENT))
        monkeypatch.setenv("READROOM_OIDC_CLIENT_SECRET", provider.secret)
        _age_the_log(deployment.home)
        _set_up(deployment, git_server)
        await deployment.start()
        secrets = await _sign_in(deployment, provider)
        await _ask(deployment, ollama)
        await _edit_the_policy(deployment)
        expected = {
            "made": time.time(),
            "ports": {
                "provider": urlsplit(provider.url).port,
                "git": urlsplit(git_server.url).port,
            },
            "secrets": secrets,
            "observed": await observe(deployment, secrets),
        }
        await deployment.stop()
    _lose_the_head(deployment.home, folder / "lost-head")
    (folder / "every-setting.toml").write_text(_every_setting())
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    pack(folder, target)


def _age_the_log(home):
    """Leaves a file that has expired, and a write that a crash has torn."""
    long_ago = records.now() - timedelta(days=400)
    with pytest.MonkeyPatch.context() as patch, AuditLog(home, AuditSettings()) as log:
        patch.setattr(records, "now", lambda: long_ago)
        log.append(DaemonStopped(user=None))
    with AuditLog(home, AuditSettings(retention_days=365)) as log:
        log.append(DaemonStopped(user=None))
    with max(home.audit.iterdir()).open("ab") as file:
        file.write(b'{"time":"')
    with AuditLog(home, AuditSettings()) as log:
        log.append(DaemonStopped(user=None))
    with AuditLog(home, OWN_FILE_FOR_EACH_RECORD) as log:
        log.append(DaemonStopped(user=None))


def _set_up(deployment, git_server):
    deployment.act_as(Actor(None, "ops"))
    accounts, policy = deployment.accounts, deployment.policy
    commit(deployment.folder / "shop", SHOP)
    write_files(deployment.folder, {"notes/plan.md": "# Plan\n\nSell more teapots in März.\n"})
    write_files(deployment.home.root, {"deploy-token": git_server.token})
    over_ssh = git_server.url.replace("http://", "ssh://git@")
    policy.add_repo("shop", Repo("../shop", "main"))
    policy.add_repo("notes", Repo("../notes"))
    policy.add_repo(
        "web", Repo(f"{git_server.url}/shop", None, "deploy-token", git_server.username)
    )
    policy.add_repo("ssh", Repo(f"{over_ssh}/shop", ssh_key="absent", known_hosts="absent"))
    deployment.extend_policy(POLICY)
    for name, role in {"ada": "admin", "audrey": "auditor", "alice": "member"}.items():
        deployment.add_user(name, role)
    for name in ("Carol", "disabled", "revoked"):
        deployment.add_user(name)
    deployment.grant("Carol", paths=["web/", "billing/"], exclude=["vendor/"])
    accounts.disable_user("disabled")
    accounts.remove_user(accounts.add_user("removed", "member").name)
    accounts.revoke_token(deployment.revoked.token_id)


async def _sign_in(deployment, provider):
    accounts, alice = deployment.accounts, deployment.alice
    tokens = {name: user.token for name, user in deployment.users.items()}
    tokens["expired"] = accounts.create_token("audrey", "long gone", days=1e-9).token
    child = await deployment.audrey.request("POST", "me/tokens", {"label": "café"})
    tokens["audrey's child"] = child.body["token"]
    browsers = {"token": await signed_in(deployment, alice), "invite": Browser(deployment)}
    await browsers["invite"].visit("/auth/invite", {"code": accounts.invite("Carol")})
    browsers["provider"], _ = await sign_on(deployment)
    provider.claims = {"sub": "s2", "preferred_username": "Temp", "groups": ["temps"]}
    await sign_on(deployment)
    await (await signed_in(deployment, deployment.ada)).visit("/auth/logout", {})
    await deployment.ada.request("POST", "admin/users", {"name": "newcomer", "role": "member"})
    link = (await deployment.ada.request("POST", "admin/users/newcomer/invites")).body["link"]
    await deployment.cli("login", deployment.url, stdin=alice.token)
    cookies = {means: browser.cookies for means, browser in browsers.items()}
    return {"tokens": tokens, "cookies": cookies, "invite": link.partition("=")[2]}


async def _ask(deployment, ollama):
    alice, carol = deployment.alice, deployment.Carol
    ollama.queue(
        calls("read_file", path="billing/tax.py"),
        "It is 0.21, in billing/tax.py:1. See also web/app.py:90.",
        "It is `shop_session` — see web/app.py:1.",
        "Teapots, says plan.md:3.",
    )
    session = await alice.open()
    await alice.ask(session, "What is the tax rate?")
    await alice.ask(session, "And COOKIE_NAME?")
    await alice.tool(session, "list_files")
    await alice.tool(session, "history", path="README.md")
    attached = {"question": "What sells in März?", "attachments": [{"name": "a", "text": "Tea"}]}
    await alice.request("POST", f"sessions/{await alice.open('notes')}/questions", attached)
    for question in ("To be deleted: where is tax added?", "To be blocked: what is TAX_RATE?"):
        await carol.ask(await carol.open(), question)
    _, older = (await carol.request("GET", "conversations")).body["conversations"]
    await carol.request("DELETE", f"conversations/{older['id']}")
    await carol.request("POST", "sessions", {"repo": "no such repo"})
    await deployment.ada.request("POST", "admin/repos/web/sync")


async def _edit_the_policy(deployment):
    good = deployment.home.policy.read_text()
    deployment.extend_policy("broken")
    await deployment.app.policy.current()
    deployment.home.policy.write_text(good)
    deployment.policy.revoke("Carol", "shop")
    deployment.grant("Carol", paths=["web/"], exclude=["vendor/"])


def _lose_the_head(home, target):
    """This record fails verification for good, so it is kept apart: a file that comes next."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Home(shutil.copytree(home.root, Path(scratch, "home")))
        with closing(sqlite3.connect(copy.database, isolation_level=None)) as database:
            database.execute("DELETE FROM audit_head")
        with AuditLog(copy, OWN_FILE_FOR_EACH_RECORD) as log:
            log.append(DaemonStopped(user=None))
        target.mkdir()
        shutil.copy(max(copy.audit.iterdir()), target)


def _every_setting():
    sections = msgspec.to_builtins(Settings()).items()
    return tomlkit.dumps({name: keys | OPTIONAL_SETTINGS.get(name, {}) for name, keys in sections})


def main():
    target = Path(__file__).with_name(version("readroom"))
    if target.exists():
        raise SystemExit(f"{target} exists, and a release's folder never changes.")
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as monkeypatch:
        asyncio.run(make(Path(folder), monkeypatch, target))


if __name__ == "__main__":
    main()

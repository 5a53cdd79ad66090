"""Today's code opens whatever a release stored. See README.md."""

import json
import shutil
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import pytest

from readroom_daemon.audit.records import event_types
from readroom_daemon.audit.verify import verify
from readroom_daemon.core.settings_file import load_settings
from tests.daemon.accounts.browser import Browser
from tests.daemon.accounts.provider import Provider, sign_on
from tests.released.make import make
from tests.released.observing import holder, observe
from tests.released.storage import unpack
from tests.support.deployment import Deployment
from tests.support.git_server import web_server
from tests.support.scripted_ollama import prompt_of

pytestmark = pytest.mark.needs("sandbox")


@pytest.fixture(params=sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
async def old(release, tmp_path, monkeypatch, ollama):
    """The release's home, with no daemon yet."""
    async with Provider() as provider, web_server(tmp_path, tls=False) as git_server:
        ports = {"provider": urlsplit(provider.url).port, "git": urlsplit(git_server.url).port}
        expected = unpack(release, tmp_path, ports)
        monkeypatch.setenv("READROOM_OIDC_CLIENT_SECRET", provider.secret)
        async with Deployment(tmp_path, monkeypatch, ollama.url) as deployment:
            deployment.secrets, deployment.observed = expected["secrets"], expected["observed"]
            yield deployment


def shaped_like(earlier, value):
    """`value`, less the fields that have been added since."""
    if isinstance(earlier, dict) and isinstance(value, dict):
        return {key: shaped_like(earlier[key], value[key]) for key in value if key in earlier}
    if isinstance(earlier, list) and isinstance(value, list | tuple) and len(earlier) == len(value):
        return list(map(shaped_like, earlier, value))
    return value


def records_in(folder):
    files = sorted(folder.glob("**/*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


async def test_users_tokens_grants_and_conversations_read_the_same(old):
    await old.start()
    assert shaped_like(old.observed, await observe(old, old.secrets)) == old.observed


async def test_conversations_resume_with_what_the_model_had_been_shown(old, ollama):
    await old.start()
    alice = holder(old, old.secrets["tokens"]["alice"])
    spent = "SELECT tokens FROM daily_usage WHERE user = 'alice'"
    [(before,)] = old.store.database.read(spent)
    for saved in old.observed["token of alice"]["transcripts"]:
        first = saved["exchanges"][0]
        ollama.queue(first["answer"])
        session = await alice.open(None, conversation=saved["id"])
        answer = (await alice.ask(session, "Say that again?")).body
        assert first["answer"] in prompt_of(ollama.requests[-1])
        assert shaped_like(first["citations"], answer["citations"]) == first["citations"]
        longer = (await alice.request("GET", f"conversations/{saved['id']}")).body["exchanges"]
        assert shaped_like(saved["exchanges"], longer[:-1]) == saved["exchanges"]
    assert sum(tokens for (tokens,) in old.store.database.read(spent)) > before


async def test_an_invite_a_providers_account_and_a_saved_login_still_work(old):
    await old.start()
    invited = Browser(old)
    await invited.visit("/auth/invite", {"code": old.secrets["invite"]})
    assert await invited.whoami() == "newcomer"
    returning, _ = await sign_on(old)
    assert await returning.whoami() == old.observed["cookie of provider"]
    login = old.folder / "config/readroom/login.json"
    login.write_text(json.dumps(json.loads(login.read_text()) | {"url": old.url}))
    assert "billing/tax.py:1" in (await old.cli("search", "shop", "TAX_RATE")).stdout


async def test_revoking_an_old_token_ends_what_was_made_with_it(old):
    await old.start()
    parent, *_ = old.store.tokens.all("audrey")
    old.accounts.revoke_token(parent.id)
    assert await holder(old, old.secrets["tokens"]["audrey's child"]).whoami() is None


async def test_the_log_reads_verifies_and_goes_on(old, release):
    stored = records_in(release / "home")
    shown = json.loads((await old.cli("audit", "show", "--json", "--limit", 1000)).stdout)
    assert shown["records"][::-1] == stored
    assert verify(old.home).problems == []
    old.policy.revoke("Carol", "shop")
    after = verify(old.home)
    assert (after.problems, after.records) == ([], len(stored) + 1)
    assert old.audit()[-1]["prev"] == stored[-1]["mac"]


async def test_a_head_that_was_once_lost_is_still_reported(old, release):
    shutil.copytree(release / "lost-head", old.home.audit, dirs_exist_ok=True)
    assert [problem.kind for problem in verify(old.home).problems] == ["head_lost"]


def test_every_setting_keeps_its_name_and_value(release):
    file = release / "every-setting.toml"
    written = tomllib.loads(file.read_text())
    assert shaped_like(written, msgspec.to_builtins(load_settings(file, {}))) == written


async def test_the_next_release_can_be_stored_with_every_event(tmp_path, monkeypatch):
    (tmp_path / "used").mkdir()
    await make(tmp_path / "used", monkeypatch, tmp_path / "stored")
    assert {record["event"] for record in records_in(tmp_path / "stored")} == set(event_types())
    files = [path for path in (tmp_path / "stored").rglob("*") if path.is_file()]
    assert [path for path in files if str(tmp_path) in path.read_text("utf-8")] == []

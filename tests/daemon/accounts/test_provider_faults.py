"""Replies that are forged, old or replayed, and providers that are down, slow or wrong."""

import asyncio
import base64
import json
import time

import pytest
from joserfc.jwk import OctKey

from readroom_daemon.accounts.oidc import attempts
from readroom_daemon.core.errors import InvalidError
from readroom_daemon.core.settings_file import load_settings
from tests.daemon.accounts.browser import Browser, failures, signed_in, stored_bytes
from tests.daemon.accounts.provider import (
    approved,
    error_of,
    hanging,
    new_key,
    replying,
    sign_on,
    signed,
)

STALE = "/#sign-in-error=stale_attempt"


def unsigned(claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts) + "."


async def test_id_tokens_with_a_wrong_claim_are_refused(sso, provider):
    now = int(time.time())
    wrong = [
        *({claim: None} for claim in ("iss", "aud", "exp", "nonce", "sub")),
        *({claim: "other"} for claim in ("iss", "aud", "exp", "nonce", "azp", "at_hash")),
        {"exp": now - 120},
        {"nbf": now + 600},
        {"aud": ["readroom", "other"]},
        {"sub": ""},
        {"sub": 7},
        {"groups": [{"name": "staff"}]},
        {"groups": None, "sub": "not the one in the user info"},
    ]
    for change in wrong:
        provider.behave()
        provider.claims |= change
        assert await error_of(sso) == "invalid_id_token", change
    assert failures(sso) == [("oidc", "invalid_id_token", None)] * len(wrong)
    assert len(sso.store.users.all()) == 2


async def test_forged_and_replayed_id_tokens_are_refused(sso, provider):
    assert (await sign_on(sso))[1] == "/"
    withdrawn, provider.key = provider.key, new_key("second")
    await sign_on(sso)
    genuine = provider.issued[-1]
    shared = OctKey.import_key(provider.secret.ljust(32), {"kid": "second"})
    for forge in (
        unsigned,
        lambda claims: signed(claims, new_key("second")),
        lambda claims: signed(claims, withdrawn),
        lambda claims: signed(claims, shared, "HS256"),
        lambda _: genuine,
        lambda _: "not.a.token",
        lambda _: "W10.W10.W10",
    ):
        provider.sign = forge
        assert await error_of(sso) == "invalid_id_token"


async def test_a_reply_counts_once_and_only_in_the_browser_that_asked(sso):
    (browser, path), (other, other_path) = await approved(sso), await approved(sso)
    assert (await Browser(sso).visit(path)).location == STALE
    assert (await other.visit(path)).location == STALE
    stolen_code = path.partition("&")[0] + "&" + other_path.partition("&")[2]
    assert (await other.visit(stolen_code)).location == "/#sign-in-error=code_rejected"
    refusal = await other.visit(other_path + "&error=%3Cscript%3E")
    assert refusal.location == "/#sign-in-error=provider_refused"
    ticket = dict(browser.cookies)
    visits = await asyncio.gather(browser.visit(path), browser.visit(path))
    assert sorted(visit.location for visit in visits) == ["/", STALE]
    other.cookies = ticket
    assert (await other.visit(path)).location == STALE


async def test_an_old_attempt_cannot_be_finished_or_extended(sso, monkeypatch):
    monkeypatch.setattr(attempts, "ATTEMPT_SECONDS", -1)
    browser, path = await approved(sso)
    assert (await browser.visit(path)).location == STALE
    browser.cookies["readroom-sign-on"] = "9" + browser.cookies["readroom-sign-on"]
    assert (await browser.visit(path)).location == STALE


async def test_failed_sign_ons_are_throttled_without_locking_anyone_out(sso):
    visits = [await Browser(sso).visit("/auth/oidc/callback?state=é&code=x") for _ in range(21)]
    landings = [visit.location for visit in visits]
    assert landings == [STALE] * 20 + ["/#sign-in-error=too_many_failures"]
    assert len(failures(sso)) == 20
    assert (await sign_on(sso))[1] == "/"


async def test_a_faulty_provider_is_named_as_the_cause_and_may_recover(sso, provider):
    for change in (
        {"issuer": f"{provider.url}/other"},
        {"authorization_endpoint": "javascript:alert(1)"},
        {"jwks_uri": None},
    ):
        provider.discovery = change
        assert await error_of(sso) == "provider_misconfigured"
    provider.behave()
    for path in ("openid_configuration", "token", "keys"):
        for status, text, code in [
            (503, "", "provider_unreachable"),
            (404, "{}", "provider_misconfigured"),
            (200, "<html>", "provider_misconfigured"),
            (200, '{"keys": []}' + " " * 2**20, "provider_misconfigured"),
        ]:
            provider.faults = {path: replying(status, text)}
            assert await error_of(sso) == code, (path, status)
    provider.behave()
    assert (await sign_on(sso))[1] == "/"


async def test_a_slow_or_absent_provider_leaves_local_sign_in_working(configured, provider):
    provider.faults = {"openid_configuration": hanging}
    await configured.start(oidc__timeout_seconds=0.2)
    assert await error_of(configured) == "provider_unreachable"
    await provider.stop()
    assert await error_of(configured) == "provider_unreachable"
    assert await (await signed_in(configured, configured.alice)).whoami() == "alice"


async def test_a_client_with_no_secret_relies_on_pkce(sso, provider, monkeypatch):
    monkeypatch.delenv("READROOM_OIDC_CLIENT_SECRET")
    provider.secret = None
    assert (await sign_on(sso))[1] == "/"


async def test_the_secret_is_read_from_its_file_and_no_credential_is_logged(configured, provider):
    file = configured.folder / "secret"
    provider.discovery = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    await configured.spawn(oidc__client_secret_file=file)
    assert await error_of(configured) == "provider_misconfigured"
    file.write_text(f"{provider.secret} is not it")
    assert await error_of(configured) == "provider_misconfigured"
    file.write_text(f"{provider.secret}\r\n", "utf-8-sig")
    browser, path = await approved(configured)
    assert (await browser.visit(path)).location == "/"
    kept = configured.log.read_bytes() + stored_bytes(configured)
    assert b"oidc.client_secret_file must name" in kept
    code = path.partition("=")[2].partition("&")[0]
    for secret in (provider.secret[:20], code, provider.issued[-1], browser.cookies["readroom"]):
        assert secret.encode() not in kept


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('issuer = "https://id.example"', "give both"),
        ('issuer = "http://id.example"\nclient_id = "r"', "https://"),
    ],
)
def test_unsafe_or_partial_settings_are_refused(tmp_path, text, message):
    (tmp_path / "readroom.toml").write_text(f"[oidc]\n{text}")
    with pytest.raises(InvalidError, match=message):
        load_settings(tmp_path / "readroom.toml", {})

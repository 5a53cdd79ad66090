from datetime import UTC, datetime, timedelta

import aiohttp
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.daemon.accounts.browser import Browser, failures, signed_in, stored_bytes
from tests.support.deployment import eventually

PUBLIC = "https://readroom.example"


async def test_a_token_buys_a_cookie_that_is_hidden_hashed_and_on_record(shop):
    browser = Browser(shop)
    visit = await browser.visit("/auth/token", {"token": f" {shop.alice.token}\r\n"})
    cookie = visit.cookies["readroom"]
    assert (cookie["httponly"], cookie["samesite"], cookie["secure"]) == (True, "Strict", "")
    assert await browser.whoami() == "alice"
    assert cookie.value.encode() not in stored_bytes(shop)
    bearer, listed = shop.store.tokens.all("alice")
    assert (bearer.kind, listed.kind) == ("bearer", "browser")
    (record,) = shop.audit("signin.succeeded")
    assert (record["user"], record["method"], record["token_id"]) == ("alice", "token", listed.id)


async def test_a_visitor_with_no_credential_is_neither_recorded_nor_throttled(shop):
    browser = Browser(shop)
    assert {(await browser.request("GET", "me")).status for _ in range(25)} == {401}
    assert (await browser.request("GET", "/auth/methods")).body == {"oidc": False}
    assert (await browser.request("GET", "/auth/oidc/start")).refusal == (404, "not_found")
    assert failures(shop) == []


async def test_a_change_that_relies_on_the_cookie_must_prove_its_origin(shop):
    browser = await signed_in(shop, shop.alice)
    for origin, code in [
        (None, "origin_required"),
        ("null", "cross_origin"),
        ("http://127.0.0.1:1", "cross_origin"),
    ]:
        browser.origin = origin
        for path in ("sessions", "/auth/logout"):
            assert (await browser.request("POST", path, {"repo": "shop"})).refusal == (403, code)
    assert await browser.whoami() == "alice"


async def test_a_bearer_token_outranks_the_cookie_and_a_proxys_password_does_not(shop):
    browser = await signed_in(shop, shop.alice)
    for header, name in [
        (f"Bearer {shop.bob.token}", "bob"),
        ("Bearer wrong", None),
        ("Basic abc", "alice"),
    ]:
        reply = await browser.request("GET", "me", headers={"Authorization": header})
        assert reply.body.get("name") == name


async def test_a_cookie_and_its_sessions_die_with_its_token(shop):
    browser = await signed_in(shop, shop.alice)
    await browser.open()
    shop.accounts.revoke_token(shop.alice.token_id)
    (ended,) = await eventually(lambda: shop.audit("session.ended"))
    assert ended["reason"] == "token_revoked"
    assert await browser.whoami() is None
    assert [each.revoked for each in shop.store.tokens.all("alice")] == [True, True]


async def test_a_cookie_expires_no_later_than_its_token(shop):
    brief = shop.accounts.create_token("bob", days=1)
    visit = await Browser(shop).visit("/auth/token", {"token": brief.token})
    *_, token, cookie = shop.store.tokens.all("bob")
    assert cookie.expires == token.expires
    assert int(visit.cookies["readroom"]["max-age"]) <= 86_400


async def test_signing_out_revokes_that_cookie_alone(shop):
    leaving, staying = await signed_in(shop, shop.alice), await signed_in(shop, shop.alice)
    copy = dict(leaving.cookies)
    for _ in range(2):
        assert (await leaving.visit("/auth/logout", {})).status == 204
    assert leaving.cookies == {}
    leaving.cookies = copy
    assert (await leaving.whoami(), await staying.whoami()) == (None, "alice")
    assert [each["user"] for each in shop.audit("signin.ended")] == ["alice"]
    assert failures(shop) == [("browser", "token_revoked", "alice")]


async def test_a_secret_works_only_as_what_it_is(shop):
    cookie = (await signed_in(shop, shop.alice)).cookies["readroom"]
    browser = Browser(shop)
    for secret in (cookie, shop.accounts.invite("alice")):
        assert (await browser.visit("/auth/token", {"token": secret})).status == 401
    assert (await browser.visit("/auth/invite", {"code": shop.alice.token})).status == 401
    browser.cookies = {"readroom": shop.alice.token}
    assert await browser.whoami() is None


async def test_wrong_tokens_invites_and_cookies_share_one_limit(shop):
    browser = Browser(shop)
    browser.cookies = {"readroom": "wrong"}
    attempts = [("/auth/token", {"token": ""}), ("/auth/invite", {"code": "é"}), ("me", None)] * 7
    statuses = [(await browser.visit(path, body)).status for path, body in attempts]
    assert statuses == [401] * 20 + [429]
    assert {credential for credential, *_ in failures(shop)} == {"bearer", "invite", "browser"}
    assert await (await signed_in(shop, shop.alice)).whoami() == "alice"


@pytest.mark.parametrize(
    ("proxies", "address"), [("127.0.0.1", "192.0.2.7"), ("192.0.2.200", "127.0.0.1")]
)
async def test_behind_a_tls_proxy_the_cookie_is_secure(deployment, proxies, address):
    token = {"token": deployment.add_user("alice").token}
    await deployment.start(server__public_url=PUBLIC, server__trusted_proxies=proxies)
    headers = {"Host": "readroom.example", "X-Forwarded-For": "192.0.2.99, 192.0.2.7"}
    downgraded = Browser(deployment, "http://readroom.example")
    assert (await downgraded.visit("/auth/token", token, headers=headers)).status == 403
    browser = Browser(deployment, PUBLIC)
    visit = await browser.visit("/auth/token", token, headers=headers)
    assert visit.cookies["__Host-readroom"]["secure"]
    assert await browser.whoami() == "alice"
    assert deployment.audit("signin.succeeded")[0]["address"] == address


def self_signed(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=readroom")
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1)
    ).sign(key, hashes.SHA256())
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / "tls.pem").write_bytes(certificate.public_bytes(Encoding.PEM) + private)
    return folder / "tls.pem", aiohttp.Fingerprint(certificate.fingerprint(hashes.SHA256()))


async def test_under_its_own_tls_the_cookie_is_secure(deployment):
    token = {"token": deployment.add_user("alice").token}
    pem, pinned = self_signed(deployment.folder)
    await deployment.start(server__tls_certificate=pem, server__tls_key=pem)
    deployment.url = deployment.url.replace("http:", "https:")
    visit = await Browser(deployment).visit("/auth/token", token, ssl=pinned)
    assert visit.cookies["__Host-readroom"]["secure"]

import asyncio
import json

import pytest

from readroom_daemon.audit.actions import Actor
from readroom_daemon.core.errors import ForbiddenError, InvalidError, UnavailableError
from readroom_daemon.store.tokens import KEEP_EXPIRED_SECONDS, NewToken
from tests.daemon.accounts.browser import Browser, failures, stored_bytes


async def redeem(deployment, code):
    browser = Browser(deployment)
    await browser.visit("/auth/invite", {"code": code})
    return await browser.whoami()


async def test_the_command_adds_the_user_and_prints_a_link_that_works_once(shop):
    shop.configure(server__public_url="https://readroom.example/")
    printed = await shop.cli("user", "invite", "carol", "--role", "auditor", "--json")
    address, _, code = json.loads(printed.stdout)["link"].partition("#invite=")
    assert address == "https://readroom.example/"
    assert code.encode() not in stored_bytes(shop)
    assert [await redeem(shop, code), await redeem(shop, code)] == ["carol", None]
    again = await shop.cli("user", "invite", "CAROL")
    assert await redeem(shop, again.stdout.partition("=")[2]) == "carol"
    assert shop.store.users.get("carol").role == "auditor"


async def test_of_simultaneous_redemptions_one_wins(shop):
    code = shop.accounts.invite("bob")
    names = await asyncio.gather(*(redeem(shop, code) for _ in range(8)))
    assert (names.count("bob"), names.count(None)) == (1, 7)
    assert [each["method"] for each in shop.audit("signin.succeeded")] == ["invite"]


async def test_using_an_invite_cancels_that_users_others(shop):
    codes = [shop.accounts.invite(name) for name in ("bob", "bob", "alice")]
    assert [await redeem(shop, code) for code in codes] == ["bob", None, "alice"]


async def test_expired_and_revoked_invites_and_disabled_users_stay_out(shop):
    revoked = shop.accounts.invite("alice")
    shop.accounts.revoke_token(shop.store.tokens.all("alice")[-1].id)
    codes = [revoked, shop.accounts.invite("alice", hours=1e-9), shop.accounts.invite("bob")]
    shop.accounts.disable_user("bob")
    assert [await redeem(shop, code) for code in codes] == [None] * 3
    assert failures(shop) == [
        ("invite", "token_revoked", "alice"),
        ("invite", "token_expired", "alice"),
        ("invite", "user_disabled", "bob"),
    ]


async def test_while_the_log_is_down_an_invite_is_refused_and_kept(shop, monkeypatch):
    async def refuse(_):
        raise UnavailableError("audit_unavailable", "The disk is full.")

    code = shop.accounts.invite("bob")
    with monkeypatch.context() as patch:
        patch.setattr(shop.app.installation.audit, "record", refuse)
        visit = await Browser(shop).visit("/auth/invite", {"code": code})
    assert (visit.status, dict(visit.cookies)) == (503, {})
    assert await redeem(shop, code) == "bob"


async def test_a_signed_in_admin_cannot_become_a_colleague_by_inviting_them(deployment):
    deployment.stock()
    accounts = deployment.installation.account_editor(Actor(user="root"), print)
    for name in ("granted", "newcomer"):
        accounts.add_user(name, "member")
    deployment.grant("granted")
    for name in ("bob", "granted"):
        with pytest.raises(ForbiddenError, match="on the daemon's host"):
            accounts.invite(name)
    assert accounts.invite("newcomer") != accounts.invite("newcomer")


async def test_an_invite_needs_a_sensible_lifetime(deployment):
    deployment.add_user("bob")
    for hours in (0, -1, 721, float("nan")):
        with pytest.raises(InvalidError, match="at most 720 hours"):
            deployment.accounts.invite("bob", hours)


async def test_long_expired_rows_go_when_a_new_one_comes(deployment):
    tokens, kept, old = deployment.store.tokens, deployment.add_user("bob"), NewToken.draw()
    tokens.add(old, "bob", "", -KEEP_EXPIRED_SECONDS - 1, "browser")
    new = deployment.accounts.create_token("bob")
    assert [each.id for each in tokens.all()] == [kept.token_id, new.id]

"""Who a provider's user becomes, and what they may read."""

import asyncio
import json
import re

import pytest

from readroom_daemon.accounts.names import name_for
from readroom_daemon.core.errors import InvalidError
from readroom_daemon.store.users import ProviderAccount, ProviderProfile
from readroom_policies.names import check_name
from tests.daemon.accounts.browser import Browser, failures
from tests.daemon.accounts.provider import approved, error_of, new_key, sign_on
from tests.support.deployment import User, eventually


@pytest.fixture
async def independent_issuer():
    erin = json.dumps({"sub": "e-1", "email": "erin@example.com", "groups": ["staff"]})
    process = await asyncio.create_subprocess_exec(
        *("oidc-provider-mock", "--port", "0", "--require-nonce", "true", "--user-claims", erin),
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        async for line in process.stderr:
            if address := re.search(r"http://127\.0\.0\.1:\d+", line.decode()):
                break
        yield address[0]
    finally:
        process.kill()
        await process.communicate()


async def repos(user):
    return [repo["name"] for repo in (await user.request("GET", "repos")).body["repos"]]


@pytest.mark.needs("oidc-provider-mock")
async def test_an_independent_provider_signs_people_on(configured, independent_issuer):
    await configured.start(oidc__issuer=independent_issuer + "/")
    browser, landing = await sign_on(configured, {"sub": "e-1"})
    assert landing == "/"
    assert (await browser.request("GET", "/auth/methods")).body == {"oidc": True}
    assert await repos(browser) == ["shop"]
    user = configured.store.users.get(await browser.whoami())
    assert (user.role, user.account) == ("member", ProviderAccount(independent_issuer, "e-1"))
    (record,) = configured.audit("signin.succeeded")
    assert (record["user"], record["method"], record["groups"]) == (user.name, "oidc", ["staff"])
    assert await repos((await sign_on(configured, {"sub": "stranger"}))[0]) == []
    assert (await sign_on(configured, {"action": "deny"}))[1] == "/#sign-in-error=provider_refused"


async def test_the_subject_alone_says_who_someone_is(sso, provider):
    names = []
    for subject, calls_self in [("s1", "alice"), ("s2", "alice"), ("s1", "bob"), ("S1", "alice")]:
        provider.claims = {"sub": subject, "preferred_username": calls_self, "groups": []}
        provider.claims |= {"email": "alice@example.com", "email_verified": True}
        browser, _ = await sign_on(sso)
        names.append(await browser.whoami())
        assert await repos(browser) == []
    assert names[0] == names[2]
    assert len({*names, "alice", "bob"}) == 5
    with pytest.raises(InvalidError, match="Only single sign-on"):
        sso.accounts.add_user("alice-00000000@SSO", "member")


async def test_a_name_that_the_policy_mentions_is_never_given_out(sso, provider):
    due = name_for(
        ProviderProfile(ProviderAccount(provider.url, "s1"), "Dana", []), lambda _: False
    )
    sso.extend_policy(f'[[grants]]\nto = ["{due.upper()}"]\nrepos = ["shop"]')
    provider.claims["groups"] = []
    browser, _ = await sign_on(sso)
    assert await browser.whoami() not in (due, None)
    assert await repos(browser) == []


@pytest.mark.parametrize("hint", ["", "..", "group:staff", "\u0430lice", "x" * 999, "a\n@b", "@"])
def test_any_hint_gives_a_valid_name_apart_from_local_ones(hint):
    name = name_for(
        ProviderProfile(ProviderAccount("https://id.example", "s"), hint, []), lambda _: False
    )
    check_name("user", name)
    assert name.endswith("@sso")


async def test_simultaneous_first_sign_ons_make_one_user(sso):
    trips = await asyncio.gather(*(sign_on(sso) for _ in range(4)))
    (name,) = {await browser.whoami() for browser, _ in trips}
    assert [user.name for user in sso.store.users.all()] == ["alice", "bob", name]


async def test_groups_lapse_for_tokens_and_sessions_until_the_next_sign_on(sso):
    name = await (await sign_on(sso))[0].whoami()
    script = User(sso, name, sso.accounts.create_token(name))
    await script.open()
    assert sso.store.users.principal(name).provider_groups == {"staff"}
    sso.store.database.change("UPDATE users SET groups_expire = groups_expire - 24 * 3600")
    (ended,) = await eventually(lambda: sso.audit("session.ended"))
    assert ended["reason"] == "grant_removed"
    assert await repos(script) == []
    assert sso.store.users.principal(name).provider_groups == set()
    await sign_on(sso)
    assert await repos(script) == ["shop"]


async def test_each_sign_on_replaces_the_groups_from_token_or_user_info(sso, provider):
    first, _ = await sign_on(sso)
    for in_token, in_user_info, readable in [
        (["other", "Staff"], ["staff"], []),
        ("staff", None, ["shop"]),
        (None, None, []),
        (None, ["staff"], ["shop"]),
    ]:
        provider.claims["groups"], provider.userinfo["groups"] = in_token, in_user_info
        await sign_on(sso)
        assert await repos(first) == readable


OVERAGE = {"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": "x"}}}


async def reads_billing(sso, name):
    token = sso.accounts.create_token(name).token
    principal = sso.store.tokens.recognize(token).principal
    assert principal == sso.store.users.principal(name)
    return (await sso.app.policy.current()).access(principal, "shop").rules.permits("billing/a")


@pytest.mark.parametrize(
    ("in_token", "in_user_info"),
    [
        (OVERAGE, {}),
        (OVERAGE, {"groups": []}),
        (OVERAGE | {"groups": ["some"]}, {}),
        ({"hasgroups": True}, {}),
        ({"hasgroups": "true", "groups": []}, {}),
        ({}, OVERAGE),
    ],
)
async def test_withheld_groups_bring_the_excludes_of_every_group(
    sso, provider, in_token, in_user_info
):
    provider.claims, provider.userinfo = {"sub": "s1"} | in_token, {"sub": "s1"} | in_user_info
    browser, _ = await sign_on(sso)
    name = await browser.whoami()
    assert await repos(browser) == []
    sso.grant(name)
    sso.grant("oidc:contractors", exclude=["billing/"])
    assert not await reads_billing(sso, name)

    provider.claims, provider.userinfo = {"sub": "s1"}, {"sub": "s1"}
    await sign_on(sso)
    assert not await reads_billing(sso, name)

    provider.claims, provider.userinfo["groups"] = {"sub": "s1"} | OVERAGE, ["staff"]
    await sign_on(sso)
    assert await reads_billing(sso, name)


async def test_a_sign_on_without_the_claim_keeps_the_excludes_of_earlier_groups(sso, provider):
    provider.claims["groups"] = ["contractors"]
    name = await (await sign_on(sso))[0].whoami()
    sso.grant("oidc:contractors", exclude=["billing/"])
    sso.grant(name)
    for groups, reads in [(None, False), ("", False), ([], True), (None, True)]:
        provider.claims["groups"] = groups
        await sign_on(sso)
        assert await reads_billing(sso, name) == reads


async def test_a_first_sign_on_is_in_the_users_own_trail(sso):
    browser, _ = await sign_on(sso)
    records = (await browser.request("GET", "me/audit")).body["records"]
    assert [each["event"] for each in records] == ["signin.succeeded"]


async def test_revoke_fails_while_a_group_of_the_provider_gives_access(sso):
    name = await (await sign_on(sso))[0].whoami()
    sso.grant(name)
    with pytest.raises(InvalidError, match="oidc:staff"):
        sso.policy.revoke(name, "shop")


async def test_a_disabled_user_stays_out(sso):
    browser, _ = await sign_on(sso)
    name = sso.accounts.disable_user(await browser.whoami()).name
    assert await error_of(sso) == "user_disabled"
    assert failures(sso) == [("oidc", "user_disabled", name)]
    assert await browser.whoami() is None


async def test_a_rotated_key_works_at_once(sso, provider):
    await sign_on(sso)
    provider.key = new_key("second")
    assert (await sign_on(sso))[1] == "/"


async def test_the_trip_starts_under_the_public_name_with_a_lax_cookie(configured):
    await configured.start(server__public_url="https://readroom.example")
    browser = Browser(configured)
    moved = (await browser.visit("/auth/oidc/start")).location
    assert moved == "https://readroom.example/auth/oidc/start?moved"
    visit = await browser.visit("/auth/oidc/start?moved")
    assert "redirect_uri=https%3A%2F%2Freadroom.example%2Fauth%2Foidc%2Fcallback" in visit.location
    ticket = visit.cookies["__Host-readroom-sign-on"]
    assert (ticket["samesite"], ticket["secure"], ticket["httponly"]) == ("Lax", True, True)


async def test_the_cookie_lasts_as_long_as_the_groups(configured):
    await configured.start(oidc__membership_hours=2)
    browser, path = await approved(configured)
    assert int((await browser.visit(path)).cookies["readroom"]["max-age"]) in (7200, 7201)
    assert list(browser.cookies) == ["readroom"]

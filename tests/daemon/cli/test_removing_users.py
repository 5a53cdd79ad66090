"""A name passes to a newcomer only by `user remove`, and then with nothing attached."""

import pytest

from readroom_daemon.audit.actions import Actor
from readroom_daemon.core.errors import ConflictError, UnavailableError
from readroom_daemon.store.users import ProviderAccount, ProviderProfile
from tests.daemon.cli.test_operating import fail, succeed
from tests.support.deployment import eventually


async def test_a_taken_name_is_refused(deployment):
    deployment.stock()
    deployment.accounts.disable_user("bob")
    for command in (["add", "Bob"], ["invite", "bob"], ["add", "alice"]):
        assert "is taken" in await fail(deployment, "user", *command)
    assert deployment.accounts.add_user("alice", "member").name == "alice"
    with pytest.raises(ConflictError, match="taken, by a disabled user"):
        deployment.accounts.add_user("bob", "member")


async def test_a_newcomer_inherits_nothing_from_a_removed_user(shop, ollama):
    leaver = shop.alice
    shop.extend_policy('[groups]\nweb = ["ALICE"]')
    ollama.queue("The zebra tariff.")
    await leaver.ask(await leaver.open(), "Which tariff?")

    assert await succeed(shop, "user", "remove", "Alice") == "alice loses in shop: everything\n"
    assert "alice" not in shop.home.policy.read_text().lower()
    stored = b"".join(path.read_bytes() for path in shop.home.root.glob("readroom.db*"))
    assert (b"zebra" in stored, b"alice" in stored) == (False, False)
    newcomer = shop.add_user("alice")
    await eventually(lambda: shop.audit("session.ended"))

    assert (await leaver.request("GET", "me")).status == 401
    assert (await newcomer.request("GET", "repos")).body == {"repos": []}
    shop.grant("alice")
    assert (await newcomer.request("GET", "conversations")).body["conversations"] == []
    assert (await newcomer.request("GET", "me/audit")).body["records"] == []
    assert "no user" in await fail(shop, "user", "remove", "nobody")


async def test_a_session_that_ends_after_the_name_is_given_out_is_not_in_the_new_trail(shop):
    await shop.alice.open()
    shop.accounts.remove_user("alice")
    newcomer = shop.add_user("alice")
    await eventually(lambda: shop.audit("session.ended"))
    assert (await newcomer.request("GET", "me/audit")).body["records"] == []


def test_the_invites_that_a_removed_admin_holds_end(deployment):
    deployment.add_user("root", "admin")
    root = deployment.installation.account_editor(Actor("root"), print)
    code = root.add_and_invite("dana", "member")
    deployment.accounts.remove_user("root")
    assert deployment.store.tokens.recognize(code, "invite").reason == "token_unknown"


@pytest.mark.parametrize("held_back_by", ["exclude", "disabling"])
def test_removal_does_not_free_someone_whom_the_provider_would_let_back(deployment, held_back_by):
    deployment.stock()
    profile = ProviderProfile(ProviderAccount("https://id.invalid", "s1"), "dana", ["staff"])
    deployment.store.users.sign_on("dana@sso", profile, seconds=-1)
    deployment.grant("oidc:staff")
    if held_back_by == "exclude":
        deployment.grant("dana@sso", exclude=["billing/"])
    else:
        deployment.accounts.disable_user("dana@sso")
    with pytest.raises(ConflictError, match="by signing in again"):
        deployment.accounts.remove_user("dana@sso")
    deployment.accounts.remove_user("dana@sso", allow_gains=True)
    assert deployment.store.users.find("dana@sso") is None


async def test_an_admin_removes_others_and_adds_with_an_invite_or_not_at_all(shop, monkeypatch):
    root = shop.add_user("root", "admin")
    shop.extend_policy('[groups]\nweb = ["dana"]')

    async def add(name):
        return await root.request("POST", "admin/invites", {"name": name})

    assert (await add("Dana")).refusal == (403, "invite_needs_operator")
    assert (await add("bob")).refusal == (409, "user_exists")
    assert (await root.request("DELETE", "admin/users/root")).refusal == (409, "own_account")
    assert (await root.request("DELETE", "admin/users/alice")).status == 204
    assert "#invite=" in (await add("alice")).body["link"]

    def full_disk(*_, **__):
        raise UnavailableError("database_unavailable", "The disk is full.")

    monkeypatch.setattr(shop.app.installation.store.tokens, "add", full_disk)
    assert (await add("erin")).status == 503
    assert [user.name for user in shop.store.users.all()] == ["alice", "bob", "root"]

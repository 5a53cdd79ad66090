"""No edit of the policy gives anyone more than it was asked to."""

import json

import pytest

from readroom_daemon.access.policy_file import read_policy
from readroom_daemon.core.errors import ConflictError
from readroom_daemon.store.users import ProviderAccount, ProviderProfile
from readroom_policies.schema import Repo
from tests.daemon.cli.test_operating import fail, succeed
from tests.support.git_server import web_server
from tests.support.repos import write_files

FOLDERS = ("billing", "docs", "web", "web/vendor")


@pytest.fixture
def home(deployment):
    deployment.stock({f"{folder}/a.py": "A = 1\n" for folder in FOLDERS})
    deployment.extend_policy('[groups]\nstaff = ["bob"]\ncontractors = ["bob"]')
    return deployment


def reads(home, name, part="rules", repo="shop"):
    access = read_policy(home.home.policy)[0].access(home.store.users.principal(name), repo)
    rules = access and getattr(access, part)
    return [folder for folder in FOLDERS if rules and rules.permits(f"{folder}/a.py")]


def signed_on(home, groups, seconds=3600, withheld=False):
    profile = ProviderProfile(ProviderAccount("https://id.invalid", "s1"), "dana", groups, withheld)
    home.store.users.sign_on("dana@sso", profile, seconds)
    return "dana@sso"


def leave_staff(home):
    home.home.policy.write_text(home.home.policy.read_text().replace('staff = ["bob"]', "staff=[]"))


async def test_an_exclude_or_history_alone_amends_and_says_what_changed(home):
    assert await succeed(home, "grant", "bob", "shop", "--path", "web/") == (
        "bob gains in shop: web/\n"
    )
    assert await succeed(home, "grant", "bob", "shop", "--exclude", "web/vendor/") == (
        "bob loses in shop: web/vendor/ (within web/)\n"
    )
    assert json.loads(await succeed(home, "grant", "bob", "shop", "--history", "--json")) == {
        "effects": [
            {"who": ["bob"], "repo": "shop", "loses": []}
            | {"gains": ["the history of web/ except web/vendor/"]}
        ]
    }
    assert reads(home, "bob") == reads(home, "bob", "history") == ["web"]
    assert home.home.policy.read_text().count("[[grants]]") == 2
    assert "alice loses in shop: everything\n" in await succeed(home, "repo", "remove", "shop")


def test_someone_with_nothing_gets_the_whole_repo(home):
    home.grant("bob", exclude=["billing/"], history=True)
    assert reads(home, "bob") == reads(home, "bob", "history") == ["docs", "web", "web/vendor"]


def test_amending_what_a_group_gives_changes_one_member_and_ends_with_the_membership(home):
    home.add_user("carol")
    home.extend_policy('[[grants]]\nto = ["group:staff", "carol"]\nrepos=["shop"]\npaths=["web/"]')
    home.grant("bob", exclude=["vendor/"], history=True)
    written = home.home.policy.read_text()
    home.grant("bob", exclude=["Vendor"], history=True)
    assert home.home.policy.read_text() == written
    home.grant("group:staff", paths=["docs/"])

    assert (reads(home, "bob"), reads(home, "bob", "history")) == (["docs", "web"], ["web"])
    assert (reads(home, "carol"), reads(home, "carol", "history")) == (["web", "web/vendor"], [])
    leave_staff(home)
    assert reads(home, "bob") == reads(home, "bob", "history") == []


def test_amending_a_shared_grant_leaves_its_other_users_and_repos_alone(home):
    home.add_user("carol")
    home.policy.add_repo("wiki", Repo("/wiki"))
    home.extend_policy('[[grants]]\nto=["bob", "carol"]\nrepos=["shop", "wiki"]\npaths=["web/"]')
    home.grant("bob", paths=["docs/"])
    home.grant("bob", exclude=["vendor/"], history=True)

    assert reads(home, "bob") == reads(home, "bob", "history") == ["docs", "web"]
    for name, repo in (("carol", "shop"), ("bob", "wiki")):
        assert reads(home, name, repo=repo) == ["web", "web/vendor"]
        assert reads(home, name, "history", repo) == []


@pytest.mark.parametrize("group", ["group:staff", "group:contractors"])
def test_amending_a_group_widens_no_member(home, group):
    home.grant("group:staff", paths=["web/"])
    home.grant(group, exclude=["vendor/"], history=True)
    assert reads(home, "bob") == reads(home, "bob", "history") == ["web"]
    home.grant("bob", paths=["docs/"])
    assert reads(home, "bob", "history") == ["web"]


@pytest.mark.parametrize("state", [(["temps"], -1), (None, 3600, True)], ids=["lapsed", "unknown"])
def test_amending_someone_whose_groups_are_out_of_date_gives_them_no_path(home, state):
    home.grant("oidc:temps", paths=["web/"])
    home.grant(dana := signed_on(home, *state), exclude=["vendor/"], history=True)
    assert reads(home, dana) == []
    assert reads(home, signed_on(home, ["temps"]), "history") == ["web"]


async def test_a_revocation_that_gives_someone_more_is_refused_unless_asked_for(home):
    home.grant("group:staff")
    home.grant("group:contractors", exclude=["billing/"])
    before = home.home.policy.read_text(), home.audit()

    refusal = await fail(home, "revoke", "group:contractors", "shop")
    assert "bob gains in shop: billing/" in refusal
    assert (home.home.policy.read_text(), home.audit()) == before
    await succeed(home, "revoke", "group:contractors", "shop", "--keep-excludes")
    assert "billing" not in reads(home, "bob")
    said = await succeed(home, "revoke", "group:contractors", "shop", "--allow-gains")
    assert (said, reads(home, "bob")[0]) == ("bob gains in shop: billing/\n", "billing")


def test_those_who_have_yet_to_sign_in_or_be_added_are_counted(home):
    home.grant("oidc:staff")
    home.grant("oidc:temps", exclude=["billing/"])
    with pytest.raises(ConflictError, match="anyone in both oidc:temps and oidc:staff gains"):
        home.policy.revoke("oidc:temps", "shop")
    home.home.policy.write_text(home.home.policy.read_text().replace('["bob"]', '["erin"]'))
    home.grant("group:staff")
    home.grant("group:contractors", exclude=["billing/"])
    with pytest.raises(ConflictError, match="erin gains in shop: billing/"):
        home.policy.revoke("group:contractors", "shop")


@pytest.mark.parametrize("state", [(["temps"], -1), (None, 3600, True)], ids=["lapsed", "unknown"])
def test_an_exclude_that_holds_through_an_uncertain_group_is_not_shed(home, state):
    home.grant("oidc:temps", exclude=["billing/"])
    home.grant(signed_on(home, *state))
    with pytest.raises(ConflictError, match=r"dana@sso.* gains in shop: billing/"):
        home.policy.revoke("oidc:temps", "shop")


@pytest.mark.parametrize("state", [(["staff"], -1), (None, 3600, True)], ids=["lapsed", "unknown"])
def test_a_users_own_exclude_is_not_shed_while_a_group_may_come_back(home, state):
    home.grant("oidc:staff")
    home.grant(dana := signed_on(home, *state), paths=["web/"], exclude=["billing/"])
    with pytest.raises(ConflictError, match=r"dana@sso \(.*\) gains in shop: billing/"):
        home.policy.revoke(dana, "shop")


async def test_grant_refuses_an_exclude_that_matches_nothing(home):
    before = home.home.policy.read_text()
    for pattern in ("biling/", "shop/billing/", f"{home.source}/billing/", "billing/,docs/"):
        refusal = await fail(home, "grant", "bob", "shop", "--exclude", pattern)
        assert "Did you mean 'billing/'" in refusal
    allowing = ("grant", "bob", "shop", "--allow-unmatched", "--exclude")
    assert "'billing/**/*.py'" in await fail(home, *allowing, "billing/**.py")
    assert home.home.policy.read_text() == before
    await succeed(home, *allowing, "future/")


async def test_an_exclude_may_name_files_that_are_not_served_or_too_many_to_serve(home):
    write_files(home.folder / "notes", {"a": "1", "b": "2", ".env": "A=1", "big/c": "x" * 9999})
    home.policy.add_repo("notes", Repo(str(home.folder / "notes")))
    home.configure(limits__repo_files=1, limits__file_bytes=2000)
    await succeed(home, "grant", "bob", "notes", "--exclude", ".env", "--exclude", "big/")


async def test_an_exclude_that_cannot_be_checked_is_not_taken_on_trust(home):
    home.source.rename(home.folder / "moved")
    assert "cannot be checked" in await fail(home, "grant", "bob", "shop", "--exclude", "docs/")
    await succeed(home, "grant", "bob", "shop", "--exclude", "docs/", "--allow-unmatched")
    assert "cannot be checked" in (await home.cli("policy", "check")).stderr


async def test_grant_fetches_a_new_mirror_to_check_and_policy_check_does_not(home):
    async with web_server(home.folder) as server:
        write_files(home.folder, {"token": server.token})
        home.configure(mirrors__ca_file=server.ca_file)
        repo = Repo(f"{server.url}/shop", None, str(home.folder / "token"), server.username)
        home.policy.add_repo("far", repo)
        home.grant("alice", "far", exclude=["docs/"])
        assert "cannot be checked until far" in (await home.cli("policy", "check")).stderr
        assert "Did you mean 'docs'" in await fail(home, "grant", "bob", "far", "--exclude", "dcos")
        assert "exclude" not in (await home.cli("policy", "check")).stderr


async def test_every_idle_exclude_of_a_hand_edit_is_named(shop):
    shop.extend_policy(
        '[[grants]]\nto = ["bob"]\nrepos = ["shop"]\nexclude = ["biling/", "web/", "a/,b/"]'
    )
    root = shop.add_user("root", "admin")
    on_page = " ".join((await root.request("GET", "admin/excludes")).body["warnings"])

    for report in (await fail(shop, "policy", "check"), await fail(shop, "doctor"), on_page):
        assert [each in report for each in ("'biling/'", "'a/,b/'", "'web/'")] == [1, 1, 0]
    assert "billing" not in on_page
    assert not (await root.request("GET", "admin/health")).body["policy"]["ok"]
    assert (await shop.bob.request("GET", "repos")).body == {"repos": []}

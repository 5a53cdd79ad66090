import codecs

import pytest

from readroom_daemon.access.policy_edits import (
    add_grant,
    add_repo,
    amend_grants,
    remove_grants,
    remove_repo,
    remove_user,
)
from readroom_daemon.access.policy_text import parse_policy
from readroom_policies.errors import PolicyError
from readroom_policies.policy import Principal
from readroom_policies.schema import Repo

TABLES = b"""\
# The shop
[repos.shop]
source = "/srv/shop"  # bare

# Carol works on the front end
[[grants]]
to = ["carol"]
repos = ["shop"]

# The wiki
[repos.wiki]
source = "/srv/wiki"

# Writers
[[grants]]
to = ["Alice", "bob"]  # both
repos = ["shop", "wiki"]
paths = [
  "docs/",
]
exclude = ["drafts/"]
history = true

# Checks
[[tests]]
user = "bob"
repo = "wiki"
allow = ["docs/a.md"]
"""
INLINE = b"""\
repos = { shop = { source = "/srv/shop" }, wiki = { source = "/srv/wiki" } }
grants = [
  { to = ["carol"], repos = ["shop"] },
  { to = ["Alice", "bob"], repos = ["shop", "wiki"], exclude = ["drafts/"], history = true },
]"""
DOTTED = b"""\
repos.shop.source = "/srv/shop"
repos.shop.ref = "main"
repos.wiki.source = "/srv/wiki"
""" + INLINE.partition(b"\n")[2]
layouts = pytest.mark.parametrize(
    "content", [TABLES, INLINE, DOTTED], ids=["tables", "inline", "dotted"]
)


def accesses(content):
    policy = parse_policy(content)
    return {
        (user, repo): access
        for user in ("alice", "bob", "carol", "dan")
        for repo in policy.repos
        if (access := policy.access(Principal(user), repo))
    }


def test_a_policy_can_be_built_from_nothing():
    content = add_grant(add_repo(b"", "a.b", Repo("/x", "main")), "dan", "a.b", ["web/"], [], True)
    assert parse_policy(content).repos == {"a.b": Repo("/x", "main")}
    assert accesses(content)["dan", "a.b"].history.paths == ("web/",)


@layouts
def test_adding_leaves_the_rest_alone(content):
    edited = add_grant(add_repo(content, "new", Repo("/x")), "dan", "new")
    after = accesses(edited)
    assert after.pop(("dan", "new")).rules.permits("any/file")
    assert after == accesses(content)


def test_additions_go_at_the_end():
    assert add_grant(add_repo(TABLES, "new", Repo("/x")), "dan", "new").startswith(TABLES)


def test_a_repeat_changes_nothing():
    assert add_repo(TABLES, "shop", Repo("/srv/shop")) == TABLES
    assert add_grant(TABLES, "ALICE", "wiki", ["./docs/"], ["drafts/"], True) == TABLES


def test_adding_a_repo_again_sets_the_given_keys():
    edited = add_repo(TABLES, "shop", Repo("/srv/shop", "next"))
    assert parse_policy(edited).repos["shop"].ref == "next"


def test_odd_text_stays_text():
    source = '/srv/"a"\\\n[[grants]]'
    assert parse_policy(add_repo(b"", "a", Repo(source))).repos["a"].source == source


@layouts
@pytest.mark.parametrize("user", ["alice", "carol"])
def test_revoking_takes_one_repo_from_one_user(content, user):
    expected = accesses(content)
    del expected[user, "shop"]
    assert accesses(remove_grants(content, user, "shop")) == expected


@layouts
@pytest.mark.parametrize("name", ["shop", "wiki"])
def test_removing_a_repo_takes_it_out_of_grants_and_tests(content, name):
    edited = remove_repo(content, name)
    assert name.encode() not in edited.replace(f"# The {name}".encode(), b"")
    assert accesses(edited) == {key: a for key, a in accesses(content).items() if key[1] != name}


@layouts
@pytest.mark.parametrize("user", ["alice", "bob", "carol"])
def test_removing_a_user_takes_their_name_out_and_changes_no_other(content, user):
    content += b"""
[groups]
web = ["ALICE", "bob"]
solo = ["carol"]
[[limits]]
to = ["Carol"]
sessions = 99
[[limits]]
to = ["alice", "bob"]
sessions = 3
"""
    edited = remove_user(content, user)
    assert user not in parse_policy(edited).named_users()
    assert accesses(edited) == {key: a for key, a in accesses(content).items() if key[0] != user}
    assert parse_policy(edited).limits(Principal("dan")).sessions == 32
    assert remove_user(edited, user) == edited


def test_removing_a_table_keeps_the_comments_around_it_in_place():
    table = b'[[grants]]\nto = ["carol"]\nrepos = ["shop"]\n\n'
    assert remove_grants(TABLES, "carol", "shop") == TABLES.replace(table, b"")


def amended(content, user):
    held = parse_policy(content).grants_for(Principal(user), "shop")
    return amend_grants(content, user, "shop", held, ["old/"], history=True)


@layouts
@pytest.mark.parametrize("user", ["alice", "carol"])
def test_amending_changes_one_user_in_one_repo(content, user):
    before, after = accesses(content), accesses(amended(content, user))
    old, new = before.pop((user, "shop")), after.pop((user, "shop"))
    assert (after, new.rules.paths, new.history) == (before, old.rules.paths, new.rules)
    assert "old/" in new.rules.exclude


def test_a_new_key_goes_above_the_comment_on_the_next_table():
    added = b'history = true\nexclude = ["old/"]\n\n# The wiki'
    assert amended(TABLES, "carol") == TABLES.replace(b"\n# The wiki", added)


def test_a_bom_and_crlf_are_kept():
    def saved(content):
        return codecs.BOM_UTF8 + content.replace(b"\n", b"\r\n")

    expected = saved(remove_grants(TABLES, "alice", "shop"))
    assert remove_grants(saved(TABLES), "alice", "shop") == expected


def test_revoking_fails_while_a_group_gives_access():
    content = add_grant(TABLES + b'[groups]\nweb = ["Carol"]\n', "group:web", "shop")
    with pytest.raises(PolicyError, match="through group:web"):
        remove_grants(content, "carol", "shop")
    assert b"group:web" not in remove_grants(content, "group:web", "shop")


@pytest.mark.parametrize(
    ("edit", "arguments", "words"),
    [
        (add_repo, ("shop", Repo("/elsewhere")), "another source"),
        (add_repo, ("../a", Repo("/x")), "cannot be a repo name"),
        (add_grant, ("dan", "shpo"), "did you mean 'shop'"),
        (add_grant, ("dan", "shop", ["!a"]), "cannot be negated"),
        (remove_grants, ("dan", "shop"), "nothing to revoke"),
        (remove_grants, ("bob", "wiki"), "a test fails"),
        (remove_repo, ("wkii",), "unknown repo"),
    ],
)
def test_a_bad_edit_is_refused(edit, arguments, words):
    with pytest.raises(PolicyError, match=words):
        edit(TABLES, *arguments)

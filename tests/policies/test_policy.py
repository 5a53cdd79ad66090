"""Loading a policy file, and the access and limits that it gives each user."""

import re
from pathlib import Path

import msgspec
import pytest

from readroom_daemon.access.policy_text import parse_policy
from readroom_daemon.core.toml.document import DocumentError
from readroom_policies import denylist, schema
from readroom_policies.errors import PolicyError
from readroom_policies.names import check_name
from readroom_policies.policy import Access, Principal, UserLimits

TEXT = """\
[repos.shop]
source = "/srv/shop"
[repos.wiki]
source = "ssh://git@git.invalid:22/wiki"
[groups]
backend = ["Alice", "oidc:Platform Team"]
[[grants]]
to = ["group:backend"]
repos = ["shop"]
paths = ["api/", "docs/"]
history = true
[[grants]]
to = ["alice", "carol"]
repos = ["shop"]
paths = ["web/"]
exclude = ["contracts/"]
[[limits]]
sessions = 4
[[limits]]
to = ["group:backend"]
sessions = 10
daily_tokens = 1000
[[limits]]
to = ["oidc:night"]
sessions = 20
[[limits]]
to = ["ALICE"]
sessions = 2
[[tests]]
user = "carol"
repo = "shop"
allow = ["web/app.ts"]
deny = ["api/tax.py"]
"""
POLICY = parse_policy(TEXT.encode())
ALICE, CAROL = Principal("alice"), Principal("carol")
PLATFORM = Principal("pat", frozenset({"Platform Team"}))
MANUAL = (Path(__file__).parents[2] / "docs/reference/policy.md").read_text(encoding="utf-8")


def test_an_empty_policy_grants_nothing():
    assert parse_policy(b"").access(ALICE, "shop") is None


@pytest.mark.parametrize(
    ("principal", "repo"),
    [
        (ALICE, "wiki"),
        (ALICE, "missing"),
        (Principal("backend"), "shop"),
        (Principal("group:backend"), "shop"),
        (Principal("oidc:Platform Team"), "shop"),
        (Principal("pat", frozenset({"backend", "alice", "platform team"})), "shop"),
    ],
)
def test_what_is_not_granted_is_denied(principal, repo):
    assert POLICY.access(principal, repo) is None
    assert not POLICY.explain(principal, repo).allowed


def test_user_names_ignore_case():
    assert POLICY.access(Principal("CaRoL"), "shop").rules.permits("web/a")
    assert POLICY.named_users() == {"alice", "carol"}


def test_grants_add_up_and_any_exclude_wins():
    rules = POLICY.access(ALICE, "shop").rules
    assert rules.permits("api/a")
    assert rules.permits("web/a")
    assert not rules.permits("docs/contracts/a")
    assert POLICY.access(PLATFORM, "shop").rules.permits("docs/contracts/a")


def test_history_covers_only_its_own_grant():
    history = POLICY.access(ALICE, "shop").history
    assert history.permits("api/a")
    assert not history.permits("web/a")
    assert not history.permits("docs/contracts/a")
    assert POLICY.access(CAROL, "shop").history is None


def test_losing_history_is_a_narrowing():
    access = POLICY.access(ALICE, "shop")
    assert access.covers(Access(access.rules))
    assert not Access(access.rules).covers(access)
    assert msgspec.json.decode(msgspec.json.encode(access), type=Access).covers(access)


@pytest.mark.parametrize(
    ("path", "allowed", "words"),
    [
        (None, True, "grant 1 (to group:backend) and grant 2 (to alice, carol)"),
        ("api/a", True, "within 'api/': see grant 1"),
        ("docs/contracts/a", False, "excluded by 'contracts/': see grant 2"),
        ("billing/a", False, "outside the granted paths"),
        ("api/.env", False, "built-in deny list"),
    ],
)
def test_explain_names_the_rule(path, allowed, words):
    decision = POLICY.explain(ALICE, "shop", path)
    assert decision.allowed == allowed
    assert words in decision.reason


def test_a_user_is_told_each_grantee_that_gives_them_a_repo():
    assert POLICY.granted_through(ALICE, "shop") == ["group:backend", "alice"]
    assert POLICY.granted_through(ALICE, "wiki") == []


@pytest.mark.parametrize(
    "principal",
    [
        ALICE,
        CAROL,
        PLATFORM,
        Principal("nobody"),
        Principal("carol", lapsed_groups=PLATFORM.provider_groups),
    ],
)
def test_the_list_of_what_a_user_may_read_agrees_with_each_answer(principal):
    more = '[[grants]]\nto = ["oidc:Platform Team"]\nrepos = ["wiki", "shop"]\nexclude = ["x"]'
    policy = parse_policy((TEXT + more).encode())
    answers = [(repo, policy.access(principal, repo)) for repo in ("shop", "wiki")]
    assert list(policy.readable(principal).items()) == [pair for pair in answers if pair[1]]


def test_an_unknown_name_does_not_list_a_thousand_others():
    policy = parse_policy("".join(f'repos.r{n}.source = "/a"\n' for n in range(1000)).encode())
    assert policy.explain(ALICE, "shop").reason.endswith(" and 980 more")


def test_the_most_specific_limit_wins_and_then_the_highest():
    assert parse_policy(b"").limits(ALICE) == UserLimits(32, 32, None)
    assert POLICY.limits(CAROL) == UserLimits(4, 32, None)
    assert POLICY.limits(PLATFORM) == UserLimits(10, 32, 1000)
    assert POLICY.limits(Principal("pat", frozenset({"Platform Team", "night"}))).sessions == 20
    assert POLICY.limits(ALICE) == UserLimits(2, 32, 1000)


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("exclude", "excludes", 16, "did you mean 'exclude'?"),
        ("group:backend", "group:backnd", 8, "did you mean 'backend'?"),
        ('["shop"]', '["Shop"]', 9, "did you mean 'shop'?"),
        ('["oidc:night"]', '["group:night"]', 24, "unknown group"),
        ('"Alice"', '"group:backend"', 6, "cannot hold another group"),
        ('"Alice"', '"Al ice"', 6, "cannot be a user name"),
        ("repos.wiki", "repos.SHOP", 3, "differ only in case"),
        ("sessions = 4", "sessions = 0", 18, "at least 1"),
        ("web/app.ts", "api/app.ts", 32, "should be allowed 'api/app.ts'"),
        ("api/tax.py", "web/tax.py", 33, "should be denied 'web/tax.py'"),
        ("api/tax.py", "./web/tax.py", 33, "plain path"),
        ('allow = ["web/app.ts"]\ndeny = ["api/tax.py"]', "", 29, "checks nothing"),
    ],
)
def test_a_broken_policy_is_refused_with_its_line(old, new, line, words):
    with pytest.raises(DocumentError) as caught:
        parse_policy(TEXT.replace(old, new, 1).encode())
    assert words in caught.value.message
    assert caught.value.line == line


@pytest.mark.parametrize(
    "start", ["https://a:{}@", "HTTPS://{}@", "ssh://a:{}@", "https://a:{}/x@"]
)
def test_a_credential_in_a_source_is_refused_and_not_repeated(start):
    with pytest.raises(DocumentError, match="token_file") as caught:
        parse_policy(TEXT.replace("/srv", start.format("marker") + "git.invalid").encode())
    assert "marker" not in str(caught.value)


@pytest.mark.parametrize("name", ["", "..", "a..b", "-a", "a/b", "a:b", "a\n", "é", "a" * 101])
def test_an_unsafe_name_is_refused(name):
    with pytest.raises(PolicyError, match="cannot be a user name"):
        check_name("user", name)


def test_only_a_user_name_may_hold_an_at_sign():
    check_name("user", "a.b@corp.invalid")
    with pytest.raises(PolicyError):
        check_name("repo", "a@b")


def test_the_manuals_examples_make_a_valid_policy():
    examples = "".join(re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL))
    assert parse_policy(examples.encode()).access(CAROL, "shop")


def test_the_manual_names_every_key_and_denied_file():
    tables = (schema.Repo, schema.Grant, schema.Limit, schema.PolicyTest)
    keys = [key for table in tables for key in table.__struct_fields__]
    words = [*keys, *denylist.FOLDERS, *denylist.FILES, *denylist.READABLE]
    assert [word for word in words if f"`{word}`" not in MANUAL] == []


def test_a_lapsed_group_gives_nothing_but_its_excludes_hold():
    policy = parse_policy(
        b'[repos.shop]\nsource = "/srv/shop"\n'
        b'[[grants]]\nto = ["dana"]\nrepos = ["shop"]\npaths = ["web/"]\n'
        b'[[grants]]\nto = ["oidc:temps"]\nrepos = ["shop"]\nexclude = ["*.sql"]\n'
    )
    lapsed = frozenset({"temps"})
    rules = policy.access(Principal("dana", lapsed_groups=lapsed), "shop").rules
    assert [rules.permits(path) for path in ("web/a.py", "web/a.sql", "a.py")] == [
        True,
        False,
        False,
    ]
    why = policy.explain(Principal("dana", lapsed_groups=lapsed), "shop", "web/a.sql")
    assert why.reason == "it is excluded by '*.sql': see grant 2 (to oidc:temps)"
    assert policy.access(Principal("erin", lapsed_groups=lapsed), "shop") is None

"""Hand edits that must never leave a user reading what they were meant not to."""

import json

import pytest

from readroom_daemon.access.policy_text import parse_policy
from readroom_policies.policy import Principal
from readroom_policies.unmatched import FileNames

ALICE, BOB = Principal("alice"), Principal("bob")


def policy_excluding(pattern, more=""):
    """Alice has only the grant that excludes it. Bob has another as well."""
    return parse_policy(
        f"""
        [repos.shop]
        source = "/data/code/store"
        [[grants]]
        to = ["alice", "bob"]
        repos = ["shop"]
        exclude = ["docs/", {json.dumps(pattern)}]
        [[grants]]
        to = ["bob", "carol"]
        repos = ["shop"]
        {more}""".encode()
    )


@pytest.mark.parametrize(
    ("pattern", "meant"),
    [
        ("billing/,hr/", "billing/a hr/a"),
        ("billing/, hr,old", "billing/a hr/a old/a"),
        ("billing/;hr/", "billing/a hr/a"),
        ("billing/ hr/", "billing/a hr/a"),
        ("billing/**,hr/**", "billing/a hr/a"),
        ("billing,", "billing/a"),
        ("*.sql,*.csv", "a.sql b/a.csv"),
        ("*.sql,billing/", "a.sql billing/a"),
        ("billing/tax.py,hr/pay.csv", "billing/tax.py hr/pay.csv"),
        ("*.sql *.csv", "a.sql b/a.csv"),
        ("{billing,hr}/*.{c,h}", "billing/a.h hr/a.c"),
        ("/data/code/store/billing/", "billing/a"),
        ("/home/dana/src/shop/billing", "billing/a"),
        ("~/shop/billing/", "billing/a"),
        ("C:\\src\\shop\\billing\\", "billing/a"),
        ("https://git.example/shop/tree/main/billing", "billing/a"),
        ("../shop/billing/", "billing/a"),
        ("billing/**.py", "billing/a.py billing/deep/er/a.py"),
        ("bill**/a.py", "billing/deep/a.py"),
        ("bill**.py", "bill.py billing/deep/a.py"),
        ("billing\\tax.py", "billing/tax.py"),
        ("billing\tax.py", "billing/tax.py"),
        ("!billing/", "billing/a"),
        (" billing/ ", "billing/a"),
        ("'billing/'", "billing/a"),
        ("bill\u200bing/", "billing/a"),
        ("v[[:digit:]]/", "v1/a"),
    ],
)
def test_a_misspelt_grant_gives_nothing_and_denies_what_it_meant(pattern, meant):
    policy = policy_excluding(pattern)
    assert (policy.access(ALICE, "shop"), policy.readable(ALICE)) == (None, {})
    assert f"grant 1 (line 7) gives nothing, because the pattern {pattern!r}" in (
        policy.explain(ALICE, "shop").reason
    )
    paths = ["web/app.ts", "docs/a", *meant.split()]
    assert list(filter(policy.access(BOB, "shop").rules.permits, paths)) == ["web/app.ts"]
    assert all(map(policy.access(Principal("carol"), "shop").rules.permits, paths))


@pytest.mark.parametrize("pattern", ["", "^billing/", ".*\\.sql$", "..", "{a,b}" * 40])
def test_where_there_is_no_telling_what_was_meant_everything_is_denied(pattern):
    assert not policy_excluding(pattern).access(BOB, "shop").rules.permits("web/app.ts")


@pytest.mark.parametrize(
    "pattern",
    [
        "/docs/old",
        "/var/cache/",
        "/src/shop/billing",
        "shop/billing/",
        "a,b.csv",
        "*,v",
        "Smith, John/",
        "my docs/",
        "a/[,]b",
        "**.py",
        "secret**",
        "a/**/b",
        "a/**",
        "$id/",
        "~$*.docx",
        "{{name}}/",
        "app/\\[id\\]/",
        "it's/",
    ],
)
def test_a_spelling_that_could_be_right_is_left_alone(pattern):
    assert policy_excluding(pattern).mistakes == {}


def test_a_misspelt_grant_cannot_keep_the_file_from_loading_by_failing_a_test():
    test = '[[tests]]\nuser = "alice"\nrepo = "shop"\nallow = ["web/a"]\ndeny = ["hr/a"]'
    assert list(policy_excluding("billing/,hr/", test).mistakes) == [1]


@pytest.mark.parametrize("key", ["to", "repos", "paths"])
def test_an_emptied_list_gives_nothing(key):
    grant = {"to": ["alice"], "repos": ["shop"], "paths": ["web/"], key: []}
    lines = "\n".join(f"{name} = {json.dumps(value)}" for name, value in grant.items())
    policy = parse_policy(f'repos.shop.source = "/a"\n[[grants]]\n{lines}'.encode())
    assert policy.readable(ALICE) == {}


def test_a_limit_for_nobody_is_not_one_for_everyone():
    assert parse_policy(b"[[limits]]\nto = []\nsessions = 99").limits(ALICE).sessions == 32


@pytest.mark.parametrize(
    ("pattern", "guess"),
    [
        ("biling/", ["billing/"]),
        ("biling/*.py", ["billing/*.py"]),
        ("shop/billing/", ["billing/"]),
        ("/any/where/hr/pay.csv", ["hr/pay.csv"]),
        ("billing,hr", ["billing", "hr"]),
        (".csv", ["*.csv"]),
        ("*.cvs", ["*.csv"]),
        ("zzz/**", []),
    ],
)
def test_an_exclude_that_matches_nothing_gets_a_guess_that_does(pattern, guess):
    files = FileNames(["billing/tax.py", "hr/pay.csv", "web/app.py"])
    assert (files.has_excluded(pattern), files.guess(pattern)) == (False, guess)

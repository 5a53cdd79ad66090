"""Which paths the granted patterns, the excludes and the built-in deny list permit."""

import fnmatch
import itertools
import unicodedata

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readroom_policies import denylist
from readroom_policies.errors import PolicyError
from readroom_policies.paths import PathRules

ALL = PathRules.everything()
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def joined(names, most):
    return st.lists(st.sampled_from(names), min_size=1, max_size=most).map("/".join)


paths = joined(["a", "A", "b", "ab", "a.b", "a\n", "# b"], 4)
patterns = st.builds(
    str.__add__,
    joined(["a", "A", "b", "*", "**", "a*", "*b", "?", "[ab]", "[!a]", "*a*b", "**/a/**"], 3),
    st.sampled_from(["", "/"]),
)
rules = st.builds(
    PathRules,
    st.lists(patterns, max_size=3).map(tuple),
    st.lists(patterns, max_size=2).map(tuple),
)


def names_match(parts, names, *, only_folders):
    """The plain reading of a pattern, one name at a time, to compare the real one with."""
    if not parts:
        return bool(names) or not only_folders
    if parts[0] == "**" and parts[1:]:
        rests = (names[skipped:] for skipped in range(len(names)))
        return any(names_match(parts[1:], rest, only_folders=only_folders) for rest in rests)
    fits = bool(names) and fnmatch.fnmatchcase(names[0], parts[0])
    return fits and names_match(parts[1:], names[1:], only_folders=only_folders)


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("docs/", "docs/a/b.md", "billing/docs/pay.md"),
        ("docs/", "docs/a.md", "docs"),
        ("docs", "docs/a.md", "docs-private/a.md"),
        ("docs", "docs", "Docs"),
        ("docs", "docs/a\nb", "docs\n"),
        ("./docs/", "docs/a.md", "a.md"),
        ("/docs/", "docs/a.md", "docs\\a.md"),
        ("*.md", "a.md", "docs/a.md"),
        ("**/*.md", "docs/deep/a.md", "docs/a.py"),
        ("a/**/z", "a/z", "b/a/z"),
        ("#notes", "#notes", "notes"),
        ("my docs/", "my docs/a", "my/a"),
        ("app/\\[id\\]/", "app/[id]/page.ts", "app/i/page.ts"),
        ("a[+-9]b", "a5b", "a/b"),
    ],
)
def test_paths_are_anchored_and_exact(pattern, inside, outside):
    assert PathRules((pattern,)).permits(inside)
    assert not PathRules((pattern,)).permits(outside)


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("docs/contracts/", "web/Docs/CONTRACTS/a.md"),
        ("/private", "a/private/b"),
        ("./private/", "private"),
        ("private/*", "private/a/b/c"),
        ("private/", "a\nb/private/c\nd"),
        ("private/", "private\\a.txt"),
        ("*.SQL", "db/dump.sql"),
        ("#drafts", "#drafts/a"),
        ("app/[id]/", "app/[id]/page.ts"),
        ("résumé/", unicodedata.normalize("NFD", "RÉSUMÉ/a")),
        (unicodedata.normalize("NFD", "résumé/"), "résumé/a"),
        ("stra?e", "Straße"),
        ("straße", "STRASSE"),
    ],
)
def test_an_exclude_matches_at_any_depth_in_any_spelling(pattern, path):
    assert ALL.permits(path)
    assert not PathRules(("**",), (pattern,)).permits(path)


@pytest.mark.parametrize(
    "pattern", ["", " ", "!a", " a", "a ", "a\\b", "a\\*", "../a", "a/../b", "*.{c,h}", "a\nb"]
)
def test_a_misleading_pattern_is_refused(pattern):
    with pytest.raises(PolicyError, match="the pattern"):
        PathRules(("**",), (pattern,))


@pytest.mark.parametrize(
    "path", ["", "/etc/passwd", "../a", "a/../b", "./a", "a//b", "..\\a", "a\0"]
)
def test_a_path_that_is_not_plain_is_denied(path):
    assert "not a plain path" in ALL.explain(path).reason
    assert not ALL.permits(path)


@pytest.mark.parametrize(
    "path",
    [
        ".env",
        "a/.ENV.local",
        "prod.env",
        ".git/config",
        "a/.git",
        "a/.ssh/x.pub",
        "id_rsa",
        "a/id_ed25519.bak",
        "tls/a.KEY",
        "a.pem",
        "home/.aws/credentials",
        ".npmrc",
        "a.tfstate.backup",
        "a\\.env",
    ],
)
def test_credential_files_are_denied_even_when_granted(path):
    assert not ALL.permits(path)
    assert not PathRules((path.replace("\\", "/"),)).permits(path)


@pytest.mark.parametrize(
    "path",
    [
        ".env.example",
        "secrets.py",
        "token.go",
        "id_rsa.pub",
        ".github/ci.yml",
        ".gitignore",
        "src/build/env.py",
        "Dockerfile",
        "credentials/store.go",
        "a.key/notes.md",
    ],
)
def test_source_and_templates_stay_readable(path):
    assert ALL.permits(path)


def test_no_paths_permit_nothing():
    assert not PathRules(()).permits("a")


def test_excluding_a_name_is_narrower_than_excluding_its_contents():
    assert not PathRules(("**",), ("a/",)).covers(PathRules(("**",), ("a/**",)))


def test_many_stars_do_not_hang():
    assert PathRules(("**",), ("*a" * 30 + "*b",)).permits("a" * 250)
    assert PathRules(("**",), ("a/**/" * 30 + "b",)).permits("a/" * 99 + "a")


def test_equal_grants_have_one_digest():
    digest = PathRules(("web/", "docs/")).digest()
    assert PathRules(("./docs/", "/web/", "web/app/", "web/")).digest() == digest
    assert PathRules(("web/",), ("docs/",)).digest() != digest


def test_the_digest_covers_the_deny_list(monkeypatch):
    before = ALL.digest()
    monkeypatch.setattr(denylist, "FILES", (*denylist.FILES, "*.new"))
    assert ALL.digest() != before


@pytest.mark.parametrize(
    "wider",
    [
        ALL,
        PathRules(("web/",), ("tmp/",)),
        PathRules(("web/app/", "docs/"), ("tmp/",)),
        PathRules(("web/app/",), ("tmp/big/",)),
    ],
)
def test_widened_rules_cover_and_narrowed_ones_do_not(wider):
    narrow = PathRules(("web/app/",), ("tmp/",))
    assert wider.covers(narrow)
    assert not narrow.covers(wider)


@pytest.mark.parametrize(
    ("key", "spellings"),
    [
        ("exclude", ["billing/", "billing", "**/billing", "/Billing/", "./BILLING", "**/billing/"]),
        ("exclude", ["a/b/**", "a/b/*", "a/b/**/*", "**/A/b/**"]),
        ("exclude", ["*.sql", "**/*.SQL", "**.sql"]),
        ("exclude", ["Résumé/", "résumé", unicodedata.normalize("NFD", "RÉSUMÉ")]),
        ("paths", ["web/", "web/**", "web/*", "web/**/*", "/web/./"]),
        ("paths", ["**", "*", "**/*", "."]),
        ("paths", ["a/**/*/b?*", "a/*/**/**/b*?"]),
    ],
)
def test_spellings_of_one_rule_cover_each_other(key, spellings):
    each = [PathRules(**{"paths": ("**",), key: (spelling,)}) for spelling in spellings]
    assert all(first.covers(second) for first in each for second in each)


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ((["web"], []), (["web/"], [])),
        ((["**/*.py"], []), (["src/*.py", "a.py"], [])),
        ((["v[0-9]/"], []), (["v1/"], [])),
        ((["**"], ["web/vendor/"]), (["**"], ["vendor"])),
        ((["**"], ["*.min.js"]), (["**"], ["*.js"])),
        ((["**"], ["a?"]), (["**"], ["a*"])),
    ],
)
def test_a_wildcard_covers_what_it_names(wide, narrow):
    wide, narrow = (PathRules(*map(tuple, each)) for each in (wide, narrow))
    assert (wide.covers(narrow), narrow.covers(wide)) == (True, False)


def test_dropping_what_was_denied_anyway_loses_nothing():
    assert PathRules(("web/",), ("hr", ".git/")).covers(PathRules(("web/", "hr/"), ("hr",)))


def test_no_pattern_covers_one_that_permits_more():
    names = ["a", "A", "ab", "*", "**", "a*", "*b", "?", "?*", "A?", "[ab]", "[!a]"]
    short = [*names, *map("/".join, itertools.product(names, repeat=2)), "a/**/b", "**/a/*"]
    letters = ["a", "A", "b", "ab", "Aİ", "[ab]"]
    tree = ["/".join(p) for n in (1, 2, 3) for p in itertools.product(letters, repeat=n)]
    for make in (lambda each: PathRules((each,)), lambda each: PathRules(("**",), (each,))):
        candidates = [make(each + end) for each in short for end in ("", "/")]
        permitted = {each: set(filter(each.permits, tree)) for each in candidates}
        for wide, narrow in itertools.permutations(permitted, 2):
            assert permitted[narrow] <= permitted[wide] or not wide.covers(narrow), (wide, narrow)


@seeded
@given(st.lists(patterns, max_size=3), st.lists(paths, min_size=8))
def test_paths_permit_what_a_plain_reading_permits(granted, tree):
    for path in tree:
        expected = any(
            names_match(p.rstrip("/").split("/"), path.split("/"), only_folders=p.endswith("/"))
            for p in granted
        )
        assert PathRules(tuple(granted)).permits(path) == expected


@seeded
@given(st.lists(patterns, max_size=3), st.lists(paths, min_size=8))
def test_an_exclude_denies_all_that_it_would_grant_at_any_depth(excluded, tree):
    for path in filter(PathRules(tuple(excluded)).permits, tree):
        assert not PathRules(("**",), tuple(excluded)).permits(path)
        assert not PathRules(("**",), tuple(excluded)).permits(f"deep/{path}")


@seeded
@given(rules, rules, st.lists(paths, min_size=8))
def test_covering_rules_lose_nothing(first, second, tree):
    widened = PathRules(first.paths + second.paths, first.exclude[1:])
    assert widened.covers(first)
    for wide, narrow in [(widened, first), (first, second)]:
        if wide.covers(narrow):
            assert all(map(wide.permits, filter(narrow.permits, tree)))


@seeded
@given(rules)
def test_rules_survive_json(original):
    restored = msgspec.json.decode(msgspec.json.encode(original), type=PathRules)
    assert (restored, hash(restored), restored.digest()) == (
        original,
        hash(original),
        original.digest(),
    )

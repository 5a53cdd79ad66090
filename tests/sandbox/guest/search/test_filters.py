"""A filter works or is refused with its cause. It never gives a quiet zero."""

from unicodedata import normalize

import pytest

from readroom_sandbox.protocol.tools import FindCode, ListFiles, SearchCode
from readroom_sandbox.protocol.wire import RefusedError
from tests.support.snapshots import build_snapshot, open_snapshot

SLUG, REST, GROUP = "app/[slug]/page.tsx", "app/[[...all]]/page.tsx", "app/(shop)/cart.ts"
APP = {SLUG, REST, GROUP, "app/s/page.tsx"}
DOCS, TEST, PLAN = {"docs/a.md", "docs/conf.py"}, "src/pkg/tests/test_b.py", "My Docs/a, b.md"
MAIN, SCRIPT, RESUME = "src/pkg/main.py", "src/ui.js", normalize("NFD", "résumé/한글.txt")
PATHS = {*APP, *DOCS, TEST, PLAN, MAIN, SCRIPT, RESUME, "-odd/Makefile"}
PYTHON = {MAIN, TEST, "docs/conf.py"}


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    folder = build_snapshot(tmp_path_factory.mktemp("snapshot"), dict.fromkeys(PATHS, "needle"))
    return open_snapshot(folder)


def found(call, **filters):
    return {hit.path for hit in call(SearchCode("needle", **filters)).hits}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        *((each, {SLUG}) for each in ("app/[slug]/*.tsx", "**/[slug]/**", r"app/\[slug\]/*")),
        ("app/[[]slug[]]/*", {SLUG}),
        ("app/[[...all]]/*.tsx", {REST}),
        ("app/(shop)/*", {GROUP}),
        ("app/{[slug],(shop)}/*", {SLUG, GROUP}),
        ("app/[r-t]/*", {"app/s/page.tsx"}),
        *((each, PATHS - DOCS) for each in ("!docs/**", "-docs", ":!docs", "**,!docs/")),
        *((each, {*PYTHON, SCRIPT}) for each in ("*.py,*.js", "*.py *.js", "*.py|*.js; *.go")),
        ('["*.js", "docs"]', {*DOCS, SCRIPT}),
        ("src/** !tests", {MAIN, SCRIPT}),
        ("/src/*.js", {SCRIPT}),
        *((each, {PLAN}) for each in ("My Docs/*.md", "**/a, b.*")),
        ("-odd/*", {"-odd/Makefile"}),
        *((each, {RESUME}) for each in ("résumé/*", "**/한글.txt", "*글.txt")),
    ],
)
def test_every_tool_reads_a_filter_alike(call, path, expected):
    assert found(call, path=path) == expected
    assert {hit.path for hit in call(FindCode("needle", 50, path)).hits} == expected
    assert call(ListFiles(path)).names() == sorted(expected)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"path": "docs src/ui.js"}, {*DOCS, SCRIPT}),
        ({"path": "résu"}, {RESUME}),
        ({"path": "-odd"}, {"-odd/Makefile"}),
        *(({"language": each}, PYTHON) for each in ("Python", "py", ".py", "*.py", "py, rust")),
        ({"language": "typescript"}, APP),
        ({"language": "tsx"}, APP - {GROUP}),
        ({"language": "make"}, {"-odd/Makefile"}),
        ({"language": "python", "path": "src", "exclude": "tests"}, {MAIN}),
        *(
            ({"exclude": each}, PATHS - DOCS - {TEST})
            for each in ("docs,tests", ("docs/**", "pkg/tests", "node_modules"), "!docs test_*")
        ),
        ({"exclude": ".py"}, PATHS - PYTHON),
        ({"exclude": "/tests"}, PATHS),
    ],
)
def test_filters_combine(call, filters, expected):
    assert found(call, **filters) == expected


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        *(
            ({"path": each}, "No file matches")
            for each in ("missing", "sr/", "../repo", "/etc", "a\0b", "*.go", "src,dosc", "{src")
        ),
        ({"path": "My Docs/*.zip"}, "No file matches"),
        ({"path": "src/*.py"}, "Did you mean src/**/*.py?"),
        ({"path": "pkg/*.py"}, "Did you mean **/pkg/*.py?"),
        ({"path": "pkg"}, "Did you mean src/pkg/?"),
        ({"path": r"src\pkg"}, "Did you mean src/pkg/?"),
        ({"path": ".py"}, "Did you mean *.py?"),
        *(({"path": each}, "qualifier") for each in ("file:main", "-path:docs")),
        *(({"path": each}, "regular") for each in (r".*\.py$", "^src/", "(src|docs)/", "src/.*")),
        ({"exclude": r"\.md$"}, "regular"),
        ({"exclude": "*"}, "leave no file"),
        ({"path": "docs", "language": "js"}, "leave no file"),
        ({"language": "pyton"}, "javascript, make, markdown, python, text, typescript"),
        ({"language": "rust"}, "No file is in rust"),
    ],
)
def test_a_filter_that_can_find_nothing_is_refused(call, filters, cause):
    with pytest.raises(RefusedError) as refused:
        found(call, **filters)
    assert cause in refused.value.refusal.message


def test_a_definition_outside_the_path_does_not_lead(tmp_path):
    files = {"a/x.py": "def add_tax(): pass\n", "b/y.py": "add_tax()\n"}
    hits = open_snapshot(build_snapshot(tmp_path, files))(FindCode("add_tax", path="b")).hits
    assert [hit.path for hit in hits] == ["b/y.py"]

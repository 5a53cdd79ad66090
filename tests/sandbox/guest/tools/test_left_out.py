"""Every tool names the files that a snapshot lacks, and finds paths as people write them."""

from unicodedata import normalize

import pytest

from readroom_sandbox.protocol.evidence import GatherEvidence
from readroom_sandbox.protocol.tools import FindCode, ListFiles, Outline, ReadFile, SearchCode
from tests.sandbox.guest.tools.test_browsing import refusal_of
from tests.support.snapshots import build_with_report, open_snapshot

SESSIONS, MENU = "src/flask/sessions.py", normalize("NFD", "café/menü.py")
IMAGES = [f"img/icons/{name}.png" for name in (*"abcdefg", "logo")]
FILES = {SESSIONS: "def save(): pass\n", "tests/sessions.py": "x\n", MENU: "def dish(): pass\n"}
UNSENT = {"vendor/lib": "submodule", "db/dump.sql": "too_large", "img/intro.mp4": "too_large"}


@pytest.fixture(scope="module", params=["fresh", "amended"])
def call(request, tmp_path_factory):
    folder, files = tmp_path_factory.mktemp("snapshot"), FILES | dict.fromkeys(IMAGES, b"\0\1\2\0")
    if request.param == "fresh":
        build_with_report(folder, files, left_out=UNSENT)
    else:
        base = tmp_path_factory.mktemp("base")
        earlier = files | {"db/dump.sql": "small", "gone.png": b"\0\1\2\0"}
        build_with_report(base, earlier, left_out={"old": "link"})
        build_with_report(folder, {}, base, ["db/dump.sql", "gone.png"], UNSENT)
    return open_snapshot(folder)


def test_left_out_files_and_their_folders_are_listed(call):
    root = [normalize("NFD", "café"), "db", "img", "src", "tests", "vendor"]
    assert call(ListFiles()).names() == root
    listed = [each for path in ("img", "vendor", "*.sql") for each in call(ListFiles(path)).entries]
    assert [(each.path, each.kind, each.left_out, bool(each.why)) for each in listed] == [
        ("img/icons", "folder", None, False),
        ("img/intro.mp4", "file", "too_large", True),
        ("vendor/lib", "folder", "submodule", True),
        ("db/dump.sql", "file", "too_large", True),
    ]


@pytest.mark.parametrize("tool", [ReadFile, Outline, ListFiles])
@pytest.mark.parametrize(
    ("path", "why"),
    [(IMAGES[0], "binary"), ("./db/dump.sql", "size"), ("vendor/lib/src/a.c", "submodule")],
)
def test_opening_one_says_why_it_was_left_out(call, tool, path, why):
    refusal = refusal_of(call, tool(path))
    assert (refusal.code, why in refusal.message, len(refusal.names)) == ("not_found", True, 1)


@pytest.mark.parametrize(
    ("search", "total", "first", "notable"),
    [
        (SearchCode("nothing"), 11, "db/dump.sql", True),
        (SearchCode("nothing", path="img"), 9, IMAGES[0], False),
        (SearchCode("log", path="img"), 9, IMAGES[-1], False),
        (SearchCode("LOGO", path="img"), 9, IMAGES[-1], True),
        (SearchCode("save", language="python"), 1, "vendor/lib", True),
        (SearchCode("save", path="*.py"), 1, "vendor/lib", True),
        (SearchCode("save", path="vendor/lib/src/*.c"), 1, "vendor/lib", True),
        (SearchCode("save", path="vendor/lib/src,db"), 2, "db/dump.sql", True),
        (FindCode("how to save"), 11, "db/dump.sql", False),
        (FindCode("who draws icons/logo.png?"), 11, IMAGES[-1], True),
        (GatherEvidence("Does vendor/lib/a.c save?", 2000), 11, "vendor/lib", True),
        (Outline(symbol="nothing"), 11, "db/dump.sql", True),
    ],
)
def test_a_search_says_what_it_could_not_search(call, search, total, first, notable):
    result = call(search)
    left_out = result.left_out
    assert (left_out.total, left_out.files[0].path, left_out.notable) == (total, first, notable)
    assert first in left_out.message
    assert first in result.names()


def test_a_scope_that_lacks_nothing_says_nothing(call):
    assert call(SearchCode("save", path="src/**")).left_out is None
    assert call(SearchCode("save", exclude="img,db,vendor")).left_out is None
    assert call(GatherEvidence("What does save do?", 2000)).left_out is None


def test_a_decomposed_name_is_found_as_people_type_it(call):
    assert call(ReadFile("café/menü.py")).path == MENU
    assert call(ListFiles("café")).names() == [MENU]
    assert call(Outline("café/menü.py")).definitions[0].name == "dish"


@pytest.mark.parametrize(
    ("path", "offered"),
    [
        *(
            (each, [SESSIONS])
            for each in (
                "flask/sessions.py",
                "/usr/lib/python3/site-packages/flask/sessions.py",
                r"C:\venv\Lib\site-packages\flask\sessions.py",
                "SRC/Flask/Sessions.py",
                "flask.sessions",
                *(f"{SESSIONS}{place}" for place in (":12", ":12:5", "#L3-L4", "::save", "(12)")),
            )
        ),
        ("sessions.py", ["tests/sessions.py", SESSIONS]),
        ("logo.png", [IMAGES[-1]]),
        ("MENÜ.py", [MENU]),
        ("nothing.py", []),
    ],
)
def test_a_path_that_is_nearly_right_is_offered_the_real_one(call, path, offered):
    refusal = refusal_of(call, ReadFile(path))
    assert list(refusal.names) == offered
    assert " or ".join(offered) in refusal.message

import pytest

from readroom_daemon.agent.answer import Citation
from readroom_daemon.agent.citations import cite
from readroom_daemon.agent.conversation import merged
from readroom_sandbox.protocol import Span

SHOWN = [
    Span("src/app.py", 10, 30),
    Span("a/util.go", 1, 5),
    Span("b/util.go", 1, 5),
    Span("docs/My Notes (old).md", 1, 5),
    Span("Makefile", 1, 5),
]


def cited(answer):
    return [
        (each.path, each.start_line, each.end_line, each.verified)
        for each in cite(answer, SHOWN, SHOWN)
        if each.cited
    ]


@pytest.mark.parametrize(
    ("answer", "lines"),
    [
        ("See src/app.py:12.", [(12, 12)]),
        ("[src/app.py:12-20]", [(12, 20)]),
        ("`src/app.py:12\u201320`", [(12, 20)]),
        ("src/app.py:12:7", [(12, 12)]),
        ("[here](src/app.py#L12-L20)", [(12, 20)]),
        ("On line 12 of src/app.py it stops.", [(12, 12)]),
        ("Lines 12 to 20 in the file `app.py`.", [(12, 20)]),
        ("In **src/app.py** (lines 12-20)", [(12, 20)]),
        ("`app.py`, line 12", [(12, 12)]),
        ("in the `app.py` file on line 12", [(12, 12)]),
        ("./src/app.py:12 and /repo/src/app.py:12", [(12, 12)]),
        ("src/app.py:12,14-15", [(12, 12), (14, 15)]),
        ("lines 12 and 14 of app.py", [(12, 12), (14, 14)]),
        ("At src/app.py:12, 300 seconds pass.", [(12, 12)]),
        ("It is set in app.py.", [(10, 30)]),
        ("app.py sets it, at app.py:12.", [(12, 12)]),
    ],
)
def test_citations_are_read_as_models_write_them(answer, lines):
    assert cited(answer) == [("src/app.py", start, end, True) for start, end in lines]


@pytest.mark.parametrize("path", ["docs/My Notes (old).md", "Makefile"])
def test_unusual_file_names_can_be_cited(path):
    assert cited(f"See {path}:2.") == [(path, 2, 2, True)]


@pytest.mark.parametrize(
    ("answer", "citation"),
    [
        ("src/app.py:31", ("src/app.py", 31, 31)),
        ("src/app.py:25-35", ("src/app.py", 25, 35)),
        ("src/made_up.py:3", ("src/made_up.py", 3, 3)),
        ("other/src/app.py:12", ("other/src/app.py", 12, 12)),
        ("src/app.pyi:12", ("src/app.pyi", 12, 12)),
        ("util.go:2", ("util.go", 2, 2)),
    ],
)
def test_lines_that_were_not_shown_are_unverified(answer, citation):
    assert cited(answer) == [(*citation, False)]


@pytest.mark.parametrize(
    "answer",
    [
        *("At 12:30", "127.0.0.1:8080", "localhost:80", "db.example.com:5432"),
        *("http://a.b/c.py:80", "It uses ollama/ollama:0.24.0."),
    ],
)
def test_times_and_addresses_are_not_citations(answer):
    assert cited(answer) == []


@pytest.mark.parametrize("filler", [".", "-", "/1", "app.py "])
def test_a_citation_is_found_after_any_amount_of_filler(filler):
    assert cited(f"{filler * 30_000} app.py:12") == [("src/app.py", 12, 12, True)]


def test_without_a_verified_citation_the_given_passages_are_listed_as_such():
    given = Citation("src/app.py", 10, 30, verified=True, cited=False)
    assert cite("No idea.", SHOWN, SHOWN[:1]) == [given]
    assert cite("gone.py:1", SHOWN, SHOWN[:1])[1:] == [given]
    assert given not in cite("Makefile:1", SHOWN, SHOWN[:1])


def test_only_spans_that_touch_are_merged():
    spans = [Span("a", 4, 6), Span("b", 7, 7), Span("a", 1, 3), Span("a", 2, 2), Span("a", 8, 9)]
    assert merged(spans) == [Span("a", 1, 6), Span("a", 8, 9), Span("b", 7, 7)]

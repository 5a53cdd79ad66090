# ruff: noqa: RUF001  (The answers are in other scripts on purpose.)

import pytest

from readroom_daemon.answering.citations.check import cite
from readroom_daemon.conversations.conversation import Citation
from readroom_daemon.core.spans import merged
from readroom_sandbox.protocol.wire import Span

SHOWN = [
    Span("src/app.py", 10, 30),
    Span("a/util.go", 1, 5),
    Span("b/util.go", 1, 5),
    Span("docs/My Notes (old).md", 1, 5),
    Span("Makefile", 1, 5),
    Span("billing/tax.py", 1, 3),
    Span("src/app/[locale]/layout.tsx", 1, 3),
    Span("src/app/(shop)/[...slug]/page.tsx", 1, 3),
    Span("docs/Release Plan.md", 1, 3),
    Span("docs/Notes.md", 1, 3),
    Span("文档/设计.md", 1, 3),
    Span("src/my_file.py", 1, 3),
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


@pytest.mark.parametrize(
    "filler", [".", "-", "/1", "app.py ", "[", "(a)", "定", "定a", "1,", "A ", "](", "xapp.py"]
)
def test_a_citation_is_found_after_any_amount_of_filler(filler):
    assert cited(f"{filler * 10_000} app.py:12") == [("src/app.py", 12, 12, True)]


def test_without_a_verified_citation_the_given_passages_are_listed_as_such():
    given = Citation("src/app.py", 10, 30, verified=True, cited=False)
    assert cite("No idea.", SHOWN, SHOWN[:1]) == [given]
    assert cite("gone.py:1", SHOWN, SHOWN[:1])[1:] == [given]
    assert given not in cite("Makefile:1", SHOWN, SHOWN[:1])


def test_only_spans_that_touch_are_merged():
    spans = [Span("a", 4, 6), Span("b", 7, 7), Span("a", 1, 3), Span("a", 2, 2), Span("a", 8, 9)]
    assert merged(spans) == [Span("a", 1, 6), Span("a", 8, 9), Span("b", 7, 7)]


@pytest.mark.parametrize(
    ("answer", "path"),
    [
        ("定义在billing/tax.py:2中", "billing/tax.py"),
        ("在Python里见tax.py：2。", "billing/tax.py"),
        ("税率はbilling/tax.py:2で定義", "billing/tax.py"),
        ("세율은 tax.py:2에서", "billing/tax.py"),
        ("อยู่ที่billing/tax.py:2ครับ", "billing/tax.py"),
        ("מוגדר ב-billing/tax.py:2", "billing/tax.py"),
        ("见https://a.invalid/b和billing/tax.py:2", "billing/tax.py"),
        ("详见文档/设计.md:2中", "文档/设计.md"),
        ("详见设计.md:2", "文档/设计.md"),
        ("billing\\tax.py:2", "billing/tax.py"),
        ("See app/[locale]/layout.tsx:2", "src/app/[locale]/layout.tsx"),
        ("See [locale]/layout.tsx:2", "src/app/[locale]/layout.tsx"),
        ("See app/\\[locale\\]/layout.tsx:2", "src/app/[locale]/layout.tsx"),
        ("((shop)/[...slug]/page.tsx:2)", "src/app/(shop)/[...slug]/page.tsx"),
        ("`Release Plan.md:2`", "docs/Release Plan.md"),
        ("See Release Plan.md, line 2", "docs/Release Plan.md"),
        ("[plan](docs/Release%20Plan.md#L2)", "docs/Release Plan.md"),
        ("See /billing/tax.py:2", "billing/tax.py"),
        ("See my\\_file.py:2", "src/my_file.py"),
    ],
)
def test_a_shown_file_is_known_in_any_text_and_by_any_ending(answer, path):
    assert cited(answer) == [(path, 2, 2, True)]


@pytest.mark.parametrize(
    ("answer", "path"),
    [
        ("定义在billing/fee.py:2中", "billing/fee.py"),
        ("见a.py和docs/方案.md:2中", "docs/方案.md"),
        ("See app/[lang]/layout.tsx:2", "app/[lang]/layout.tsx"),
        ("(see app/(blog)/[[...all]].tsx:2)", "app/(blog)/[[...all]].tsx"),
        ("See `Budget Plan.md:2`", "Budget Plan.md"),
        ("See `Old Notes.md:2`", "Old Notes.md"),
        ("See docs/Old Notes.md:2", "docs/Old Notes.md"),
        ("See syntax.py:2", "syntax.py"),
    ],
)
def test_a_file_that_was_not_shown_is_reported_as_it_was_written(answer, path):
    assert cited(answer) == [(path, 2, 2, False)]


@pytest.mark.parametrize(("line", "is_shown"), [(2, True), (300, False)])
@pytest.mark.parametrize(
    "answer",
    [
        "billing/tax.py, Zeile {}",
        "In Zeile {} der Datei `billing/tax.py` steht es.",
        "Voir tax.py à la ligne {} pour le taux.",
        "Está en la línea {} de billing/tax.py.",
        "См. billing/tax.py, в строке {}, где ставка.",
        "在billing/tax.py的第{}行定义",
        "第 {} 行（tax.py）",
        "billing/tax.py の{}行目です",
        "tax.py의 {}번째 줄에",
        "tax.py dosyasının {}. satırında",
        "tax.py บรรทัดที่ {}",
        "billing/tax.py, llinell {}.",
        "`tax.py` (mstari {})",
        "In tax.py, the rate that applies is set on line {}.",
        "`tax.py`:\n- Line {}: the rate",
    ],
)
def test_line_numbers_are_read_in_any_language(answer, line, is_shown):
    assert cited(answer.format(line)) == [("billing/tax.py", line, line, is_shown)]


@pytest.mark.parametrize(
    "answer",
    ["tax.py, Zeilen 2 bis 300", "tax.py第2至300行", "tax.py の2〜300行目", "tax.py:２-３００"],
)
def test_a_range_in_another_language_is_checked_to_its_end(answer):
    assert cited(answer) == [("billing/tax.py", 2, 300, False)]


@pytest.mark.parametrize(
    "answer",
    [
        "It is in tax.py ({}).",
        "It is in tax.py, row {}.",
        "Mae ar llinell {} o tax.py",
        "tax.py failo {} eilutėje yra",
    ],
)
def test_a_number_that_may_be_an_unseen_line_keeps_its_file_from_being_verified(answer):
    assert cited(answer.format(300)) == []
    assert cited(answer.format(2)) == [("billing/tax.py", 1, 3, True)]


@pytest.mark.parametrize(
    "answer",
    [
        *("tax.py returns 404 then.", "The limit in tax.py is 300.", "See tax.py for port 80."),
        *("tax.py has 300 lines.", "tax.py setzt 21% oder 0,21.", "tax.py setzt `LIMIT = 300`."),
    ],
)
def test_other_numbers_are_not_lines(answer):
    assert cited(answer) == [("billing/tax.py", 1, 3, True)]


def test_a_line_that_is_spelled_out_verifies_nothing():
    assert cited("billing/tax.py第三百行") == []


@pytest.mark.parametrize(
    "answer",
    [
        "tax.py on line 2 and app.py on line 12",
        "line 2 of tax.py and line 12 of app.py",
        "tax.py:2 is called in Zeile 12 von app.py",
        "tax.py第2行和app.py第12行",
    ],
)
def test_each_number_goes_to_its_own_file(answer):
    assert cited(answer) == [("billing/tax.py", 2, 2, True), ("src/app.py", 12, 12, True)]


def test_a_number_given_as_a_place_in_a_file_is_not_vouched_for():
    assert cited("See billing/tax.py at 300.") == []

import random
from unicodedata import normalize

import pytest

from readroom_sandbox.guest.files import LINE_CHARS
from readroom_sandbox.guest.search.dense import count_lines
from readroom_sandbox.guest.search.grams import fold
from readroom_sandbox.guest.search.hits import MATCH_LINES
from readroom_sandbox.guest.search.regex import compile_regex
from readroom_sandbox.protocol.evidence import RecognizeLines
from readroom_sandbox.protocol.tools import Hit, SearchCode
from readroom_sandbox.protocol.wire import CUT_MARK, RefusedError, Span
from tests.support.snapshots import build_snapshot, open_snapshot

PATHS = [
    "app/[id]/page.ts",
    "app/i/page.ts",
    "main.py",
    "src/a.py",
    "src/deep/b.js",
    "src2/c.py",
    "src2/é\n.py",
]


@pytest.fixture
def over(tmp_path):
    return lambda files: open_snapshot(build_snapshot(tmp_path, files))


def test_source_comes_before_docs_and_tests(over):
    call = over(dict.fromkeys(["a_test.go", "README.md", "tests/a.py", "z.py", "b.py"], "needle"))
    paths = [hit.path for hit in call(SearchCode("needle")).hits]
    assert paths == ["b.py", "z.py", "README.md", "a_test.go", "tests/a.py"]


def test_a_short_querys_total_holds_for_many_short_lines(over):
    call = over({"a.txt": "ab\n\nb\n" * 60_000})
    totals = [call(SearchCode(query)).total for query in ("a", "b", "ab", "ba")]
    assert totals == [60_000, 120_000, 60_000, 0]


def test_a_match_after_a_nul_counts_once(over):
    call = over({"a.ts": "const separator = '\0qz';\n"})
    assert [call(SearchCode(query)).total for query in ("q", "qz")] == [1, 1]
    assert call(SearchCode(r"'\x00qz", regex=True)).total == 1


def test_a_repo_of_blank_lines_has_no_hits(over):
    assert over({"a.py": "\n\n"})(SearchCode("a")).total == 0


def test_a_page_says_how_to_go_on(over):
    call = over({"a.py": "hit hit\nmiss\n" * 5})
    pages = [call(SearchCode("hit", max_results=3, offset=offset)) for offset in (0, 3, 99)]
    assert [[hit.line for hit in page.hits] for page in pages] == [[1, 3, 5], [7, 9], []]
    assert [(page.total, page.complete, page.next_offset) for page in pages] == [
        (5, False, 3),
        (5, True, None),
        (5, True, None),
    ]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        *((whole, PATHS) for whole in (".", "/", "**", "*")),
        *((src, ["src/a.py", "src/deep/b.js"]) for src in ("src", "src/", "./src", "/repo/src")),
        ("src/a.py", ["src/a.py"]),
        ("src/de", ["src/deep/b.js"]),
        ("*.py", ["main.py", "src/a.py", "src2/c.py", "src2/é\n.py"]),
        ("./*.py", ["main.py"]),
        ("src/**/*.{js,py}", ["src/a.py", "src/deep/b.js"]),
        ("**/deep", ["src/deep/b.js"]),
        ("[!a-b].??", ["src2/c.py"]),
        ("app/[id]", ["app/[id]/page.ts"]),
    ],
)
def test_path_is_a_folder_a_prefix_or_a_glob(over, path, expected):
    result = over(dict.fromkeys(PATHS, "x"))(SearchCode("x", path=path))
    assert [hit.path for hit in result.hits] == expected
    assert result.total == len(expected)


@pytest.mark.parametrize(
    ("query", "regex"), [("needle", False), ("needle", True), (".*needle.*", True)]
)
def test_a_long_line_is_cut_around_the_match(over, query, regex):
    call = over({"a.txt": "日" * 5000 + "NEEDLE" + "本" * 5000 + "\nneedle\n"})
    long, short = call(SearchCode(query, regex)).hits
    half = LINE_CHARS // 2
    assert long.text == CUT_MARK + "日" * half + "NEEDLE" + "本" * (half - 6) + CUT_MARK
    assert short == Hit("a.txt", 2, "needle")


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [
        (r"\Ab", [2]),
        (r"a\z", [1]),
        (r"a\sb", []),
        (r"(?-i)B", []),
        (r"(?P<name>b) \{", [2]),
        (r"b {", [2]),
        (r"b *\x{20}*\{*$", [2]),
        (r"\<b\>", [2]),
    ],
)
def test_a_pattern_is_matched_against_each_line(over, pattern, lines):
    hits = over({"a.txt": "a\nb {\n"})(SearchCode(pattern, regex=True)).hits
    assert [hit.line for hit in hits] == lines


@pytest.mark.parametrize("pattern", [r"\w+\.\w+\(", r"\b\w{3}\b", r"\bi\b"])
def test_a_scan_of_megabytes_counts_each_line_once(over, pattern):
    text = ("i.add(é)\n" + "éiéé = éaddé\n" * 40) * 4000
    assert over({"a.txt": text})(SearchCode(pattern, regex=True)).total == 4000


def test_the_index_folds_together_the_same_letters_as_the_regex_engine():
    letters = "".join(c for c in map(chr, range(0x1F000)) if c.swapcase() != c or c.istitle())
    by_fold = {}
    for letter in letters:
        by_fold.setdefault(fold(letter), []).append(letter)
    for alike in by_fold.values():
        found = compile_regex(f"(?iu){alike[0]}".encode()).findall(letters.encode())
        assert [letter.decode() for letter in found] == alike


def test_a_pattern_that_would_backtrack_for_ever_finishes(over):
    assert over({"a.txt": "a" * 5000 + "!b"})(SearchCode("(a+)+b", regex=True)).total == 0


@pytest.mark.parametrize(
    ("search", "cause"),
    [
        (SearchCode("a\0b"), "NUL"),
        (SearchCode("a", path="[z-a]"), "glob"),
        *(
            (SearchCode(pattern, regex=True), cause)
            for pattern, cause in {
                "f(": "never closed",
                "[a": "never closed",
                "f)": "has no",
                "*.py": "nothing to repeat",
                "a\\": "lone",
                "a(?=b)": "look-around",
                r"(a)\1": "backreference",
                "(?x)a b": "only flags",
                "(" * 900: "too deeply",
                r"((\w{99}){99}){99}": "limit",
            }.items()
        ),
    ],
)
def test_a_bad_search_is_refused_with_its_cause(over, search, cause):
    with pytest.raises(RefusedError) as refused:
        over({"a.txt": "a"})(search)
    assert refused.value.refusal.code == "invalid_arguments"
    assert cause in refused.value.refusal.message


@pytest.mark.parametrize("needle", [b"a", b"aa", b"ab a"])
def test_dense_matches_are_counted_by_line(over, needle):
    chance = random.Random(1)
    alphabets, lengths = [b"ab ", b"a", b"z"], [0, 1, 5, 63, 64, 65, 300]
    lines = [
        bytes(chance.choices(chance.choice(alphabets), k=chance.choice(lengths)))
        for _ in range(900)
    ]
    text = b"\n".join(lines) + b"\n"
    expected = sum(needle in line for line in lines)
    assert count_lines(text, needle) == expected
    assert over({"a.txt": text})(SearchCode(needle.decode(), case_sensitive=True)).total == expected


def test_texts_are_recognized_wherever_they_stand_in_a_line(over):
    call = over({"a.py": "total = price * (1 + rate)\r\nreturn\ftotal\n"})
    known = {
        "price * (1 + rate)": True,
        "(": True,
        "rate)\r\nreturn\ftotal": True,
        "price * (1 + tax)": False,
        "PRICE * (1 + RATE)": False,
        "\0": False,
    }
    assert call(RecognizeLines(list(known))).known == list(known.values())


@pytest.mark.parametrize(
    ("search", "lines"),
    [
        *((SearchCode(each), [(2, 3)]) for each in ("b(\n  c", "b(\r\n  c")),
        *((SearchCode(each, regex=True), [(2, 3)]) for each in (r"b\(\n +c", r"\([\r\n ]+c")),
        (SearchCode(r"\(\s+c", regex=True, multiline=True), [(2, 3)]),
        (SearchCode(r"\A\w\n", regex=True, path="a.txt"), [(1, None)]),
        *((SearchCode(each, regex=True), []) for each in (r"\(\s+c", r"b[^\n]+\sc", r"\(\\n")),
        (SearchCode("end\nnext"), []),
    ],
)
def test_a_match_spans_lines_only_when_asked_and_never_files(over, search, lines):
    hits = over({"a.txt": "a\nb(\n  c)\nend\n", "b.txt": "next\n"})(search).hits
    assert [(hit.line, hit.end_line) for hit in hits] == lines


def test_a_hit_releases_its_context_and_a_long_match_is_cut_with_a_mark(over):
    call = over({"a.txt": "".join(f"line {number}\n" for number in range(1, 101))})
    near = call(SearchCode("line 2\nline 3\n", context=2))
    assert near.hits == [Hit("a.txt", 2, "line 2\nline 3", 3, ["line 1"], ["line 4", "line 5"])]
    assert near.released() == [Span("a.txt", 1, 5)]
    (long,) = call(SearchCode(r"(?s)line 1\n.*", regex=True, context=1)).hits
    assert long.span() == Span("a.txt", 1, MATCH_LINES)
    assert long.text.endswith(f"line {MATCH_LINES}{CUT_MARK}")


def test_a_page_with_much_context_ends_early_and_goes_on(over):
    page = over({"a.txt": f"{'x' * 400}\n" * 300})(SearchCode("x", max_results=200, context=100))
    assert 0 < len(page.hits) == page.next_offset < 200


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("café(x)", {"case_sensitive": True}),
        ("CAFÉ", {}),
        (r"café+\(", {"regex": True}),
        ("한글 が Việt", {}),
        ("Việt\nnext", {}),
    ],
)
def test_text_is_found_whether_it_is_composed_or_decomposed(over, form, query, options):
    files = {each: normalize(each, "café(x) 한글 が Việt\nnext\n") for each in ("NFC", "NFD")}
    hits = over(files | {"plain": "cafe(x) か Viet\n"})(
        SearchCode(normalize(form, query), **options)
    ).hits
    assert [hit.path for hit in hits] == ["NFC", "NFD"]
    assert all(files[hit.path].startswith(hit.text) for hit in hits)

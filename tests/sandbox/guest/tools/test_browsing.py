import pytest

from readroom_sandbox.guest.tools.list_files import PAGE_ENTRIES
from readroom_sandbox.guest.tools.read_file import PAGE_BYTES, PAGE_LINES, READ_LINE_CHARS
from readroom_sandbox.protocol.tools import Entry, FileText, ListFiles, ReadFile
from readroom_sandbox.protocol.wire import CUT_MARK, RefusedError
from tests.support.snapshots import build_snapshot, open_snapshot

FILES = {
    "src/three.txt": "one\n\nthree\f\u2028same line",
    "src/zone/a.txt": "a\n",
    "src/empty.txt": "",
    "numbers.txt": "".join(f"{number:07}\n" for number in range(1, 20_001)),
    "wide.txt": ("x" * 999 + "\n") * 300,
    "long.txt": "é" * 20_000 + "\nafter\n",
    **{f"many/{number:03}.txt": "" for number in range(PAGE_ENTRIES + 1)},
}


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    folder = build_snapshot(tmp_path_factory.mktemp("snapshot"), FILES)
    (folder / "outside.txt").write_text("outside")
    return open_snapshot(folder)


def refusal_of(call, request):
    with pytest.raises(RefusedError) as refused:
        call(request)
    return refused.value.refusal


@pytest.mark.parametrize("start", ["src/", "./src//", "/repo/src/", "src/zone/../"])
def test_a_file_is_read_whole_and_only_a_newline_ends_a_line(call, start):
    expected = FileText("src/three.txt", 1, 3, 3, FILES["src/three.txt"], complete=True)
    assert call(ReadFile(f"{start}three.txt")) == expected


def test_an_empty_file_has_no_lines(call):
    assert call(ReadFile("src/empty.txt")) == FileText("src/empty.txt", 1, 0, 0, "", complete=True)


@pytest.mark.parametrize("line", [1, 2, 2047, 2048, 2049, 2050, 12_345, 19_999])
def test_a_range_is_read_at_any_depth(call, line):
    result = call(ReadFile("numbers.txt", line, line + 1))
    assert (result.text, result.complete) == (f"{line:07}\n{line + 1:07}", True)


def test_a_range_past_the_end_stops_there(call):
    result = call(ReadFile("numbers.txt", 20_000, 10**18))
    assert (result.text, result.end_line, result.complete) == ("0020000", 20_000, True)


@pytest.mark.parametrize(
    ("path", "page_lines"), [("numbers.txt", PAGE_LINES), ("wide.txt", PAGE_BYTES // 1000)]
)
def test_pages_are_bounded_and_add_up_to_the_file(call, path, page_lines):
    pages = [call(ReadFile(path))]
    while not pages[-1].complete:
        pages.append(call(ReadFile(path, pages[-1].next_line)))
    assert pages[0].end_line == page_lines
    assert "".join(f"{page.text}\n" for page in pages) == FILES[path]


def test_a_long_line_is_cut_with_a_mark_and_later_lines_follow(call):
    assert call(ReadFile("long.txt")).text == "é" * READ_LINE_CHARS + CUT_MARK + "\nafter"


@pytest.mark.parametrize(("start", "end", "cause"), [(4, None, "last line is 3"), (3, 2, "before")])
def test_an_impossible_range_is_refused(call, start, end, cause):
    refusal = refusal_of(call, ReadFile("src/three.txt", start, end))
    assert refusal.code == "invalid_arguments"
    assert cause in refusal.message


@pytest.mark.parametrize("tool", [ReadFile, ListFiles])
@pytest.mark.parametrize(
    "path",
    ["..", "../outside.txt", "src/../../index", "/repo/../index", "/etc/passwd", "a\0", "x" * 4000],
    ids=lambda path: repr(path[:20]),
)
def test_an_outside_path_looks_like_a_missing_one(call, tool, path):
    assert refusal_of(call, tool(path)) == refusal_of(call, tool("missing"))
    assert refusal_of(call, tool(path)).code == "not_found"


def test_mixing_up_a_file_and_a_folder_names_the_right_tool(call):
    assert "is a folder" in refusal_of(call, ReadFile("src")).message
    assert "read_file" in refusal_of(call, ListFiles("wide.txt")).message


def test_a_listing_puts_folders_first(call):
    assert call(ListFiles("src/")).entries == [
        Entry("src/zone", "folder"),
        Entry("src/empty.txt", "file"),
        Entry("src/three.txt", "file"),
    ]


@pytest.mark.parametrize("root", ["", ".", "/", "/repo", "/repo/"])
def test_the_root_has_several_names(call, root):
    assert call(ListFiles(root)).entries[0] == Entry("many", "folder")


def test_a_long_listing_is_paged(call):
    first = call(ListFiles("many"))
    second = call(ListFiles("many", first.next_offset))
    assert (first.total, first.complete, second.complete) == (PAGE_ENTRIES + 1, False, True)
    assert first.names() + second.names() == [path for path in FILES if path.startswith("many/")]

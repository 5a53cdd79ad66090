import msgspec
import pytest

from readroom_daemon.tools.registry import TOOLS, Tool
from readroom_sandbox.protocol.evidence import KnownLines, RecognizeLines
from readroom_sandbox.protocol.left_out import Unsearched
from readroom_sandbox.protocol.tools import (
    Definition,
    Definitions,
    Entry,
    FileText,
    Hit,
    Listing,
    Passage,
    Passages,
    SearchResult,
)
from readroom_sandbox.protocol.wire import Span


def render(result, offset=0):
    (tool,) = (each for each in TOOLS.values() if each.call.result is type(result))
    return tool.render(result, offset)


DEFINITION = Definition("a.py", 3, 9, "tax", "function", 4, "def tax():")


@pytest.mark.parametrize(
    ("result", "shown", "advice"),
    [
        (SearchResult([Hit("a.py", 2, " x")], 9, False, 1), "a.py:2: x", "offset=1"),
        (SearchResult([Hit("a.py", 2, "x")], 9, False), "9 matching lines", "narrower"),
        (FileText("a.py", 5, 6, 90, "x\ny", False, 7), "6: y", "start_line=7"),
        (Listing([Entry("src", "folder")], 3, False, 1), "src/", "offset=1"),
        (Definitions([DEFINITION], False, 1), "a.py:3-9: def tax():", "offset=1"),
        (Passages([Passage("a.py", 1, 2, "  x\n  y")], False), "[a.py:1-2]\nx\ny", "Narrow"),
    ],
)
def test_an_incomplete_result_says_how_to_go_on(result, shown, advice):
    rendering = render(result)
    assert shown in rendering.text
    assert advice in rendering.rows[-1].text
    assert rendering.spans == result.spans()


def test_a_cut_page_resumes_at_the_first_hit_left_out():
    hits = [Hit("a.py", line, "x" * 50) for line in range(1, 21)]
    cut = render(SearchResult(hits, 60, complete=True), 40).within(800).within(400)
    (span,) = cut.spans
    assert cut.size <= 400
    assert cut.text.endswith(f"Go on with offset={40 + span.end_line}.]")
    assert span == Span("a.py", 1, cut.text.count("a.py"))


def test_a_result_with_no_rendering_of_its_own_is_shown_as_json():
    assert '"known"' in Tool(RecognizeLines).render(KnownLines([True]), 0).text


@pytest.mark.parametrize(
    "result",
    [
        SearchResult([Hit("a.pdf", 2, "x")], 1, True),
        SearchResult([Hit("a.pdf", 2, "x", before=["w"])], 1, True),
        FileText("a.pdf", 1, 1, 1, "x", True),
        Listing([Entry("a.pdf", "file", extracted=True)], 1, True),
        Definitions([Definition("a.ipynb", 3, 9, "tax", "function", 4, "def tax():")], True),
        Passages([Passage("a.docx", 1, 1, "x")], True),
    ],
)
def test_extracted_text_is_marked_for_the_model_and_in_the_result(result):
    assert "extracted text" in render(result).text
    assert b'"extracted":true' in msgspec.json.encode(result)


@pytest.mark.parametrize(
    ("total", "notable", "is_said"), [(0, False, True), (1, True, True), (1, False, False)]
)
def test_left_out_files_are_mentioned_beside_hits_only_if_they_matter(total, notable, is_said):
    left_out = Unsearched(1, [], notable, "One was left out.")
    result = SearchResult([Hit("a.py", 2, "x")] * total, total, True, left_out=left_out)
    assert ("left out" in render(result).text) == is_said


def test_hits_whose_context_overlaps_show_each_line_once():
    hits = [Hit("a.py", 1, "x", after=["x"]), Hit("a.py", 2, "x", before=["x"], after=["y"])]
    rendering = render(SearchResult(hits, 2, True))
    assert rendering.text == "2 matching lines.\n[a.py]\n1: x\n2: x\n3- y"
    assert rendering.spans == [Span("a.py", 1, 3)]

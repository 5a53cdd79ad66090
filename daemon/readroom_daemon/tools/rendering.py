"""Tool results as compact text for the model.

Each function takes the `offset` at which the call asked a paged result to start.
"""

import textwrap
from itertools import groupby

import msgspec

from readroom_daemon.core.hit_lines import lines_of
from readroom_daemon.core.wording import EXTRACTED, counted
from readroom_daemon.tools.rows import GAP, Rendering, Row, incomplete, plain
from readroom_sandbox.protocol.evidence import Evidence, Excerpt
from readroom_sandbox.protocol.tools import (
    Definitions,
    Entry,
    FileText,
    Hit,
    Listing,
    MarkedSpan,
    Passage,
    Passages,
    Searched,
    SearchResult,
)
from readroom_sandbox.protocol.wire import Result, Span

NOTHING_FOUND = "Nothing relevant was found."


def render_json(result: Result, offset: int = 0) -> Rendering:
    return plain(msgspec.json.format(msgspec.json.encode(result).decode(), indent=1))


def render_search(result: SearchResult, offset: int = 0) -> Rendering:
    is_wide = any(span.start_line < span.end_line for span in result.spans())
    rows = (_hits_by_file if is_wide else _hits_by_line)(result.hits, offset)
    summary = counted(result.total, "matching line")
    notes = unsearched(result, is_empty=not result.total)
    return Rendering([Row(f"{summary}."), *notes, *rows, *_more(result)], summary)


def _hits_by_line(hits: list[Hit], offset: int) -> list[Row]:
    return [
        Row(f"{hit.path}:{hit.line}{_mark(hit)}: {hit.text.strip()}", hit.span(), f"offset={index}")
        for index, hit in enumerate(hits, offset)
    ]


def _hits_by_file(hits: list[Hit], offset: int) -> list[Row]:
    """As grep shows context: a colon follows a matching line's number, and a dash any other's."""
    resumes = {(hit.path, hit.line): f"offset={index}" for index, hit in enumerate(hits, offset)}
    rows = []
    for heading, lines in groupby(lines_of(hits), lambda at: f"[{at.hit.path}]{_mark(at.hit)}"):
        rows.append(Row(heading))
        for hit, number, text, is_match in lines:
            shown = f"{number}{':' if is_match else '-'} {text}".rstrip()
            resume = resumes.get((hit.path, number), "")
            rows.append(Row(shown, Span(hit.path, number, number), resume))
    return rows


def render_file(result: FileText, offset: int = 0) -> Rendering:
    numbers = range(result.start_line, result.end_line + 1)
    rows = [
        Row(f"{number}: {line}", Span(result.path, number, number), f"start_line={number}")
        for number, line in zip(numbers, result.text.split("\n"), strict=False)
    ]
    if not result.complete:
        rows.append(incomplete(f"start_line={result.next_line or result.end_line + 1}"))
    kind = f" of {EXTRACTED}, numbered here and not in the file" if result.extracted else ""
    heading = Row(f"{result.path} has {counted(result.total_lines, 'line')}{kind}.")
    return Rendering([heading, *rows], counted(len(numbers), "line"))


def render_listing(result: Listing, offset: int = 0) -> Rendering:
    rows = [
        Row(_entry(entry), resume=f"offset={index}")
        for index, entry in enumerate(result.entries, offset)
    ]
    return Rendering([*(rows or [Row("Empty.")]), *_more(result)], counted(result.total, "item"))


def _entry(entry: Entry) -> str:
    name = entry.path.rstrip("/") + "/" * (entry.kind == "folder")
    return f"{name} (left out: {entry.why})" if entry.left_out else name + _mark(entry)


def render_definitions(result: Definitions, offset: int = 0) -> Rendering:
    rows = [
        Row(f"{label(each)}{_mark(each)}: {each.signature.strip()}", span, f"offset={index}")
        for index, (each, span) in enumerate(
            zip(result.definitions, result.spans(), strict=True), offset
        )
    ]
    summary = counted(len(rows), "definition")
    notes = unsearched(result, is_empty=not rows)
    return Rendering([*(rows or [Row("No definitions.")]), *notes, *_more(result)], summary)


def render_passages(result: Passages, offset: int = 0) -> Rendering:
    rows = [row for passage in result.hits for row in _passage(passage)] or [Row(NOTHING_FOUND)]
    if not result.complete:
        rows.append(Row("[These are the best matches. Narrow the query to see others.]"))
    notes = unsearched(result, is_empty=not result.hits)
    return Rendering([*notes, *rows], counted(len(result.hits), "passage"))


def render_evidence(result: Evidence) -> Rendering:
    rows = [row for passage in result.passages for row in _passage(passage)]
    if result.overview:
        rows.append(Row(f"Main files and folders: {' '.join(result.overview)}"))
    summary = counted(len(result.passages), "passage") if rows else "nothing relevant found"
    notes = [row for note in unsearched(result, is_empty=not rows) for row in (note, GAP)]
    return Rendering([*notes, *(rows or [Row(NOTHING_FOUND)])], summary)


def unsearched(result: Searched, *, is_empty: bool) -> list[Row]:
    """A note on the files that were left out, unless it would only be noise beside the hits."""
    left_out = result.left_out
    return [Row(f"[{left_out.message}]")] if left_out and (is_empty or left_out.notable) else []


def _mark(shown: Hit | Entry | MarkedSpan) -> str:
    return f" ({EXTRACTED})" if shown.extracted else ""


def label(span: Span) -> str:
    end = f"-{span.end_line}" if span.end_line != span.start_line else ""
    return f"{span.path}:{span.start_line}{end}"


def _passage(passage: Passage) -> list[Row]:
    """Passages are short, so one label serves: a number on each line would cost a third more."""
    lines = textwrap.dedent(passage.text).split("\n")
    numbers = range(passage.start_line, passage.end_line + 1)
    rows = [
        Row(line.rstrip(), Span(passage.path, number, number))
        for number, line in zip(numbers, lines, strict=False)
    ]
    within = f" in {passage.within}" if isinstance(passage, Excerpt) and passage.within else ""
    return [Row(f"[{label(passage)}]{_mark(passage)}{within}"), *rows, GAP]


def _more(result: SearchResult | Listing | Definitions) -> list[Row]:
    if result.complete:
        return []
    if result.next_offset is None:
        return [Row("[Incomplete. Ask for something narrower.]")]
    return [incomplete(f"offset={result.next_offset}")]

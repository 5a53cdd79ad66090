"""Tool results as compact text for the model.

Each function takes the `offset` at which the call asked a paged result to start.
"""

import textwrap

import msgspec

from readroom_daemon.core.wording import counted
from readroom_daemon.tools.rows import GAP, Rendering, Row, incomplete, plain
from readroom_sandbox.protocol.evidence import Evidence, Excerpt
from readroom_sandbox.protocol.tools import (
    Definitions,
    FileText,
    Listing,
    Passage,
    Passages,
    SearchResult,
)
from readroom_sandbox.protocol.wire import Result, Span

NOTHING_FOUND = "Nothing relevant was found."


def render_json(result: Result, offset: int = 0) -> Rendering:
    return plain(msgspec.json.format(msgspec.json.encode(result).decode(), indent=1))


def render_search(result: SearchResult, offset: int = 0) -> Rendering:
    rows = [
        Row(f"{hit.path}:{hit.line}: {hit.text.strip()}", span, f"offset={index}")
        for index, (hit, span) in enumerate(zip(result.hits, result.spans(), strict=True), offset)
    ]
    summary = counted(result.total, "matching line")
    return Rendering([Row(f"{summary}."), *rows, *_more(result)], summary)


def render_file(result: FileText, offset: int = 0) -> Rendering:
    numbers = range(result.start_line, result.end_line + 1)
    rows = [
        Row(f"{number}: {line}", Span(result.path, number, number), f"start_line={number}")
        for number, line in zip(numbers, result.text.split("\n"), strict=False)
    ]
    if not result.complete:
        rows.append(incomplete(f"start_line={result.next_line or result.end_line + 1}"))
    heading = Row(f"{result.path} has {counted(result.total_lines, 'line')}.")
    return Rendering([heading, *rows], counted(len(numbers), "line"))


def render_listing(result: Listing, offset: int = 0) -> Rendering:
    rows = [
        Row(entry.path.rstrip("/") + "/" * (entry.kind == "folder"), resume=f"offset={index}")
        for index, entry in enumerate(result.entries, offset)
    ]
    return Rendering([*(rows or [Row("Empty.")]), *_more(result)], counted(result.total, "item"))


def render_definitions(result: Definitions, offset: int = 0) -> Rendering:
    rows = [
        Row(f"{label(each)}: {each.signature.strip()}", span, f"offset={index}")
        for index, (each, span) in enumerate(
            zip(result.definitions, result.spans(), strict=True), offset
        )
    ]
    summary = counted(len(rows), "definition")
    return Rendering([*(rows or [Row("No definitions.")]), *_more(result)], summary)


def render_passages(result: Passages, offset: int = 0) -> Rendering:
    rows = [row for passage in result.hits for row in _passage(passage)] or [Row(NOTHING_FOUND)]
    if not result.complete:
        rows.append(Row("[These are the best matches. Narrow the query to see others.]"))
    return Rendering(rows, counted(len(result.hits), "passage"))


def render_evidence(result: Evidence) -> Rendering:
    rows = [row for passage in result.passages for row in _passage(passage)]
    if result.overview:
        rows.append(Row(f"Main files and folders: {' '.join(result.overview)}"))
    summary = counted(len(result.passages), "passage") if rows else "nothing relevant found"
    return Rendering(rows or [Row(NOTHING_FOUND)], summary)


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
    return [Row(f"[{label(passage)}]{within}"), *rows, GAP]


def _more(result: SearchResult | Listing | Definitions) -> list[Row]:
    if result.complete:
        return []
    if result.next_offset is None:
        return [Row("[Incomplete. Ask for something narrower.]")]
    return [incomplete(f"offset={result.next_offset}")]

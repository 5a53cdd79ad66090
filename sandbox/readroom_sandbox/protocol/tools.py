"""The tools that users and the model may call in a session's worker, and their results.

A tool's schema derives from its type, so the model reads its docstring and descriptions.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from readroom_sandbox.protocol.wire import Call, Result, Span

Query = Annotated[str, Meta(min_length=1, max_length=2000)]
RepoPath = Annotated[str, Meta(max_length=4096)]
Line = Annotated[int, Meta(ge=1, le=2**31)]
Offset = Annotated[int, Meta(ge=0, le=2**31)]


class Hit(Struct, frozen=True):
    """A line that matches."""

    path: str
    line: int
    text: str


class SearchResult(Result, frozen=True):
    """One page of matching lines, with the count of all of them."""

    hits: list[Hit]
    total: int
    complete: bool
    next_offset: int | None = None

    def spans(self) -> list[Span]:
        return [Span(hit.path, hit.line, hit.line) for hit in self.hits]


class SearchCode(Call[SearchResult], frozen=True, tag="search_code"):
    """Find the lines that hold exact text."""

    result = SearchResult
    query: Query
    regex: bool = False
    case_sensitive: bool = False
    path: Annotated[RepoPath, Meta(description="Folder or glob")] = ""
    max_results: Annotated[int, Meta(ge=1, le=200)] = 20
    offset: Offset = 0


class FileText(Result, frozen=True):
    """Some lines of a file."""

    path: str
    start_line: int
    end_line: int
    total_lines: int
    text: str
    complete: bool
    next_line: int | None = None

    def spans(self) -> list[Span]:
        return [Span(self.path, self.start_line, self.end_line)]


class ReadFile(Call[FileText], frozen=True, tag="read_file"):
    """Read lines of a file."""

    result = FileText
    path: RepoPath
    start_line: Line = 1
    end_line: Line | None = None


class Entry(Struct, frozen=True):
    """A file or a folder."""

    path: str
    kind: Literal["file", "folder"]


class Listing(Result, frozen=True):
    """One page of a folder's entries."""

    entries: list[Entry]
    total: int
    complete: bool
    next_offset: int | None = None

    def names(self) -> list[str]:
        return [entry.path for entry in self.entries]


class ListFiles(Call[Listing], frozen=True, tag="list_files"):
    """List a folder."""

    result = Listing
    path: RepoPath = ""
    offset: Offset = 0


class Passage(Span, frozen=True):
    """Some lines of a file. `text` has exactly one line for each line of the span."""

    text: str


class Passages(Result, frozen=True):
    """The best passages, the best first."""

    hits: list[Passage]
    complete: bool

    def spans(self) -> list[Span]:
        return [Span(hit.path, hit.start_line, hit.end_line) for hit in self.hits]


class FindCode(Call[Passages], frozen=True, tag="find_code"):
    """Find the best passages for plain words or a symbol."""

    result = Passages
    query: Query
    max_results: Annotated[int, Meta(ge=1, le=50)] = 10


class Definition(Span, frozen=True):
    """A function, class or the like. The span is all of it; `signature` is only its `line`."""

    name: str
    kind: str
    line: int
    signature: str
    depth: int = 0


class Definitions(Result, frozen=True):
    """One page of definitions."""

    definitions: list[Definition]
    complete: bool
    next_offset: int | None = None

    def spans(self) -> list[Span]:
        return [Span(each.path, each.line, each.line) for each in self.definitions]


class Outline(Call[Definitions], frozen=True, tag="outline"):
    """List a file's definitions, or find where a symbol is defined."""

    result = Definitions
    path: RepoPath = ""
    symbol: Annotated[str, Meta(max_length=500)] = ""
    offset: Offset = 0

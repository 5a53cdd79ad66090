"""The tools that users and the model may call in a session's worker, and their results.

A tool's schema derives from its type, so the model reads its docstring and descriptions.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr

from readroom_sandbox.protocol.documents import is_extracted
from readroom_sandbox.protocol.left_out import Unsearched
from readroom_sandbox.protocol.wire import Call, Result, Span

Query = Annotated[str, Meta(min_length=1, max_length=2000)]
RepoPath = Annotated[str, Meta(max_length=4096)]
PathFilter = Annotated[RepoPath, Meta(description="Folder or glob")]
Line = Annotated[int, Meta(ge=1, le=2**31)]
Offset = Annotated[int, Meta(ge=0, le=2**31)]


def _mark_if_extracted(shown: "Hit | FileText | MarkedSpan") -> None:
    if is_extracted(shown.path):
        force_setattr(shown, "extracted", True)


class MarkedSpan(Span, frozen=True, kw_only=True, omit_defaults=True):
    """A span that says by itself if its lines are of extracted text, and so not the file's own."""

    extracted: bool = False

    def __post_init__(self) -> None:
        _mark_if_extracted(self)


class Searched(Result, frozen=True, kw_only=True):
    """The result of a search, which says what it could not search."""

    left_out: Unsearched | None = None

    def names(self) -> list[str]:
        return [each.path for each in self.left_out.files] if self.left_out else []

    def found_something(self) -> bool:
        return bool(self.spans())


class Hit(Struct, frozen=True, omit_defaults=True):
    """A line that matches, or the lines of a match that spans several."""

    path: str
    line: int
    text: str
    end_line: int | None = None
    """The last line of `text`, if it has several."""
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    extracted: bool = False

    def __post_init__(self) -> None:
        _mark_if_extracted(self)

    def span(self) -> Span:
        last = self.end_line or self.line
        return Span(self.path, self.line - len(self.before), last + len(self.after))


class SearchResult(Searched, frozen=True):
    """One page of matching lines, with the count of all of them."""

    hits: list[Hit]
    total: int
    complete: bool
    next_offset: int | None = None

    def spans(self) -> list[Span]:
        return [hit.span() for hit in self.hits]


class SearchCode(Call[SearchResult], frozen=True, tag="search_code"):
    """Find the lines that hold exact text."""

    result = SearchResult
    query: Query
    regex: bool = False
    case_sensitive: bool = False
    path: PathFilter = ""
    max_results: Annotated[int, Meta(ge=1, le=200)] = 20
    offset: Offset = 0
    multiline: bool = False
    context: Annotated[int, Meta(ge=0, le=100, description="Lines around")] = 0
    language: Annotated[str, Meta(max_length=200)] = ""
    exclude: RepoPath | Annotated[tuple[RepoPath, ...], Meta(max_length=100)] = ""


class FileText(Result, frozen=True):
    """Some lines of a file."""

    path: str
    start_line: int
    end_line: int
    total_lines: int
    text: str
    complete: bool
    next_line: int | None = None
    extracted: bool = False

    def __post_init__(self) -> None:
        _mark_if_extracted(self)

    def spans(self) -> list[Span]:
        return [Span(self.path, self.start_line, self.end_line)]


class ReadFile(Call[FileText], frozen=True, tag="read_file"):
    """Read lines of a file."""

    result = FileText
    path: RepoPath
    start_line: Line = 1
    end_line: Line | None = None


class Entry(Struct, frozen=True, omit_defaults=True):
    """A file or a folder."""

    path: str
    kind: Literal["file", "folder"]
    left_out: str | None = None
    """The reason that the snapshot lacks it, if it does."""
    why: str | None = None
    """That reason in words."""
    extracted: bool = False


class Listing(Result, frozen=True):
    """One page of a folder's entries, or of the files that match a glob."""

    entries: list[Entry]
    total: int
    complete: bool
    next_offset: int | None = None

    def names(self) -> list[str]:
        return [entry.path for entry in self.entries]


class ListFiles(Call[Listing], frozen=True, tag="list_files"):
    """List a folder, or the files that match a glob."""

    result = Listing
    path: RepoPath = ""
    offset: Offset = 0


class Passage(MarkedSpan, frozen=True):
    """Some lines of a file. `text` has exactly one line for each line of the span."""

    text: str


class Passages(Searched, frozen=True):
    """The best passages, the best first."""

    hits: list[Passage]
    complete: bool

    def spans(self) -> list[Span]:
        return [Span(hit.path, hit.start_line, hit.end_line) for hit in self.hits]


class FindCode(Call[Passages], frozen=True, tag="find_code"):
    """Find the best passages for plain words or a symbol."""

    result = Passages
    query: Annotated[str, Meta(min_length=1, max_length=100_000)]
    max_results: Annotated[int, Meta(ge=1, le=50)] = 10
    path: PathFilter = ""


class Definition(MarkedSpan, frozen=True, omit_defaults=False):
    """A function, class or the like. The span is all of it; `signature` is only its `line`."""

    name: str
    kind: str
    line: int
    signature: str
    depth: int = 0


class Definitions(Searched, frozen=True):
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

"""The `history` tool, and the calls to a history sandbox, which reads old versions of files."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from readroom_sandbox.protocol.tools import Line, Offset, RepoPath
from readroom_sandbox.protocol.wire import Call, Result, Span

Mode = Literal["log", "blame", "diff"]
ChangeKind = Literal["added", "deleted", "modified", "renamed"]

COMMIT_BYTES = 2**20
UNSPACED = r"\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af"
"""Scripts whose words touch a path with no space between."""


class VersionSpan(Span, frozen=True):
    """Lines of a file as of a commit. Lines 0 to 0 stand for the commit itself."""

    commit: str


class Commit(Struct, frozen=True):
    """A commit, with its message masked."""

    id: str
    author: str
    date: str
    message: str
    paths: list[str]
    """The first few of the paths in question that it changed, of `total_paths`."""
    total_paths: int
    withheld: bool = False
    """Its message is kept back, and `message` only says so."""


class BlamedLine(Struct, frozen=True):
    """A line, and the commit that wrote it."""

    line: int
    text: str
    commit: str | None
    """Null for a line that is older than the history that can be read."""


class Hunk(Struct, frozen=True):
    """A run of changed lines, with some around them."""

    old_start: int
    new_start: int
    lines: list[str]
    """Each starts with "-", "+" or a space."""

    def length(self, sign: str) -> int:
        """How many lines it shows of the old version ("-") or the new one ("+")."""
        return sum(line[0] in (" ", sign) for line in self.lines)


class Patch(Struct, frozen=True):
    """How a commit changed one file."""

    path: str
    old_path: str
    change: ChangeKind
    hunks: list[Hunk]
    note: str | None = None
    """Why it has no hunks."""


class HistoryResult(Result, frozen=True, kw_only=True):
    """A page of a log, a blame or a diff. Only the fields for its `mode` are filled."""

    mode: Mode
    path: str
    commit: str
    """Where a log starts, the version that is blamed, or the commit that a diff shows."""
    current: bool = False
    """`lines` are those of the session's own version, so an answer may cite them."""
    parent: str | None = None
    commits: list[Commit] = field(default_factory=list)
    lines: list[BlamedLine] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    complete: bool
    next_offset: int | None = None
    next_line: int | None = None
    note: str | None = None

    def spans(self) -> list[Span]:
        if not (self.current and self.lines):
            return []
        return [Span(self.path, self.lines[0].line, self.lines[-1].line)]

    def names(self) -> list[str]:
        patched = (path for each in self.patches for path in (each.old_path, each.path))
        return sorted({*patched, *(path for each in self.commits for path in each.paths)})

    def released(self) -> list[Span]:
        spans: list[Span] = [
            VersionSpan(path, 0, 0, each.id) for each in self.commits for path in each.paths
        ]
        if self.lines:
            spans += [VersionSpan(self.path, self.lines[0].line, self.lines[-1].line, self.commit)]
        for patch, hunk in ((each, hunk) for each in self.patches for hunk in each.hunks):
            sides = (
                (patch.old_path, hunk.old_start, hunk.length("-"), self.parent or ""),
                (patch.path, hunk.new_start, hunk.length("+"), self.commit),
            )
            spans += [VersionSpan(p, start, start + n - 1, c) for p, start, n, c in sides if n]
        return spans


class History(Call[HistoryResult], frozen=True, tag="history"):
    """Find when and why code changed: a path's commits, each line's commit, or a commit's diff."""

    result = HistoryResult
    mode: Mode = "log"
    path: RepoPath = ""
    commit: Annotated[str, Meta(max_length=255)] = ""
    start_line: Line = 1
    end_line: Line | None = None
    offset: Offset = 0


# Calls to a history sandbox.


class FileVersion(Struct, frozen=True):
    """One file's content at some commit."""

    path: str
    content: bytes = b""
    flaw: str | None = None
    """Why the content is not sent, such as "submodule"."""


class CommitDescription(Struct, frozen=True):
    """A commit's author, date and message."""

    author: str
    date: str
    pieces: list[str]
    """The masked message. Every second piece could be a path, which the daemon may hide."""
    is_cut: bool


class CommitDescriptions(Result, frozen=True):
    """One description for each commit that was sent."""

    commits: list[CommitDescription]


class DescribeCommits(Call[CommitDescriptions], frozen=True, tag="describe_commits"):
    """Parses commits, and masks their messages."""

    result = CommitDescriptions
    commits: list[bytes]
    """As git stores them. Each stops one byte past `COMMIT_BYTES`."""
    message_chars: int


class Renames(Result, frozen=True):
    """For each added file that is a renamed one, its old path."""

    old_paths: dict[str, str]


class FindRenames(Call[Renames], frozen=True, tag="find_renames"):
    """Pairs added files with the deleted ones that they resemble."""

    result = Renames
    added: list[FileVersion]
    deleted: list[FileVersion]


class FilePair(Struct, frozen=True):
    """A file before and after a commit."""

    change: ChangeKind
    old: FileVersion
    new: FileVersion


class Patches(Result, frozen=True):
    """The patches within the rows that were asked for."""

    patches: list[Patch]
    rows: int
    """How many were counted, skipped ones included. It is over `stop` if some did not fit."""


class CompareFiles(Call[Patches], frozen=True, tag="compare_files"):
    """Gives the rows from `start` up to `stop`. A row is a hunk's line, or a patch without any."""

    result = Patches
    pairs: list[FilePair]
    start: int
    stop: int


class Tracing(Result, frozen=True):
    """How far a blame has got."""

    waiting: list[str]
    """The places that hold lines whose commit is not yet known."""


class StartBlame(Call[Tracing], frozen=True, tag="start_blame"):
    """Begins a blame. A `place` is the daemon's name for one version of the file."""

    result = Tracing
    place: str
    version: FileVersion
    start_line: int
    end_line: int


class BlameStep(Struct, frozen=True):
    """Each line at `place` moves to the first parent that has it. The rest are `commit`'s."""

    place: str
    commit: str | None
    parents: dict[str, FileVersion]


class TraceLines(Call[Tracing], frozen=True, tag="trace_lines"):
    """Follows the lines of a blame back through some commits."""

    result = Tracing
    steps: list[BlameStep]


class Blame(Result, frozen=True):
    """The lines that were asked for, each with its commit."""

    lines: list[BlamedLine]
    total_lines: int


class FinishBlame(Call[Blame], frozen=True, tag="finish_blame"):
    """Ends the blame that is under way, and gives its result."""

    result = Blame

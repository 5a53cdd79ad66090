"""History results as text for the model.

Only a blamed line of the session's own version carries a span, so no old line verifies a citation.
"""

from collections.abc import Iterator
from itertools import count, groupby

from readroom_daemon.core.wording import counted
from readroom_daemon.tools.rows import Rendering, Row, incomplete
from readroom_sandbox.protocol.history import Commit, HistoryResult
from readroom_sandbox.protocol.wire import Span

ID_CHARS = 10


def render_history(result: HistoryResult, offset: int = 0) -> Rendering:
    rows, summary = {
        "log": (_log, counted(len(result.commits), "commit")),
        "blame": (_blame, counted(len(result.lines), "line")),
        "diff": (_diff, counted(len(result.patches), "file")),
    }[result.mode]
    return Rendering([*rows(result, offset), *_ending(result)] or [Row("Nothing more.")], summary)


def _log(result: HistoryResult, offset: int) -> Iterator[Row]:
    for index, commit in enumerate(result.commits, offset):
        lines = [f"{_heading(commit)}:", *filter(None, commit.message.split("\n"))]
        if commit.paths != [result.path]:
            more = commit.total_paths - len(commit.paths)
            lines.append(f"Files: {' '.join(commit.paths)}{f' and {more} more' if more else ''}")
        yield Row("\n  ".join(lines), resume=f"offset={index}")


def _blame(result: HistoryResult, offset: int) -> Iterator[Row]:
    unmet = {commit.id: commit for commit in result.commits}
    if not result.current:
        yield Row(f"{result.path} as it was at {result.commit[:ID_CHARS]}. Cite no line of it.")
    for commit_id, lines in groupby(result.lines, lambda line: line.commit or "unknown"):
        if commit := unmet.pop(commit_id, None):
            subject = commit.message.partition("\n")[0]
            yield Row(f"[{_heading(commit)}: {subject}]")
        else:
            yield Row(f"[{commit_id[:ID_CHARS]}]")
        for each in lines:
            span = Span(result.path, each.line, each.line) if result.current else None
            yield Row(f"{each.line}: {each.text}", span, f"start_line={each.line}")


def _diff(result: HistoryResult, offset: int) -> Iterator[Row]:
    for commit in result.commits:
        yield Row(f"{_heading(commit)}:")
        # A later page leaves the message out, or a long one would fill every page.
        yield from (Row(f"  {line}") for line in commit.message.split("\n") if line and not offset)
    resumes = (f"offset={index}" for index in count(offset))
    for patch in result.patches:
        former = f" from {patch.old_path}" if patch.change == "renamed" else ""
        heading = f"{patch.path} ({patch.change}{former})"
        yield Row(heading) if patch.hunks else Row(f"{heading} {patch.note}", resume=next(resumes))
        for hunk in patch.hunks:
            yield Row(f"@@ -{hunk.old_start} +{hunk.new_start} @@")
            yield from (Row(line, resume=next(resumes)) for line in hunk.lines)


def _heading(commit: Commit) -> str:
    return f"{commit.id[:ID_CHARS]} {commit.date.partition('T')[0]} {commit.author}"


def _ending(result: HistoryResult) -> Iterator[Row]:
    if result.note:
        yield Row(f"[{result.note}]")
    for argument, value in (("offset", result.next_offset), ("start_line", result.next_line)):
        if value:
            yield incomplete(f"{argument}={value}")

"""`read_file`: gives one page of a file's lines."""

from bisect import bisect_right
from itertools import accumulate

from readroom_sandbox.guest.lines import LineReader, opening, recent_files
from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.protocol.tools import FileText, ReadFile
from readroom_sandbox.protocol.wire import invalid

PAGE_LINES = 2000
PAGE_BYTES = 256_000
READ_LINE_CHARS = 2000


def execute(call: ReadFile, snapshot: MountedSnapshot) -> FileText:
    path = snapshot.files.resolve(call.path)
    lines = snapshot.shared(recent_files)(path)
    _check_range(call, lines.total)
    last = min(call.end_line or lines.total, lines.total)
    page = _page(lines, call.start_line, last)
    end = call.start_line + len(page) - 1
    return FileText(
        path=path,
        start_line=call.start_line,
        end_line=end,
        total_lines=lines.total,
        text=b"\n".join(page).decode(),
        complete=end == last,
        next_line=None if end == last else end + 1,
    )


def _check_range(call: ReadFile, total_lines: int) -> None:
    if call.start_line > max(total_lines, 1):
        problem = f"start_line is past the end: the file's last line is {total_lines}."
    elif call.end_line is not None and call.end_line < call.start_line:
        problem = "end_line is before start_line. Raise it, or leave it out."
    else:
        return
    raise invalid(problem)


def _page(lines: LineReader, first: int, last: int) -> list[bytes]:
    page = [
        line if len(line) <= READ_LINE_CHARS else opening(line, READ_LINE_CHARS).encode()
        for line in lines.between(first, min(last, first + PAGE_LINES - 1))
    ]
    return page[: bisect_right(list(accumulate(len(line) + 1 for line in page)), PAGE_BYTES)]

"""The tools that show the snapshot as it lies: `read_file` and `list_files`."""

import os
import posixpath
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate

from readroom_sandbox.guest.files import Files
from readroom_sandbox.guest.lines import Lines, opening
from readroom_sandbox.protocol.tools import Entry, FileText, ListFiles, Listing, ReadFile
from readroom_sandbox.protocol.wire import Refusal, RefusedError

PAGE_LINES = 2000
PAGE_BYTES = 256_000
PAGE_ENTRIES = 500
READ_LINE_CHARS = 2000


class Browser:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._lines = lru_cache(maxsize=16)(Lines)

    def read(self, call: ReadFile) -> FileText:
        path = self._files.resolve(call.path)
        lines = self._lines(self._files.location(path))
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

    def list(self, call: ListFiles) -> Listing:
        folder = self._files.resolve_folder(call.path)
        with os.scandir(self._files.location(folder)) as found:
            names = sorted((entry.is_file(), entry.name) for entry in found)
        end = call.offset + PAGE_ENTRIES
        entries = [
            Entry(posixpath.join(folder, name), "file" if is_file else "folder")
            for is_file, name in names[call.offset : end]
        ]
        complete = end >= len(names)
        return Listing(entries, len(names), complete, None if complete else end)


def _check_range(call: ReadFile, total_lines: int) -> None:
    if call.start_line > max(total_lines, 1):
        problem = f"start_line is past the end: the file's last line is {total_lines}."
    elif call.end_line is not None and call.end_line < call.start_line:
        problem = "end_line is before start_line. Raise it, or leave it out."
    else:
        return
    raise RefusedError(Refusal("invalid_arguments", problem))


def _page(lines: Lines, first: int, last: int) -> list[bytes]:
    page = [
        line if len(line) <= READ_LINE_CHARS else opening(line, READ_LINE_CHARS).encode()
        for line in lines.between(first, min(last, first + PAGE_LINES - 1))
    ]
    return page[: bisect_right(list(accumulate(len(line) + 1 for line in page)), PAGE_BYTES)]

"""The tools that show the snapshot as it lies: `read_file` and `list_files`."""

import os
import posixpath
from bisect import bisect_left, bisect_right
from functools import lru_cache, partial
from itertools import accumulate, islice
from typing import NamedTuple

import stringzilla

from readroom_sandbox.guest.files import Files, clip
from readroom_sandbox.protocol import (
    Entry,
    FileText,
    ListFiles,
    Listing,
    ReadFile,
    Refusal,
    RefusedError,
)

PAGE_LINES = 2000
PAGE_BYTES = 256_000
PAGE_ENTRIES = 500
READ_LINE_CHARS = 2000

_CHUNK_BYTES = 2**14


class _LineMap(NamedTuple):
    """Lets a read start near its first line, however deep in the file that is."""

    ends_before_chunk: list[int]
    total_lines: int


class Browser:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._line_map = lru_cache(maxsize=16)(_map_lines)

    def read(self, call: ReadFile) -> FileText:
        path = self._files.resolve(call.path)
        location = self._files.location(path)
        line_map = self._line_map(location)
        _check_range(call, line_map.total_lines)
        last = min(call.end_line or line_map.total_lines, line_map.total_lines)
        lines = _page(location, line_map, call.start_line, last)
        end = call.start_line + len(lines) - 1
        return FileText(
            path=path,
            start_line=call.start_line,
            end_line=end,
            total_lines=line_map.total_lines,
            text=b"".join(lines).decode().removesuffix("\n"),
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


def _map_lines(location: str) -> _LineMap:
    ends, unended = [0], False
    with open(location, "rb", buffering=0) as file:
        for chunk in iter(partial(file.read, _CHUNK_BYTES), b""):
            ends.append(ends[-1] + stringzilla.count(chunk, b"\n"))
            unended = not chunk.endswith(b"\n")
    return _LineMap(ends, ends[-1] + unended)


def _check_range(call: ReadFile, total_lines: int) -> None:
    if call.start_line > max(total_lines, 1):
        problem = f"start_line is past the end: the file's last line is {total_lines}."
    elif call.end_line is not None and call.end_line < call.start_line:
        problem = "end_line is before start_line. Raise it, or leave it out."
    else:
        return
    raise RefusedError(Refusal("invalid_arguments", problem))


def _page(location: str, line_map: _LineMap, first: int, last: int) -> list[bytes]:
    chunk = max(0, bisect_left(line_map.ends_before_chunk, first - 1) - 1)
    skip = first - 1 - line_map.ends_before_chunk[chunk]
    with open(location, "rb") as file:
        file.seek(chunk * _CHUNK_BYTES)
        wanted = islice(file, skip, skip + min(last - first + 1, PAGE_LINES))
        lines = [line if len(line) <= READ_LINE_CHARS else _cut(line) for line in wanted]
    return lines[: bisect_right(list(accumulate(map(len, lines))), PAGE_BYTES)]


def _cut(line: bytes) -> bytes:
    start = line[: 4 * (READ_LINE_CHARS + 2)].decode(errors="ignore").removesuffix("\n")
    return f"{clip(start, limit=READ_LINE_CHARS)}\n".encode()

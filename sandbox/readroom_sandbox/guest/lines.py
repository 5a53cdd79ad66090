"""Reads lines at any depth of a file, which may be far too large to hold."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial

import stringzilla

from readroom_sandbox.guest.files import clip

_CHUNK_BYTES = 2**14
_LINE_BYTES = 2**20


class Lines:
    """Lines come without their ends. One of megabytes is cut, perhaps within a character."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._ends_before_chunk = ends = [0]
        is_unended = False
        with open(location, "rb", buffering=0) as file:
            for chunk in iter(partial(file.read, _CHUNK_BYTES), b""):
                ends.append(ends[-1] + stringzilla.count(chunk, b"\n"))
                is_unended = not chunk.endswith(b"\n")
        self.total = ends[-1] + is_unended
        self._last_read: tuple[int, list[bytes]] = (-1, [])

    def at(self, number: int) -> bytes:
        """Empty outside the file."""
        return next(self.between(number, number), b"") if number > 0 else b""

    def between(self, first: int, last: int) -> Iterator[bytes]:
        while first <= min(last, self.total):
            chunk = max(0, bisect_left(self._ends_before_chunk, first - 1) - 1)
            before = self._ends_before_chunk[chunk]
            found = self._read(chunk)[first - 1 - before : last - before]
            yield from found
            first += len(found)

    def _read(self, chunk: int) -> list[bytes]:
        """The end of the line that the chunk begins in, and then each line that follows an end."""
        if self._last_read[0] != chunk:
            with open(self._location, "rb") as file:
                file.seek(chunk * _CHUNK_BYTES)
                text = file.read(_CHUNK_BYTES) + file.readline(_LINE_BYTES)
            self._last_read = (chunk, text.removesuffix(b"\n").split(b"\n"))
        return self._last_read[1]


def opening(line: bytes, limit: int) -> str:
    """The first `limit` characters, with a mark if there are more."""
    return clip(line[: 4 * (limit + 2)].decode(errors="ignore"), limit=limit)

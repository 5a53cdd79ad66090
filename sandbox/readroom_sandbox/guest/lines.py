"""Reads any range of lines from a file, without holding the whole file in memory."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import stringzilla

from readroom_sandbox.guest.files import clip
from readroom_sandbox.guest.mounted import MountedSnapshot

_CHUNK_BYTES = 2**14
_LINE_BYTES = 2**20


class LineReader:
    """Gives one file's lines by number, without their line ends.

    A line of over a megabyte is cut short, perhaps in the middle of a character.
    """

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
        """The chunk split into lines. The first may lack its start; the last is read in full."""
        if self._last_read[0] != chunk:
            with open(self._location, "rb") as file:
                file.seek(chunk * _CHUNK_BYTES)
                text = file.read(_CHUNK_BYTES) + file.readline(_LINE_BYTES)
            self._last_read = (chunk, text.removesuffix(b"\n").split(b"\n"))
        return self._last_read[1]


def recent_files(snapshot: MountedSnapshot) -> Callable[[str], LineReader]:
    """Opening a file counts all of its lines, which its next page or hit need not do again."""
    return lru_cache(maxsize=16)(lambda path: LineReader(snapshot.files.location(path)))


def opening(line: bytes, limit: int) -> str:
    """The first `limit` characters, with a mark if there are more."""
    return clip(line[: 4 * (limit + 2)].decode(errors="ignore"), limit=limit)

"""A version's masked lines, and which of them two versions share."""

import hashlib
import operator
from collections import OrderedDict
from difflib import Match, SequenceMatcher
from itertools import compress, count

from readroom_sandbox.guest.intake import LeftOutError, admit
from readroom_sandbox.history import FileVersion
from readroom_sandbox.protocol import SourceFile

_KEPT_CHARS = 48 * 2**20


class Versions:
    """Remembers what it has masked, since a blame's next page asks for the same versions."""

    def __init__(self) -> None:
        self._masked: OrderedDict[tuple[str, bytes], str] = OrderedDict()
        self._chars = 0

    def lines(self, version: FileVersion) -> list[str]:
        """Raises `LeftOutError` for what a snapshot would not hold."""
        if version.flaw:
            raise LeftOutError(version.flaw)
        key = version.path, hashlib.sha256(version.content).digest()
        if (text := self._masked.get(key)) is None:
            text = self._masked[key] = admit(SourceFile(version.path, version.content))
            self._chars += len(text)
            while self._chars > _KEPT_CHARS:
                self._chars -= len(self._masked.popitem(last=False)[1])
        return text.removesuffix("\n").split("\n") if text else []


class Alignment(SequenceMatcher[str]):
    """Sets the common start and end aside first: most changes touch little of a file."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        head = _shared_start(old, new)
        tail = _shared_start(old[head:][::-1], new[head:][::-1])
        old_end, new_end = len(old) - tail, len(new) - tail
        middle = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_matching_blocks()
        blocks = [
            Match(0, 0, head),
            *(Match(a + head, b + head, size) for a, b, size in middle),
            Match(old_end, new_end, tail),
        ]
        return [*(block for block in blocks if block.size), Match(len(old), len(new), 0)]


def _shared_start(old: list[str], new: list[str]) -> int:
    differing = compress(count(), map(operator.ne, old, new))
    return next(differing, min(len(old), len(new)))

"""Decodes and masks old versions of files, just as a snapshot's files are."""

import hashlib
from collections import OrderedDict

from readroom_sandbox.guest.intake import LeftOutError, admit
from readroom_sandbox.protocol.build import SourceFile
from readroom_sandbox.protocol.history import FileVersion

_KEPT_CHARS = 48 * 2**20


class VersionCache:
    """Keeps recently masked versions, since a blame's next page asks for the same ones."""

    def __init__(self) -> None:
        self._masked: OrderedDict[tuple[str, bytes], str] = OrderedDict()
        self._chars = 0

    def lines(self, version: FileVersion) -> list[str]:
        """Raises `LeftOutError` for what a snapshot would not hold."""
        if version.flaw:
            raise LeftOutError(version.flaw)
        if not version.content:  # As before a file was added. An empty PDF would be left out.
            return []
        key = version.path, hashlib.sha256(version.content).digest()
        if (text := self._masked.get(key)) is None:
            text = self._masked[key] = admit(SourceFile(version.path, version.content))
            self._chars += len(text)
            while self._chars > _KEPT_CHARS:
                self._chars -= len(self._masked.popitem(last=False)[1])
        return text.removesuffix("\n").split("\n") if text else []

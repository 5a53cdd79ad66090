"""Decodes a file and masks its secrets. Snapshots and history show only text that passed here."""

from bs4.dammit import UnicodeDammit

from readroom_policies.masking import mask
from readroom_sandbox.protocol.build import SourceFile
from readroom_sandbox.protocol.paths import flaw_in

_ENCODINGS = ["utf-8", "windows-1252", "iso-8859-1"]
_LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid "


class LeftOutError(Exception):
    """A file cannot go into a snapshot, for example because it is binary."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def admit(file: SourceFile) -> str:
    """The file's masked text. Raises `LeftOutError` if it cannot be shown."""
    if flaw := flaw_in(file.path):
        raise LeftOutError(flaw)
    text = _decode(file.content) if file.content else ""
    if "\0" in text:
        raise LeftOutError("binary")
    if text.startswith(_LFS_POINTER):
        raise LeftOutError("lfs_pointer")
    try:
        return mask(file.path, text)
    except Exception:
        raise LeftOutError("masking_failed") from None


def _decode(content: bytes) -> str:
    """A byte order mark decides the encoding. Without one, the first of `_ENCODINGS` that fits."""
    text = UnicodeDammit(content, user_encodings=_ENCODINGS).unicode_markup or ""
    return text.replace("\r\n", "\n")

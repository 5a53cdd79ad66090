"""Turns a file into masked text. Snapshots and history show only text that passed here."""

from collections.abc import Iterator
from contextlib import contextmanager

from readroom_policies.masking import mask
from readroom_sandbox.guest.documents import extraction, notebook
from readroom_sandbox.guest.left_out import LeftOutError
from readroom_sandbox.protocol.build import SourceFile
from readroom_sandbox.protocol.decoding import decode
from readroom_sandbox.protocol.paths import flaw_in

__all__ = ["LeftOutError", "admit"]

_LFS_POINTERS = tuple(
    b"version https://git-lfs.github.com/spec/v1%soid " % end for end in (b"\n", b"\r\n")
)


def admit(file: SourceFile) -> str:
    """The file's masked text. Raises `LeftOutError` if it cannot be shown."""
    if flaw := flaw_in(file.path):
        raise LeftOutError(flaw)
    if file.content.startswith(_LFS_POINTERS):
        raise LeftOutError("lfs_pointer")
    suffix = file.path[file.path.rfind(".") :].lower()
    if suffix in extraction.READERS:
        extracted = extraction.extract(suffix, file.content)
        with _masking():
            return extraction.by_sentence(mask(file.path, extracted))
    text = decode(file.content)
    if text is None:
        raise LeftOutError("binary")
    parsed = notebook.parse(text) if suffix == ".ipynb" else None
    with _masking():
        return notebook.masked_script(parsed) if parsed else mask(file.path, text)


@contextmanager
def _masking() -> Iterator[None]:
    try:
        yield
    except Exception:
        raise LeftOutError("masking_failed") from None

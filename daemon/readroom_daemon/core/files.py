"""Writes files so that a crash loses nothing."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def write_atomically(path: Path, content: bytes) -> None:
    """As `replacing`, and a power cut cannot bring the old file back."""
    with replacing(path) as file:
        file.write(content)
    sync(path.resolve().parent)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Replaces the file whole or not at all, readable by its owner alone. Works on Windows too."""
    path = path.resolve()
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def scratch_path(folder: Path) -> Path:
    """A new name in the folder for what is half made or half deleted."""
    return folder / f"scratch-{os.urandom(8).hex()}"

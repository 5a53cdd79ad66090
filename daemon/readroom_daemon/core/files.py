"""Writing and locking the home's files so that a crash or a second writer loses nothing."""

import os
import shutil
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


async def discard(folder: Path) -> None:
    import asyncio  # Slow to import, and commands do without it.

    await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Excludes other processes. Without `wait`, raises `BlockingIOError` if one is inside."""
    import fcntl  # Windows has none, and `login` imports this module.

    descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)

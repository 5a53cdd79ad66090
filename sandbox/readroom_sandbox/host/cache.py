"""Shares assembled root file systems among one user's processes. Everything here blocks."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from readroom_sandbox.host import rootfs

# Two installed releases would otherwise take turns at removing each other's tree.
TREES_KEPT = 3


@dataclass(frozen=True)
class RootFilesystem:
    """An assembled root file system, and the environment that Python needs inside it."""

    root: Path
    environment: dict[str, str]


@contextmanager
def assembling(cache: Path) -> Iterator[None]:
    """Locks the cache, so that processes that start together assemble only one copy."""
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _locked(cache, fcntl.LOCK_EX):
        yield


def hold_tree(cache: Path, holder: ExitStack) -> RootFilesystem:
    """Finds or makes this release's tree. No process removes it until `holder` is closed."""
    folder = cache / rootfs.fingerprint()
    root, finished = folder / "root", folder / "environment.json"
    with assembling(cache):
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)  # Left by an interrupted process.
            _remove_outdated(cache)
            draft = folder / "draft.json"
            draft.write_bytes(msgspec.json.encode(rootfs.assemble(root)))
            draft.rename(finished)
        os.utime(folder)
        holder.enter_context(_locked(folder, fcntl.LOCK_SH))
    return RootFilesystem(root, msgspec.json.decode(finished.read_bytes(), type=dict[str, str]))


def _remove_outdated(cache: Path) -> None:
    newest_first = sorted(cache.iterdir(), key=lambda folder: -folder.stat().st_mtime)
    for folder in newest_first[TREES_KEPT - 1 :]:
        with suppress(BlockingIOError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
            (folder / "environment.json").unlink(missing_ok=True)
            shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)

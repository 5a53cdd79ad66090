"""Checks and completes the folder that a builder sandbox wrote. Every function here blocks."""

import ctypes
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.repos.tree import decode_path, encode_path
from readroom_sandbox.host.runtime import guest_ids


def create(staging: Path) -> None:
    staging.mkdir(mode=0o700)
    os.chown(staging, *guest_ids())


def inspect(staging: Path, sent: set[str]) -> int:
    """Refuses anything but plain files and folders, sets their modes, and returns their size."""
    if sorted(os.listdir(staging)) != ["index", "repo"]:
        raise _refused()
    size = 0
    for path, status in _entries(staging):
        is_file = stat.S_ISREG(status.st_mode)
        if not (stat.S_ISDIR(status.st_mode) or (is_file and status.st_nlink == 1)):
            raise _refused()
        if is_file and path.startswith("repo/") and path.removeprefix("repo/") not in sent:
            raise _refused()
        mode = 0o644 if is_file else 0o755
        if stat.S_IMODE(status.st_mode) != mode:
            os.chmod(_below(staging, path), mode)
        size += _disk_bytes(status)
    return size


def link(base: Path, staging: Path, wanted: Iterable[str]) -> tuple[int, int]:
    """Hard-links the wanted files that `base` has. Returns the bytes of files and of folders."""
    wanted = set(wanted)
    folders = {""}
    size = 0
    for path, status in _entries(base):
        if path in wanted and stat.S_ISREG(status.st_mode):
            _make_folders(staging, os.path.dirname(path), folders)
            os.link(_below(base, path), _below(staging, path))
            size += _disk_bytes(status)
    return size, sum(_disk_bytes(os.stat(_below(staging, each))) for each in folders)


def flush(staging: Path) -> None:
    """Without this, a power cut could leave a published snapshot with empty files."""
    descriptor = os.open(staging, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    finally:
        os.close(descriptor)


def _make_folders(root: Path, folder: str, made: set[str]) -> None:
    if folder not in made:
        _make_folders(root, os.path.dirname(folder), made)
        os.makedirs(_below(root, folder), exist_ok=True)
        os.chmod(_below(root, folder), 0o755)
        made.add(folder)


def _disk_bytes(status: os.stat_result) -> int:
    return status.st_blocks * 512


def _below(root: Path, path: str) -> bytes:
    return bytes(root) + b"/" + encode_path(path)


def _entries(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    pending = [""]
    while pending:
        prefix = pending.pop()
        with os.scandir(_below(root, prefix)) as entries:
            for entry in entries:
                path = prefix + decode_path(entry.name)
                yield path, entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    pending.append(f"{path}/")


def _refused() -> UnavailableError:
    return UnavailableError(
        "snapshot_refused",
        "The snapshot's builder left a link, a special file or a file that it was not given, so "
        "its work was discarded.",
    )

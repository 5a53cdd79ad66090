"""Lists and reads a folder that someone else may be changing. It never follows a link."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import re2

from readroom_daemon.repos.ignore_files import MAX_IGNORE_BYTES, IgnoreFile, is_ignored
from readroom_daemon.repos.tracked import TrackedPaths
from readroom_daemon.repos.tree import decode_path, encode_path
from readroom_sandbox.protocol.paths import MAX_DEPTH

NO_LINKS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
_FLAWS = {stat.S_IFREG: None, stat.S_IFLNK: "link", stat.S_IFDIR: "unreadable"}

Ignores = tuple[IgnoreFile, ...]


class FolderEntry(NamedTuple):
    """A file that a walk found, or a folder that it could not enter."""

    path: str
    status: os.stat_result
    flaw: str | None = None
    """Why it is not a file to read, if it is not."""
    target: str = ""
    """The text of a symbolic link."""


class _Place(NamedTuple):
    """A folder of a walk, and what decides which of its entries count."""

    root: Path
    prefix: str
    ignores: Ignores
    tracked: TrackedPaths
    is_ignored: bool = False
    """It was entered only for the tracked files in it."""


def walk(root: Path) -> Iterator[FolderEntry]:
    """Yields all that git tracks or would not ignore."""
    top, prefix, ignores = _inherited_ignores(root)
    with _opened(root, os.O_RDONLY | os.O_DIRECTORY) as folder:
        for entry in _walk(folder, _Place(top, prefix, ignores, TrackedPaths(top, ""))):
            yield entry._replace(path=entry.path.removeprefix(prefix)) if prefix else entry


def read(root: Path, path: str, limit: int) -> bytes | None:
    """The content of a regular file, or None if it has gone, grown or become something else."""
    try:
        with ExitStack() as stack:
            descriptor = stack.enter_context(_opened(root, os.O_RDONLY | os.O_DIRECTORY))
            for name in encode_path(path).split(b"/"):
                descriptor = stack.enter_context(_opened(name, NO_LINKS, descriptor))
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
                return None
            with open(descriptor, "rb", closefd=False) as file:
                return file.read(status.st_size)
    except OSError:
        return None


def prefix_of(folder: Path, root: Path) -> str:
    """What the paths inside `folder` start with."""
    return decode_path(bytes(folder.relative_to(root)) + b"/").removeprefix("./")


def checkout_top(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def is_ignored_folder(folder: Path) -> bool:
    """For a folder inside a checkout: whether that checkout ignores it."""
    return _inherited_ignores(folder)[0] == folder


def _inherited_ignores(root: Path) -> tuple[Path, str, Ignores]:
    """The top of the checkout that holds `root`, the path from there, and the ignores above it."""
    top = checkout_top(root) or root
    prefix, ignores = "", _with_rules((), top, "", ".git/info/exclude")
    for name in prefix_of(root, top).split("/")[:-1]:
        ignores = _with_rules(ignores, top, prefix, f"{prefix}.gitignore")
        prefix += f"{name}/"
        if is_ignored(ignores, prefix):  # An ignored folder is not part of the checkout.
            return root, "", ()
    return top, prefix, ignores


def _walk(folder: int, place: _Place) -> Iterator[FolderEntry]:
    names = sorted(os.listdir(folder))
    place = _entered(place, names)
    if not names and place.tracked.is_submodule(place.prefix[:-1]):  # It was never checked out.
        yield FolderEntry(place.prefix[:-1], os.fstat(folder), "submodule")
    for name in (each for each in names if each != ".git"):
        try:
            entry = _entry(folder, name, place.prefix)
        except OSError:
            continue
        path, is_folder = entry.path, stat.S_ISDIR(entry.status.st_mode)
        ignored = place.is_ignored or is_ignored(place.ignores, f"{path}/" if is_folder else path)
        if ignored and not place.tracked.holds(path):
            continue
        if not is_folder or path.count("/") >= MAX_DEPTH:
            yield entry
            continue
        try:
            with _opened(name, NO_LINKS | os.O_DIRECTORY, folder) as inner:
                yield from _walk(inner, place._replace(prefix=f"{path}/", is_ignored=ignored))
        except OSError:
            yield entry


def _entered(place: _Place, names: list[str]) -> _Place:
    """The place, with the rules that the folder's own entries add."""
    root, prefix = place.root, place.prefix
    if ".gitignore" in names and not place.is_ignored:
        ignores = _with_rules(place.ignores, root, prefix, f"{prefix}.gitignore")
        place = place._replace(ignores=ignores)
    if ".git" in names:
        checkout = root / os.fsdecode(encode_path(prefix))
        place = place._replace(tracked=TrackedPaths(checkout, prefix))
    return place


def _entry(folder: int, name: str, prefix: str) -> FolderEntry:
    status = os.stat(name, dir_fd=folder, follow_symlinks=False)
    flaw = _FLAWS.get(stat.S_IFMT(status.st_mode), "special_file")
    target = os.readlink(os.fsencode(name), dir_fd=folder) if flaw == "link" else b""
    return FolderEntry(prefix + decode_path(os.fsencode(name)), status, flaw, decode_path(target))


def _with_rules(ignores: Ignores, root: Path, prefix: str, path: str) -> Ignores:
    file = root / os.fsdecode(encode_path(path))
    if not os.path.isfile(file) or os.path.islink(file):
        return ignores
    if (content := read(root, path, MAX_IGNORE_BYTES)) is not None:
        with suppress(re2.error):
            return IgnoreFile(prefix, content), *ignores
    raise PermissionError("Without its ignore rules, a folder would show too much.")


@contextmanager
def _opened(name: Path | str | bytes, flags: int, folder: int | None = None) -> Iterator[int]:
    descriptor = os.open(name, flags, dir_fd=folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)

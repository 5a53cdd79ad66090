"""Lists and reads a folder that someone else may be changing. It never follows a link."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import re2

from readroom_daemon.repos.ignore_files import MAX_IGNORE_BYTES, IgnoreFile, is_ignored
from readroom_daemon.repos.tree import decode_path, encode_path
from readroom_sandbox.protocol.paths import MAX_DEPTH

NO_LINKS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK

Ignores = tuple[IgnoreFile, ...]


def walk(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yields all that git would not ignore. A folder is yielded only if it cannot be entered."""
    top, prefix, ignores = _inherited_ignores(root)
    with _opened(root, os.O_RDONLY | os.O_DIRECTORY) as folder:
        for path, status in _walk(top, folder, prefix, ignores):
            yield path.removeprefix(prefix), status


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


def _walk(
    root: Path, folder: int, prefix: str, ignores: Ignores
) -> Iterator[tuple[str, os.stat_result]]:
    names = sorted(os.listdir(folder))
    if ".gitignore" in names:
        ignores = _with_rules(ignores, root, prefix, f"{prefix}.gitignore")
    for name in names:
        try:
            status = os.stat(name, dir_fd=folder, follow_symlinks=False)
        except OSError:
            continue
        is_folder = stat.S_ISDIR(status.st_mode)
        path = prefix + decode_path(os.fsencode(name))
        if name == ".git" or is_ignored(ignores, f"{path}/" if is_folder else path):
            continue
        if not is_folder or path.count("/") >= MAX_DEPTH:
            yield path, status
            continue
        try:
            with _opened(name, NO_LINKS | os.O_DIRECTORY, folder) as inner:
                yield from _walk(root, inner, f"{path}/", ignores)
        except OSError:
            yield path, status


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

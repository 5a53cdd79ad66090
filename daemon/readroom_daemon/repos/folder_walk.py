"""Reads a folder that someone else may be changing, never by way of a link."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pathspec import GitIgnoreSpec

from readroom_daemon.repos.tree import MAX_DEPTH

NO_LINKS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
MAX_IGNORE_BYTES = 2**20

Ignores = tuple[tuple[str, GitIgnoreSpec], ...]


def walk(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yields all that git would not ignore. A folder is yielded only if it cannot be entered."""
    with _opened(str(root), os.O_RDONLY | os.O_DIRECTORY) as folder:
        yield from _walk(root, folder, "", _with_rules((), root, "", ".git/info/exclude"))


def read(root: Path, path: str, limit: int) -> bytes | None:
    """The content of a regular file, or None if it has gone, grown or become something else."""
    try:
        with ExitStack() as stack:
            descriptor = stack.enter_context(_opened(str(root), os.O_RDONLY | os.O_DIRECTORY))
            for name in path.split("/"):
                descriptor = stack.enter_context(_opened(name, NO_LINKS, descriptor))
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
                return None
            with open(descriptor, "rb", closefd=False) as file:
                return file.read(status.st_size)
    except OSError:
        return None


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
        path = prefix + name
        if name == ".git" or _ignored(ignores, f"{path}/" if is_folder else path):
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
    text = (read(root, path, MAX_IGNORE_BYTES) or b"").decode("utf-8-sig", "surrogateescape")
    lines = [line for line in text.splitlines() if _is_pattern(line)]
    return ((prefix, GitIgnoreSpec.from_lines(lines)), *ignores) if lines else ignores


def _is_pattern(line: str) -> bool:
    """Git passes over a line that it cannot make sense of."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def _ignored(ignores: Ignores, path: str) -> bool:
    for prefix, spec in ignores:
        if (verdict := spec.check_file(path.removeprefix(prefix)).include) is not None:
            return verdict
    return False


@contextmanager
def _opened(name: str, flags: int, folder: int | None = None) -> Iterator[int]:
    descriptor = os.open(name, flags, dir_fd=folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)

"""The snapshot's files, found by the paths that callers write."""

import os

from readroom_sandbox.protocol.paths import clean_path
from readroom_sandbox.protocol.wire import CUT_MARK, Refusal, RefusedError

LINE_CHARS = 400

# Not `Path`, so that a session opens without waiting for pathlib and all that it imports.
Folder = str | os.PathLike[str]


class Files:
    """Checks the paths in calls, and turns them into locations on disk.

    A snapshot holds no symbolic links, so checking a path's text is enough to keep it inside.
    """

    def __init__(self, root: Folder) -> None:
        self._root = root

    def resolve(self, path: str) -> str:
        """The clean relative path of an existing file."""
        clean = clean_path(path)
        if clean is not None and os.path.isfile(self.location(clean)):
            return clean
        if clean is not None and os.path.isdir(self.location(clean)):
            raise _not_found("That is a folder, not a file. Use list_files to see what it holds.")
        raise _not_found("No such file. Use list_files or search_code to find its path.")

    def resolve_folder(self, path: str) -> str:
        """The clean relative path of an existing folder, which is empty for the root."""
        clean = clean_path(path)
        if clean is not None and os.path.isdir(self.location(clean)):
            return clean
        if clean is not None and os.path.isfile(self.location(clean)):
            raise _not_found("That is a file, not a folder. Use read_file to see what it holds.")
        raise _not_found("No such folder. Use list_files with no path to start from the root.")

    def location(self, resolved: str) -> str:
        return f"{self._root}/{resolved}"

    def text(self, path: str) -> str:
        with open(self.location(self.resolve(path)), "rb") as file:
            return file.read().decode()


def clip(line: str, around: int = 0, limit: int = LINE_CHARS) -> str:
    """At most `limit` characters, centred on column `around`, with a mark at each cut."""
    if len(line) <= limit:
        return line
    start = max(0, min(around - limit // 2, len(line) - limit))
    end = start + limit
    return (CUT_MARK if start else "") + line[start:end] + (CUT_MARK if end < len(line) else "")


def _not_found(message: str) -> RefusedError:
    return RefusedError(Refusal("not_found", message))

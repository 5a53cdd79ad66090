"""The snapshot's files, found by the paths that callers write."""

import os

from readroom_sandbox.guest.catalog import Catalog
from readroom_sandbox.guest.similar_paths import not_found, similar_paths
from readroom_sandbox.guest.unicode_forms import composed
from readroom_sandbox.protocol.left_out import in_words
from readroom_sandbox.protocol.paths import clean_path
from readroom_sandbox.protocol.wire import CUT_MARK, Refusal, RefusedError

LINE_CHARS = 400

# Not `Path`, so that a session opens without waiting for pathlib and all that it imports.
Folder = str | os.PathLike[str]


class Files:
    """Checks the paths in calls, and turns them into locations on disk.

    A snapshot holds no symbolic links, so checking a path's text is enough to keep it inside.
    """

    def __init__(self, root: Folder, index: Folder) -> None:
        self._root = root
        self.catalog = Catalog(os.fspath(index))

    def find(self, path: str) -> str | None:
        """A file's or folder's path as it is stored, even if it was left out.

        For a path inside a left-out folder, such as a submodule, it is that folder's.
        """
        clean = clean_path(path)
        if clean is None or os.path.exists(self.location(clean)):
            return clean
        if self.catalog.left_out_under(clean):
            return clean
        return self._left_out_at(clean) or (None if clean.isascii() else self._in_any_form(clean))

    def resolve(self, path: str) -> str:
        """The clean relative path of a file that the snapshot holds."""
        real = self._held(path, "file", "Use list_files or search_code to find its path.")
        if not os.path.isfile(self.location(real)):
            raise _refused("That is a folder, not a file. Use list_files to see what it holds.")
        return real

    def resolve_folder(self, path: str) -> str:
        """The clean relative path of a folder, which may hold only left-out files."""
        real = self._held(path, "folder", "Use list_files with no path to start from the root.")
        if os.path.isfile(self.location(real)):
            raise _refused("That is a file, not a folder. Use read_file to see what it holds.")
        return real

    def _held(self, path: str, kind: str, advice: str) -> str:
        real = self.find(path)
        if real is None:
            raise not_found(f"No such {kind}.", similar_paths(path, self.catalog.paths()), advice)
        if not os.path.exists(self.location(real)) and (reason := self.catalog.left_out.get(real)):
            raise _refused(f"{real} exists, but was left out: it is {in_words(reason)}.", real)
        return real

    def _left_out_at(self, path: str) -> str | None:
        while path and path not in self.catalog.left_out:
            path = path.rpartition("/")[0]
        return path or None

    def _in_any_form(self, path: str) -> str | None:
        wanted = f"{composed(path)}/"
        for known in self.catalog.paths():
            name = f"{composed(known)}/"
            if name.startswith(wanted):
                return "/".join(known.split("/")[: wanted.count("/")])
            if wanted.startswith(name) and known in self.catalog.left_out:
                return known
        return None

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


def _refused(message: str, *names: str) -> RefusedError:
    return RefusedError(Refusal("not_found", message, names))

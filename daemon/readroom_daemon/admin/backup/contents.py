"""Sorts what a home holds into what a backup saves and what it leaves out.

The database, the audit log and the policy are not listed: the backup takes those in its own way.
"""

import os
import stat
import tarfile
import zlib
from pathlib import Path

from readroom_daemon.audit.folder import is_log_file
from readroom_daemon.core.home import Home


class HomeContents:
    """A home's files, sorted by how a backup treats them."""

    def __init__(self, home: Home, output: os.stat_result | None) -> None:
        """`output` is the backup that is being written, which may lie in the home."""
        self._home = home
        self._output = output
        self.top_files: list[Path] = []
        """Those that every release restores. A link among them is saved as its content."""
        self.others: list[Path] = []
        """Hidden files, links, and folders, each before what it holds."""
        self.left_out: dict[Path, str] = {}
        """With the reason."""
        for path in sorted(home.root.iterdir()):
            self._sort_top(path)

    def _sort_top(self, path: Path) -> None:
        home = self._home
        if path in (home.snapshots, home.mirrors):
            self.left_out[path] = "a cache, which the daemon makes again"
        elif path == home.audit:
            for each in sorted(path.iterdir()):  # Also through a link.
                if not is_log_file(each):
                    self._sort(each)
        elif path in (home.settings, home.audit_key):
            self.top_files.append(path)  # If these cannot be read, there must be no backup.
        elif not self._is_made_anew(path):
            self._sort(path, at_top=True)

    def _is_made_anew(self, path: Path) -> bool:
        home = self._home
        database_files = [home.database.name + end for end in ("", "-wal", "-shm", "-journal")]
        return (
            path in (home.instance, home.policy, home.policy.with_suffix(".last-good"))
            or path.name in database_files
            or (path.suffix == ".lock" and path.is_file() and not path.stat().st_size)
        )

    def _sort(self, path: Path, *, at_top: bool = False) -> None:
        try:
            plain = at_top and path.is_file() and not path.name.startswith(".")
            status = path.stat(follow_symlinks=plain)
            if stat.S_ISREG(status.st_mode):
                self._sort_file(path, status, self.top_files if plain else self.others)
            elif stat.S_ISDIR(status.st_mode):
                self._sort_folder(path)
            elif stat.S_ISLNK(status.st_mode):
                self._sort_link(path)
            else:
                self.left_out[path] = "a socket, pipe or device"
        except OSError as error:
            self.left_out[path] = f"it cannot be read ({error.strerror})"

    def _sort_file(self, path: Path, status: os.stat_result, saved: list[Path]) -> None:
        if self._output and os.path.samestat(status, self._output):
            return
        if _is_backup(path):
            self.left_out[path] = "an earlier backup"
        else:
            saved.append(path)

    def _sort_folder(self, path: Path) -> None:
        if path.name != "lost+found":
            entries = sorted(path.iterdir())
            self.others.append(path)
            for each in entries:
                self._sort(each)

    def _sort_link(self, path: Path) -> None:
        self.others.append(path)
        if not (target := Path(os.path.realpath(path))).is_relative_to(self._home.root):
            self.left_out[target] = f"outside the home; only the link {path} is saved"


def _is_backup(path: Path) -> bool:
    """Raises `OSError` if the file cannot be read."""
    with path.open("rb") as file:
        if path.suffix not in (".gz", ".tgz"):
            return False
        try:
            with tarfile.open(fileobj=file, mode="r|gz") as archive:
                first = archive.next()
        except (tarfile.TarError, zlib.error):
            return False
    return first is not None and first.name == Home(Path()).database.name

"""Distinguishes a checkout's sub-folder, which is served as committed, from a plain folder."""

from pathlib import Path

from readroom_daemon.repos import folder_walk
from readroom_daemon.repos.git import Git
from readroom_daemon.repos.tree import missing


class Subfolders:
    """Finds the checkout that tracks a folder, and remembers the folders that none ever did."""

    def __init__(self) -> None:
        self._never_tracked: set[Path] = set()  # Cached: it takes a walk of the whole history.

    async def locate(self, folder: Path, ref: str | None) -> tuple[Git, str] | None:
        """The checkout that tracks the folder, and the folder's path prefix within it."""
        if (top := folder_walk.checkout_top(folder)) is None:
            return None
        if (top / ".git").is_dir() and not (top / ".git/HEAD").exists():  # A stray, empty one.
            return None
        git, prefix = Git(top / ".git"), folder_walk.prefix_of(folder, top)
        if await git.attempt("cat-file", "-t", "--", f"{ref or 'HEAD'}:{prefix}") == b"tree\n":
            self._never_tracked.discard(folder)
            return git, prefix
        if folder in self._never_tracked or folder_walk.is_ignored_folder(folder):
            return None
        # Tracked once, but not on this branch: only untracked files are left, so serve none.
        if await git.output("rev-list", "--max-count=1", "--all", "--", prefix):
            raise missing()
        self._never_tracked.add(folder)
        return None

"""What a checkout's index tracks, for a walk of its working tree."""

from functools import cached_property
from pathlib import Path

from readroom_daemon.repos.git import Git, split_paths

_SUBMODULE_MODE = "160000"


class TrackedPaths:
    """The tracked paths of one checkout. Git is asked on first use, and that blocks."""

    def __init__(self, checkout: Path, prefix: str) -> None:
        """`prefix` is what the walk's paths inside the checkout start with."""
        self._checkout = checkout
        self._prefix = prefix

    def holds(self, path: str) -> bool:
        """Whether it is a tracked file, or a folder that has one."""
        return path in self._modes or path in self._folders

    def is_submodule(self, path: str) -> bool:
        return self._modes.get(path) == _SUBMODULE_MODE

    @cached_property
    def _modes(self) -> dict[str, str]:
        if not (self._checkout / ".git").exists():
            return {}
        # This reads only the index. It compares no file, so it runs no filter.
        git = Git(self._checkout / ".git", {"GIT_WORK_TREE": str(self._checkout)}, self._checkout)
        entries = split_paths(git.attempt_blocking("ls-files", "-z", "--stage") or b"")
        return {self._prefix + each.partition("\t")[2]: each[:6] for each in entries}

    @cached_property
    def _folders(self) -> set[str]:
        folders: set[str] = set()
        for path in self._modes:
            while (path := path.rpartition("/")[0]) and path not in folders:
                folders.add(path)
        return folders

"""The snapshot as a worker's tools see it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from readroom_sandbox.guest.files import Files, Folder

T = TypeVar("T")


class MountedSnapshot:
    """A snapshot's two folders, and whatever the tools have opened from them so far."""

    def __init__(self, repo: Folder, index: Folder) -> None:
        self.repo = repo
        self.index = index
        self.files = Files(repo, index)
        self._opened: dict[Callable[[MountedSnapshot], Any], Any] = {}

    def shared(self, opener: Callable[["MountedSnapshot"], T]) -> T:
        """Calls `opener` the first time, and keeps its result for the rest of the session."""
        if opener not in self._opened:
            self._opened[opener] = opener(self)
        return cast(T, self._opened[opener])

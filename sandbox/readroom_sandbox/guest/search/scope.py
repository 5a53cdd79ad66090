"""Where a tool looks: the files that its filters choose, and those of them that it cannot read.

scope = scope_of(snapshot, call.path)
scope.paths.among(candidates), scope.paths.blocks(segment), scope.left_out.describe(call.query)
"""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial

from readroom_sandbox.guest.files import Files
from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.search.path_filter import parse_filter
from readroom_sandbox.guest.search.unsearched import LeftOutFiles


class SearchScope:
    """The files that one set of filters chooses. Filters that choose none raise `RefusedError`."""

    def __init__(self, files: Files, path: str, exclude: Sequence[str], language: str) -> None:
        self._catalog = files.catalog
        self.paths, self._folders = parse_filter(files, path, exclude, language)

    @cached_property
    def left_out(self) -> LeftOutFiles:
        reasons = self._catalog.left_out
        submodules = [path for path, reason in reasons.items() if reason == "submodule"]
        within = {*self.paths.among(reasons), *self._folders.among(submodules)}
        return LeftOutFiles({path: reason for path, reason in reasons.items() if path in within})


def scope_of(
    snapshot: MountedSnapshot, path: str = "", exclude: str | Sequence[str] = (), language: str = ""
) -> SearchScope:
    excluded = [exclude] if isinstance(exclude, str) else exclude
    return snapshot.shared(_recent_scopes)(path, tuple(filter(None, excluded)), language)


def _recent_scopes(snapshot: MountedSnapshot) -> Callable[..., SearchScope]:
    return lru_cache(maxsize=8)(partial(SearchScope, snapshot.files))

"""Finds the version of a repo that a request means, and the path rules that apply to it.

The rest of the daemon reaches every kind of source through `Sources`. It authorizes nothing:
callers pass in the access that the user was found to have.
"""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TypeGuard

from readroom_daemon.core.errors import InvalidError, NotFoundError
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import LimitSettings, MirrorSettings
from readroom_daemon.repos.folder_source import FolderSource
from readroom_daemon.repos.git import Git
from readroom_daemon.repos.git_source import Branches, GitSource
from readroom_daemon.repos.mirrors import Mirrors, SyncStatus
from readroom_daemon.repos.remote import is_url
from readroom_daemon.repos.subfolder import Subfolders
from readroom_daemon.repos.tree import Tree, missing, unreadable
from readroom_policies.paths import PathRules
from readroom_policies.policy import Access
from readroom_policies.schema import Repo

RECENT_SECONDS = 86_400


@dataclass(frozen=True)
class RepoVersion:
    """A resolved request: the tree to read, the ref that named it, and the rules that apply."""

    tree: Tree
    ref: str | None
    rules: PathRules


class Sources:
    """Opens a repo's source, be it a mirror, a git repository, a sub-folder or a plain folder."""

    def __init__(
        self,
        home: Home,
        limits: LimitSettings,
        mirrors: Mirrors | None = None,
        *,
        working_trees: bool = False,
    ) -> None:
        """With `working_trees`, a git checkout is read as a folder, uncommitted work included."""
        self._home = home
        self._limits = limits
        self._working_trees = working_trees
        self._folders: dict[Path, FolderSource] = {}
        self._subfolders = Subfolders()
        self._opened: dict[tuple[str, str | None, PathRules], float] = {}
        self.mirrors = mirrors or Mirrors(home, MirrorSettings())

    def status(self, repo: Repo) -> SyncStatus | None:
        """None for a local source, which is read in place."""
        return self.mirrors.status(repo) if is_url(repo.source) else None

    async def sync(self, name: str, repo: Repo) -> SyncStatus:
        """A sync that fails says so in the status that it returns."""
        if not is_url(repo.source):
            raise InvalidError("not_mirrored", f"{name} is read in place, so it needs no sync.")
        return await self.mirrors.sync(repo)

    def note_opened(self, repo: Repo, ref: str | None, rules: PathRules) -> None:
        """Remembers that a session opened a mirror's branch, for `recently_opened`."""
        if is_url(repo.source):
            self._opened[repo.source, ref or repo.ref, rules] = time.monotonic()

    async def recently_opened(self, repo: Repo) -> list[RepoVersion]:
        """The current tip of each branch opened in the last day, with the rules used then."""
        cutoff = time.monotonic() - RECENT_SECONDS
        self._opened = {key: when for key, when in self._opened.items() if when > cutoff}
        versions = []
        for _, ref, rules in [key for key in self._opened if key[0] == repo.source]:
            source = await self._mirror(repo)
            if tip := await source.tip(ref):
                versions.append(RepoVersion(source.tree(tip[1], rules), tip[0], rules))
        return versions

    async def resolve(self, repo: Repo, ref: str | None, access: Access) -> RepoVersion:
        source = await self.open(repo)
        if ref is not None and not has_refs(source):
            raise NotFoundError("ref_not_found", "This repo is a folder, with no refs.")
        if isinstance(source, FolderSource):
            return RepoVersion(await source.tree(access.rules), None, access.rules)
        wanted = repo.ref if ref is None else ref
        if tip := await source.tip(wanted):
            name = None if source.prefix else tip[0]
            return RepoVersion(source.tree(tip[1], access.rules), name, access.rules)
        # The ref that the policy names needs no history grant, even if it is a tag.
        rules = access.rules if wanted == repo.ref else access.history
        if wanted and rules is not None and (commit := await source.tag_or_commit(wanted)):
            return RepoVersion(source.tree(commit, rules), wanted, rules)
        hint = "" if rules is not None else " Tags and older commits need a grant with history."
        raise NotFoundError("ref_not_found", f"This repo has no branch {wanted!r}.{hint}")

    async def paths(self, repo: Repo) -> list[str]:
        """Every file of the repo's usual version, whether or not it could be served."""
        source = await self.open(repo)
        if isinstance(source, FolderSource):
            return await source.paths()
        version = await self.resolve(repo, None, Access(PathRules.everything()))
        return await source.paths(version.tree.commit)

    async def tree_at(self, repo: Repo, commit: str, rules: PathRules) -> Tree | None:
        """A version that was resolved earlier, if the source still has it."""
        source = await self.open(repo)
        if isinstance(source, GitSource):
            return source.tree(commit, rules) if await source.has_commit(commit) else None
        tree = await source.tree(rules)
        return tree if tree.commit == commit else None

    async def branches(self, repo: Repo) -> Branches:
        source = await self.open(repo)
        if not has_refs(source):
            return Branches({}, None)
        branches = await source.branches()
        return Branches(branches.tips, repo.ref or branches.default)

    async def open(self, repo: Repo, *, fetch: bool = True) -> GitSource | FolderSource:
        """Without `fetch`, a mirror's first use fails and does not wait for the network."""
        if is_url(repo.source):
            return await self._mirror(repo, fetch=fetch)
        try:
            return await self._local(repo, (self._home.root / repo.source).resolve())
        except (OSError, ValueError, RuntimeError):  # The last is for a loop of links.
            raise unreadable() from None

    def is_missing(self, source: str) -> bool:
        return not is_url(source) and not os.path.lexists(self._home.root / source)

    async def _mirror(self, repo: Repo, *, fetch: bool = True) -> GitSource:
        return GitSource(await self.mirrors.open(repo, fetch=fetch), self._limits, repo.ref)

    async def _local(self, repo: Repo, path: Path) -> GitSource | FolderSource:
        if not self._working_trees:
            if git := Git.at(path):
                return GitSource(git, self._limits, repo.ref)
            if found := await self._subfolders.locate(path, repo.ref):
                return GitSource(found[0], self._limits, repo.ref, prefix=found[1])
        return self._folder(path)

    def _folder(self, path: Path) -> FolderSource:
        if not path.is_dir():
            raise missing()
        if path not in self._folders:
            self._folders[path] = FolderSource(path, self._limits, self._home.root)
        return self._folders[path]


def has_refs(source: GitSource | FolderSource) -> TypeGuard[GitSource]:
    """False for a folder, and for a sub-folder: its checkout's refs and history are not served."""
    return isinstance(source, GitSource) and not source.prefix

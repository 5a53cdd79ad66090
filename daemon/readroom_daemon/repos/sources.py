"""Finds the version of a repo that a request means, and the rules that apply to it."""

from dataclasses import dataclass
from pathlib import Path

from readroom_daemon.errors import NotFoundError, UnavailableError
from readroom_daemon.home import Home
from readroom_daemon.repos.folder_source import FolderSource
from readroom_daemon.repos.git import Git
from readroom_daemon.repos.git_source import Branches, GitSource
from readroom_daemon.repos.tree import Tree
from readroom_daemon.settings import LimitSettings
from readroom_policies.paths import PathRules
from readroom_policies.policy import Access, Repo


@dataclass(frozen=True)
class Version:
    tree: Tree
    ref: str | None
    rules: PathRules
    past: bool = False
    """It is no branch's tip, so only a grant with history reaches it."""


class Sources:
    def __init__(self, home: Home, limits: LimitSettings, *, working_trees: bool = False) -> None:
        """With `working_trees`, a git checkout is read as a folder, uncommitted work included."""
        self._home = home
        self._limits = limits
        self._working_trees = working_trees
        self._folders: dict[Path, FolderSource] = {}

    async def resolve(self, repo: Repo, ref: str | None, access: Access) -> Version:
        source = await self.open(repo)
        if isinstance(source, FolderSource):
            if ref is not None:
                raise NotFoundError("ref_not_found", "This repo is a plain folder, with no refs.")
            return Version(await source.tree(access.rules), None, access.rules)
        wanted = repo.ref if ref is None else ref
        if tip := await source.tip(wanted):
            return Version(source.tree(tip[1], access.rules), tip[0], access.rules)
        # The ref that the policy names is the repo's present, even if it is a tag.
        past = wanted != repo.ref
        rules = access.history if past else access.rules
        if wanted and rules is not None and (commit := await source.past(wanted)):
            return Version(source.tree(commit, rules), wanted, rules, past)
        hint = "" if rules is not None else " Tags and older commits need a grant with history."
        raise NotFoundError("ref_not_found", f"This repo has no branch {wanted!r}.{hint}")

    async def revisit(self, repo: Repo, commit: str, rules: PathRules) -> Tree | None:
        """A version that was resolved earlier, if the source still has it."""
        source = await self.open(repo)
        if isinstance(source, GitSource):
            return source.tree(commit, rules) if await source.past(commit) else None
        tree = await source.tree(rules)
        return tree if tree.commit == commit else None

    async def branches(self, repo: Repo) -> Branches:
        source = await self.open(repo)
        if isinstance(source, FolderSource):
            return Branches({}, None)
        branches = await source.branches()
        return Branches(branches.tips, repo.ref or branches.default)

    async def open(self, repo: Repo) -> GitSource | FolderSource:
        path = (self._home.root / repo.source).resolve()
        if not path.is_dir():
            raise UnavailableError(
                "source_missing",
                "This repo's source is not there. Its operator can run `readroom doctor`.",
            )
        if not self._working_trees and (git := Git.at(path)):
            return GitSource(git, self._limits)
        if path not in self._folders:
            self._folders[path] = FolderSource(path, self._limits, self._home.root)
        return self._folders[path]

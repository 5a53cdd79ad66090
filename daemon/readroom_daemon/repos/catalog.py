"""The use case that lists the repos and branches that a caller may read."""

from dataclasses import dataclass

from msgspec import Struct

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.core.caller import Caller
from readroom_daemon.repos.mirrors import SyncStatus
from readroom_daemon.repos.sources import Sources


class RepoInfo(Struct, frozen=True):
    """A repo that the caller may read."""

    name: str
    ref: str | None
    history: bool
    sync: SyncStatus | None
    """Null for a source that is read in place."""


class RepoList(Struct, frozen=True):
    """The repos that the caller may read."""

    repos: list[RepoInfo]


class BranchList(Struct, frozen=True):
    """A repo's branches, and the one that sessions open by default."""

    branches: list[str]
    default: str | None


@dataclass(frozen=True)
class RepoCatalog:
    """Lists repos and their branches, as far as the caller may read them."""

    authorizer: Authorizer
    sources: Sources

    async def repos(self, caller: Caller) -> RepoList:
        readable = await self.authorizer.readable(caller)
        return RepoList(
            [
                RepoInfo(name, repo.ref, access.has_history(), self.sources.status(repo))
                for name, (repo, access) in readable.items()
            ]
        )

    async def branches(self, caller: Caller, name: str) -> BranchList:
        repo, _ = await self.authorizer.authorize(caller, name)
        branches = await self.sources.branches(repo)
        return BranchList(list(branches.tips), branches.default)

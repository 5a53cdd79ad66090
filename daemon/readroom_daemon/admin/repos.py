"""The registered repos, as admins and auditors see them. Grants change only on the host."""

from dataclasses import dataclass

from msgspec import Struct

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.access.source import PolicySource
from readroom_daemon.admin.roles import READERS
from readroom_daemon.audit.events import AdminActed
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import NotFoundError
from readroom_daemon.repos.exclude_check import misspelling_warnings, unmatched_excludes
from readroom_daemon.repos.mirrors import SyncStatus
from readroom_daemon.repos.sources import Sources
from readroom_daemon.snapshots.cache import SnapshotCache
from readroom_daemon.snapshots.snapshot import BuildProgress


class RepoState(Struct, frozen=True):
    """A repo, with how fresh its mirror is and what is being built of it."""

    name: str
    source: str
    ref: str | None
    sync: SyncStatus | None
    """None for a source that is read in place."""
    builds: list[BuildProgress]


class RepoStates(Struct, frozen=True):
    """Every registered repo."""

    repos: list[RepoState]


class ExcludeWarnings(Struct, frozen=True):
    """The excludes that may protect nothing."""

    warnings: list[str]
    """One for each exclude that is misspelt, matches no file, or cannot be checked."""


@dataclass(frozen=True, kw_only=True)
class RepoAdmin:
    """The use cases of the admin's page of repos."""

    authorizer: Authorizer
    policy: PolicySource
    sources: Sources
    snapshots: SnapshotCache
    audit: AuditLog

    async def states(self, caller: Caller) -> RepoStates:
        await self.authorizer.require_role(caller, *READERS)
        policy, pending = await self.policy.current(), self.snapshots.pending.values()
        return RepoStates(
            [
                RepoState(
                    name=name,
                    source=repo.source,
                    ref=repo.ref,
                    sync=self.sources.status(repo),
                    builds=[each.progress for each in pending if each.source == repo.source],
                )
                for name, repo in sorted(policy.repos.items())
            ]
        )

    async def exclude_warnings(self, caller: Caller) -> ExcludeWarnings:
        await self.authorizer.require_role(caller, *READERS)
        policy = await self.policy.current()
        unmatched = await unmatched_excludes(policy, self.sources, guessing=False)
        return ExcludeWarnings([*misspelling_warnings(policy), *map(str, unmatched)])

    async def sync(self, caller: Caller, name: str) -> SyncStatus:
        await self.authorizer.require_role(caller, "admin")
        repo = (await self.policy.current()).repos.get(name)
        if repo is None:
            raise NotFoundError("repo_not_found", "There is no such repo. Check its name.")
        await self.audit.record(AdminActed(user=caller.name, command="repo sync", repo=name))
        return await self.sources.sync(name, repo)

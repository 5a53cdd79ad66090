"""Withdraws snapshots with content that their source has lost, which ends their sessions."""

import asyncio
import time
from weakref import WeakKeyDictionary

from readroom_daemon.access.source import PolicySource
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.reasons import Withdrawal
from readroom_daemon.core.tasks import cancel_all
from readroom_daemon.repos.folder_source import FolderSource
from readroom_daemon.repos.git_source import GitSource
from readroom_daemon.repos.sources import Sources
from readroom_daemon.snapshots.cache import SnapshotCache
from readroom_daemon.snapshots.snapshot import Snapshot
from readroom_policies.schema import Repo

# A source that is slow to check, such as a large folder, is checked less often.
SHORTEST_PAUSE_SECONDS = 5
LONGEST_PAUSE_SECONDS = 30
PAUSE_FOR_EACH_SECOND = 50


class SnapshotPurger:
    """The background job that checks each source's snapshots against what it now holds."""

    def __init__(self, policy: PolicySource, sources: Sources, snapshots: SnapshotCache) -> None:
        self._policy = policy
        self._sources = sources
        self._snapshots = snapshots
        self._checks: dict[str, asyncio.Task[None]] = {}
        self._checked_at: WeakKeyDictionary[Snapshot, bytes] = WeakKeyDictionary()

    async def start_due(self) -> None:
        """Starts the checks without waiting for them, so a slow source delays no other."""
        repos = {repo.source: repo for repo in (await self._policy.current()).repos.values()}
        self._checks = {source: task for source, task in self._checks.items() if not task.done()}
        for source, snapshots in self._snapshots.by_source().items():
            if source not in repos:
                self._withdraw(snapshots, "repo_removed")
            elif source not in self._checks:
                self._checks[source] = asyncio.create_task(self._check(repos[source], snapshots))

    async def close(self) -> None:
        await cancel_all(self._checks.values())

    async def _check(self, repo: Repo, snapshots: list[Snapshot]) -> None:
        started = time.monotonic()
        try:
            source = await self._sources.open(repo, fetch=False)
            fingerprint = await source.fingerprint()
            unchecked = [each for each in snapshots if self._checked_at.get(each) != fingerprint]
            if isinstance(source, GitSource):
                await self._check_commits(source, unchecked)
            else:
                await self._check_folder(source, unchecked)
            self._checked_at.update(dict.fromkeys(unchecked, fingerprint))
        except ReadroomError as error:  # Other faults say nothing of what the source holds.
            if error.code == "source_missing":
                self._withdraw(snapshots, "source_missing")
        pause = (time.monotonic() - started) * PAUSE_FOR_EACH_SECOND
        await asyncio.sleep(min(max(pause, SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS))

    async def _check_commits(self, source: GitSource, snapshots: list[Snapshot]) -> None:
        held = {commit for each in snapshots for commit in each.commits}
        gone = await source.lost_commits(held)
        self._withdraw([each for each in snapshots if each.commits & gone], "commit_gone")

    async def _check_folder(self, source: FolderSource, snapshots: list[Snapshot]) -> None:
        for rules in {each.summary.rules for each in snapshots}:
            tree = await source.tree(rules)
            for snapshot in [each for each in snapshots if each.summary.rules == rules]:
                loss = await tree.loss_since(snapshot)
                snapshot.outdated = loss is not None
                if loss == "files":
                    self._withdraw([snapshot], "folder_changed")

    def _withdraw(self, snapshots: list[Snapshot], reason: Withdrawal) -> None:
        for snapshot in snapshots:
            self._snapshots.withdraw(snapshot, reason)

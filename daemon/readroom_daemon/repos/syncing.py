"""Keeps mirrors fresh, and builds the snapshots that come next."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime

import structlog

from readroom_daemon.access.file_source import FilePolicySource
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.sandbox_errors import explaining_sandbox_faults
from readroom_daemon.core.settings import MirrorSettings
from readroom_daemon.core.tasks import cancel_all
from readroom_daemon.repos.sources import Sources
from readroom_daemon.snapshots.build_queue import BuildWaiter
from readroom_daemon.snapshots.cache import SnapshotCache
from readroom_policies.schema import Repo

log = structlog.get_logger()

AHEAD = BuildWaiter(user=None, tell=lambda _: None)


class MirrorSync:
    def __init__(
        self,
        policy: FilePolicySource,
        sources: Sources,
        snapshots: SnapshotCache,
        settings: MirrorSettings,
    ) -> None:
        self._policy = policy
        self._sources = sources
        self._snapshots = snapshots
        self._settings = settings
        self._running: dict[str, asyncio.Task[None]] = {}
        self._tried: dict[str, datetime] = {}
        self._built: dict[str, datetime | None] = {}

    async def start_due(self) -> None:
        """Waits for no sync, so a slow server delays only its own repo."""
        repos = (await self._policy.current()).repos
        await self._sources.mirrors.prune(repos.values())
        async for name, repo in _paced(repos):
            if repo.source not in self._running and self._is_due(repo):
                self._running[repo.source] = asyncio.create_task(self._sync(name, repo))

    async def build_ahead(self) -> None:
        """One build at a time, which leaves the other builders to those who are waiting."""
        async for name, repo in _paced((await self._policy.current()).repos):
            status = self._sources.status(repo)
            if status and self._built.get(name) != status.updated:
                self._built[name] = status.updated
                with suppress(ReadroomError), explaining_sandbox_faults():
                    for version in await self._sources.wanted(repo):
                        await self._snapshots.obtain(repo.source, version, AHEAD)

    async def close(self) -> None:
        await cancel_all(self._running.values())
        await self._sources.mirrors.close()

    def _is_due(self, repo: Repo) -> bool:
        status = self._sources.status(repo)
        if status is None or status.syncing:
            return False
        # On a full disk the status on file cannot tell of the last try.
        tried = max(filter(None, (status.tried, self._tried.get(repo.source))), default=None)
        return (
            not tried or (datetime.now(UTC) - tried).total_seconds() >= self._settings.sync_seconds
        )

    async def _sync(self, name: str, repo: Repo) -> None:
        try:
            async with self._sources.mirrors.places:
                # Removed while it waited, the repo would get its mirror back.
                if (await self._policy.current()).repos.get(name) != repo:
                    return
                if cause := (await self._sources.mirrors.sync(repo)).cause:
                    log.warning("repo.sync_failed", repo=name, cause=cause)
        finally:
            self._tried[repo.source] = datetime.now(UTC)
            del self._running[repo.source]


async def _paced(repos: Mapping[str, Repo]) -> AsyncIterator[tuple[str, Repo]]:
    """Each repo's status is a file to read, so requests get their turn in between."""
    for entry in repos.items():
        await asyncio.sleep(0)
        yield entry

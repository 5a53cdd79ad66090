"""Keeps mirrors fresh while the daemon runs."""

import asyncio
from datetime import UTC, datetime

import structlog

from readroom_daemon.access.source import PolicySource
from readroom_daemon.core.settings import MirrorSettings
from readroom_daemon.core.tasks import cancel_all, paced
from readroom_daemon.repos.sources import Sources
from readroom_policies.schema import Repo

log = structlog.get_logger()


class MirrorScheduler:
    """The background job that syncs each mirror when it is due, and prunes unused ones."""

    def __init__(
        self,
        policy: PolicySource,
        sources: Sources,
        settings: MirrorSettings,
    ) -> None:
        self._policy = policy
        self._sources = sources
        self._settings = settings
        self._running: dict[str, asyncio.Task[None]] = {}
        self._tried: dict[str, datetime] = {}

    async def start_due(self) -> None:
        """Starts the syncs without waiting for them, so a slow server delays only its own repo."""
        repos = (await self._policy.current()).repos
        await self._sources.mirrors.prune(repos.values())
        async for name, repo in paced(repos.items()):
            if repo.source not in self._running and self._is_due(repo):
                self._running[repo.source] = asyncio.create_task(self._sync(name, repo))

    async def close(self) -> None:
        await cancel_all(self._running.values())
        await self._sources.mirrors.close()

    def _is_due(self, repo: Repo) -> bool:
        status = self._sources.status(repo)
        if status is None or status.syncing:
            return False
        # On a full disk the stored status misses the last try, so that is kept in memory too.
        tried = max(filter(None, (status.tried, self._tried.get(repo.source))), default=None)
        return (
            not tried or (datetime.now(UTC) - tried).total_seconds() >= self._settings.sync_seconds
        )

    async def _sync(self, name: str, repo: Repo) -> None:
        try:
            async with self._sources.mirrors.sync_slots:
                # If the repo was removed during the wait, a sync would recreate its mirror.
                if (await self._policy.current()).repos.get(name) != repo:
                    return
                if cause := (await self._sources.mirrors.sync(repo)).cause:
                    log.warning("repo.sync_failed", repo=name, cause=cause)
        finally:
            self._tried[repo.source] = datetime.now(UTC)
            del self._running[repo.source]

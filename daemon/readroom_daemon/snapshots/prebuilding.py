"""Builds the next snapshots of a mirror before anyone asks for them."""

from contextlib import suppress
from datetime import datetime

from readroom_daemon.access.source import PolicySource
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.sandbox_errors import explaining_sandbox_faults
from readroom_daemon.core.tasks import paced
from readroom_daemon.repos.sources import Sources
from readroom_daemon.snapshots.build_queue import BuildWaiter
from readroom_daemon.snapshots.cache import SnapshotCache

DAEMON_WAITER = BuildWaiter(user=None, on_progress=lambda _: None)


class Prebuilder:
    """After a sync brings new commits, builds the branches that were lately opened."""

    def __init__(self, policy: PolicySource, sources: Sources, snapshots: SnapshotCache) -> None:
        self._policy = policy
        self._sources = sources
        self._snapshots = snapshots
        self._built: dict[str, datetime | None] = {}

    async def build_ahead(self) -> None:
        """Builds one at a time, to leave the other builders to users who are waiting."""
        async for name, repo in paced((await self._policy.current()).repos.items()):
            status = self._sources.status(repo)
            if status and self._built.get(name) != status.updated:
                self._built[name] = status.updated
                with suppress(ReadroomError), explaining_sandbox_faults():
                    for version in await self._sources.recently_opened(repo):
                        await self._snapshots.obtain(repo.source, version, DAEMON_WAITER)

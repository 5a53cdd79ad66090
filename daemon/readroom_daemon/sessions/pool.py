"""Hands each session a sandbox that nobody has used, within the cap on sandboxes."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

from readroom_daemon.access.quota import Quota
from readroom_daemon.core.settings import Settings
from readroom_daemon.snapshots.cache import SnapshotCache
from readroom_daemon.snapshots.snapshot import Snapshot, mounts_of
from readroom_sandbox.host.runtime import Runtime, SandboxError, Spec
from readroom_sandbox.host.sandbox import Sandbox


@dataclass(frozen=True)
class Spare:
    starting: asyncio.Task[Sandbox | None]
    hold: ExitStack
    since: float


class SandboxPool:
    def __init__(self, runtime: Runtime, snapshots: SnapshotCache, settings: Settings) -> None:
        self._runtime = runtime
        self._snapshots = snapshots
        self._settings = settings
        self._spares: dict[Snapshot, Spare] = {}
        self._leaving: set[asyncio.Task[None]] = set()
        self._places = Quota(
            "too_many_sandboxes",
            "All {limit} sandboxes are in use. Try again soon, or ask the operator to raise "
            "limits.sandboxes.",
        )

    @property
    def spares(self) -> int:
        return len(self._spares)

    @property
    def claimed(self) -> int:
        """By sessions, counting those that are still opening or ending."""
        return self._places.held.total()

    def place(self) -> AbstractContextManager[None]:
        """A session's claim on the cap. Spares only ever use places that nobody has claimed."""
        return self._places.claim(self._settings.limits.sandboxes)

    @asynccontextmanager
    async def sandbox(self, snapshot: Snapshot) -> AsyncIterator[Sandbox]:
        with self._snapshots.holding(snapshot):
            sandbox = await self._take_spare(snapshot) or await self._start_cold(snapshot)
            try:
                self._add_spare(snapshot)
                yield sandbox
            finally:
                await sandbox.remove()

    async def drop_stale_spares(self) -> None:
        cutoff = time.monotonic() - self._settings.limits.idle_seconds
        for snapshot, spare in list(self._spares.items()):
            if spare.since < cutoff or snapshot.withdrawn or snapshot.outdated:
                self._drop(self._spares.pop(snapshot))

    async def close(self) -> None:
        self._shed(0)
        await asyncio.gather(*self._leaving)

    async def _take_spare(self, snapshot: Snapshot) -> Sandbox | None:
        if (spare := self._spares.pop(snapshot, None)) is None:
            return None
        sandbox = None
        try:
            started = await asyncio.shield(spare.starting)
            sandbox = started if started and started.alive else None
        finally:
            if sandbox:
                spare.hold.close()
            else:
                self._drop(spare)
        return sandbox

    async def _start_cold(self, snapshot: Snapshot) -> Sandbox:
        self._shed(self._free_places())
        if self._leaving and len(self._leaving) + len(self._spares) > self._free_places():
            await asyncio.wait(self._leaving)
        return await self._start(snapshot)

    async def _start(self, snapshot: Snapshot) -> Sandbox:
        limits = self._settings.sandbox
        spec = Spec("worker", mounts_of(snapshot.folder), limits.memory_mb, limits.cpus)
        return await Sandbox.start(self._runtime, spec)

    def _add_spare(self, snapshot: Snapshot) -> None:
        async def start(predecessors: set[asyncio.Task[None]]) -> Sandbox | None:
            await asyncio.gather(*predecessors)
            with suppress(SandboxError):  # The next session starts its own, and reports the cause.
                return await self._start(snapshot)
            return None

        room = min(self._settings.sandbox.spares, self._free_places())
        if room and snapshot not in self._spares:
            self._shed(room - 1)
            hold = ExitStack()
            hold.enter_context(self._snapshots.holding(snapshot))
            starting = asyncio.create_task(start(set(self._leaving)))
            self._spares[snapshot] = Spare(starting, hold, time.monotonic())

    def _free_places(self) -> int:
        return self._settings.limits.sandboxes - self.claimed

    def _shed(self, keep: int) -> None:
        while len(self._spares) > keep:
            self._drop(self._spares.pop(next(iter(self._spares))))

    def _drop(self, spare: Spare) -> None:
        async def remove() -> None:
            with spare.hold:
                if sandbox := await spare.starting:
                    await sandbox.remove()

        task = asyncio.create_task(remove())
        self._leaving.add(task)
        task.add_done_callback(self._leaving.discard)

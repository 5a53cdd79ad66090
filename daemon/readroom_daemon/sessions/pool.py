"""Starts and removes every sandbox that a session uses, and keeps some started ahead of need.

A session has one worker, with its snapshot mounted. For the `history` tool it also gets a history
sandbox, with nothing mounted. No sandbox ever serves a second session.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from readroom_daemon.access.quota import Quota
from readroom_daemon.core.settings import Settings
from readroom_daemon.sessions.session import Session
from readroom_daemon.snapshots.cache import SnapshotCache
from readroom_daemon.snapshots.mounts import mounts_of
from readroom_daemon.snapshots.snapshot import Snapshot
from readroom_sandbox.host.runtime import Runtime, SandboxError, Spec
from readroom_sandbox.host.sandbox import Sandbox
from readroom_sandbox.protocol.wire import RefusedError

MOST_HISTORY_SANDBOXES = 8
HISTORY_IDLE_SECONDS = 120

_Key = Snapshot | None
"""What a sandbox has mounted: a snapshot for a worker, and nothing for a history sandbox."""


class _Spare(NamedTuple):
    starting: asyncio.Task[Sandbox | None]
    hold: ExitStack
    since: float


class _Idle(NamedTuple):
    sandbox: Sandbox
    since: float


class SandboxPool:
    """Workers count towards `limits.sandboxes`. History sandboxes have a cap of their own."""

    def __init__(self, runtime: Runtime, snapshots: SnapshotCache, settings: Settings) -> None:
        self._runtime = runtime
        self._snapshots = snapshots
        self._settings = settings
        self._spares: dict[_Key, _Spare] = {}
        self._leaving: set[asyncio.Task[None]] = set()
        self._places = Quota(
            "too_many_sandboxes",
            "All {limit} sandboxes are in use. Try again soon, or ask the operator to raise "
            "limits.sandboxes.",
        )
        self._history_places = asyncio.Semaphore(MOST_HISTORY_SANDBOXES)
        self._history_busy = 0
        self._history_idle: dict[Session, _Idle] = {}
        self._history_locks: WeakKeyDictionary[Session, asyncio.Lock] = WeakKeyDictionary()

    @property
    def spares(self) -> list[Snapshot]:
        """The snapshots that have a spare worker, the oldest first."""
        return [snapshot for snapshot in self._spares if snapshot]

    @property
    def claimed(self) -> int:
        """The places that sessions hold, counting those that are still opening or ending."""
        return self._places.held.total()

    def place(self) -> AbstractContextManager[None]:
        """A session's claim on the cap. Spares only ever use places that nobody has claimed."""
        return self._places.claim(self._settings.limits.sandboxes)

    @asynccontextmanager
    async def worker(self, snapshot: Snapshot) -> AsyncIterator[Sandbox]:
        with self._snapshots.holding(snapshot):
            sandbox = await self._take_spare(snapshot) or await self._start_cold(snapshot)
            try:
                room = min(self._settings.sandbox.spares, self._free_places())
                if room and snapshot not in self._spares:
                    self._shed(room - 1)
                    self._add_spare(snapshot)
                yield sandbox
            finally:
                await sandbox.remove()

    @asynccontextmanager
    async def history_sandbox(self, session: Session) -> AsyncIterator[Sandbox]:
        """It is kept for the session's next call, unless it idles or another needs its place."""
        if session not in self._history_locks:
            self._history_locks[session] = asyncio.Lock()
            session.resources.push_async_callback(self._remove_idle, session)
        async with self._history_locks[session], self._history_places:
            self._history_busy += 1
            try:
                sandbox = await self._take_history_sandbox(session)
                is_reusable = False  # After a cancelled call it may still be at work.
                try:
                    yield sandbox
                    is_reusable = True
                except RefusedError:
                    is_reusable = True
                    raise
                finally:
                    if is_reusable and session.is_open:
                        self._history_idle[session] = _Idle(sandbox, time.monotonic())
                    else:
                        await sandbox.remove()
            finally:
                self._history_busy -= 1

    async def tend(self, sessions: Iterable[Session]) -> None:
        """Removes what is stale or idle. Keeps a history spare once any session may want one."""
        now = time.monotonic()
        for snapshot in self.spares:
            is_old = now - self._spares[snapshot].since > self._settings.limits.idle_seconds
            if is_old or snapshot.withdrawn or snapshot.outdated:
                self._drop(self._spares.pop(snapshot))
        is_wanted = any(session.scope.access.has_history() for session in sessions)
        if is_wanted and self._settings.sandbox.spares and None not in self._spares:
            self._add_spare(None)
        cutoff = now - HISTORY_IDLE_SECONDS
        for session in [each for each, idle in self._history_idle.items() if idle.since < cutoff]:
            await self._remove_idle(session)

    async def close(self) -> None:
        """Sessions have ended by now, and taken their own sandboxes along."""
        while self._spares:
            self._drop(self._spares.popitem()[1])
        await asyncio.gather(*self._leaving)

    async def _start(self, snapshot: _Key) -> Sandbox:
        limits = self._settings.sandbox
        spec = Spec(
            role="worker" if snapshot else "history",
            mounts=mounts_of(snapshot.folder) if snapshot else (),
            memory_mb=limits.memory_mb,
            cpus=limits.cpus,
        )
        return await Sandbox.start(self._runtime, spec)

    async def _start_cold(self, snapshot: Snapshot) -> Sandbox:
        self._shed(self._free_places())
        if self._leaving and len(self._leaving) + len(self.spares) > self._free_places():
            await asyncio.wait(self._leaving)
        return await self._start(snapshot)

    async def _take_history_sandbox(self, session: Session) -> Sandbox:
        if session in self._history_idle and self._history_idle[session].sandbox.alive:
            return self._history_idle.pop(session).sandbox
        await self._remove_idle(session)
        while self._history_busy + len(self._history_idle) > MOST_HISTORY_SANDBOXES:
            await self._remove_idle(next(iter(self._history_idle)))
        return await self._take_spare(None) or await self._start(None)

    async def _remove_idle(self, session: Session) -> None:
        if idle := self._history_idle.pop(session, None):
            await idle.sandbox.remove()

    def _add_spare(self, snapshot: _Key) -> None:
        async def start(predecessors: set[asyncio.Task[None]]) -> Sandbox | None:
            await asyncio.gather(*predecessors)
            with suppress(SandboxError):  # The next session starts its own, and reports the cause.
                return await self._start(snapshot)
            return None

        hold = ExitStack()
        if snapshot:
            hold.enter_context(self._snapshots.holding(snapshot))
        starting = asyncio.create_task(start(set(self._leaving)))
        self._spares[snapshot] = _Spare(starting, hold, time.monotonic())

    async def _take_spare(self, snapshot: _Key) -> Sandbox | None:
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

    def _free_places(self) -> int:
        return self._settings.limits.sandboxes - self.claimed

    def _shed(self, keep: int) -> None:
        """Drops the oldest spare workers until only so many are left."""
        while len(spares := self.spares) > keep:
            self._drop(self._spares.pop(spares[0]))

    def _drop(self, spare: _Spare) -> None:
        async def remove() -> None:
            with spare.hold:
                if sandbox := await spare.starting:
                    await sandbox.remove()

        task = asyncio.create_task(remove())
        self._leaving.add(task)
        task.add_done_callback(self._leaving.discard)

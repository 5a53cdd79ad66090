"""Lends each session a historian of its own, and keeps their number small.

A historian has held unmasked text, so it serves one session only. It is kept for that session's
next call, until the session ends, it sits idle, or another session needs its place.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from readroom_daemon.core.settings import SandboxSettings
from readroom_daemon.sessions.session import Session
from readroom_daemon.sessions.sessions import Sessions
from readroom_sandbox.host.runtime import Runtime, SandboxError, Spec
from readroom_sandbox.host.sandbox import Sandbox
from readroom_sandbox.protocol.wire import RefusedError

MOST_HISTORIANS = 8
IDLE_SECONDS = 120


@dataclass(frozen=True)
class _Idle:
    sandbox: Sandbox
    since: float = field(default_factory=time.monotonic)


class Historians:
    def __init__(self, runtime: Runtime, sessions: Sessions, settings: SandboxSettings) -> None:
        self._sessions = sessions
        self._runtime = runtime
        self._spec = Spec("history", (), settings.memory_mb, settings.cpus)
        self._keeps_spare = settings.spares > 0
        self._places = asyncio.Semaphore(MOST_HISTORIANS)
        self._busy = 0
        self._idle: dict[Session, _Idle] = {}
        self._turns: WeakKeyDictionary[Session, asyncio.Lock] = WeakKeyDictionary()
        self._spare: asyncio.Task[Sandbox] | None = None

    @asynccontextmanager
    async def lent(self, session: Session) -> AsyncIterator[Sandbox]:
        async with self._turn(session), self._places:
            self._busy += 1
            try:
                sandbox = await self._take(session)
                try:
                    yield sandbox
                except RefusedError:
                    await self._keep(session, sandbox)
                    raise
                except BaseException:  # It may still be working on the abandoned call.
                    await sandbox.remove()
                    raise
                await self._keep(session, sandbox)
            finally:
                self._busy -= 1

    async def tend(self) -> None:
        """Has a spare ready once any session may ask for one, and removes the idle."""
        if any(session.scope.access.history is not None for session in self._sessions):
            self._start_spare()
        cutoff = time.monotonic() - IDLE_SECONDS
        for session in [each for each, idle in self._idle.items() if idle.since < cutoff]:
            await self._drop(session)

    async def close(self) -> None:
        """Sessions have ended by now, and taken theirs along."""
        if self._spare:
            with suppress(SandboxError):
                await (await self._spare).remove()

    def _turn(self, session: Session) -> asyncio.Lock:
        if session not in self._turns:
            session.resources.push_async_callback(self._drop, session)
        return self._turns.setdefault(session, asyncio.Lock())

    async def _take(self, session: Session) -> Sandbox:
        if session in self._idle and self._idle[session].sandbox.alive:
            return self._idle.pop(session).sandbox
        await self._drop(session)
        while self._busy + len(self._idle) > MOST_HISTORIANS:
            await self._drop(next(iter(self._idle)))
        return await self._take_spare() or await Sandbox.start(self._runtime, self._spec)

    async def _take_spare(self) -> Sandbox | None:
        if (spare := self._spare) is None:
            return None
        await asyncio.wait([spare])  # It stays the spare until then, in case we are cancelled.
        if spare is not self._spare:
            return None
        self._spare = None
        with suppress(SandboxError):
            if (sandbox := spare.result()).alive:
                return sandbox
            await sandbox.remove()
        return None

    async def _keep(self, session: Session, sandbox: Sandbox) -> None:
        if session.end_reason:
            await sandbox.remove()
            return
        self._idle[session] = _Idle(sandbox)

    def _start_spare(self) -> None:
        if self._keeps_spare and self._spare is None:
            self._spare = asyncio.create_task(Sandbox.start(self._runtime, self._spec))

    async def _drop(self, session: Session) -> None:
        if idle := self._idle.pop(session, None):
            await idle.sandbox.remove()

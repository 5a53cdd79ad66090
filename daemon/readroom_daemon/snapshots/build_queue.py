"""Shares the builders among users, so that one user's many builds do not hold up another's."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from readroom_daemon.snapshots.snapshot import BuildProgress, Snapshot

ProgressListener = Callable[[BuildProgress], None]


class BuildWaiter(NamedTuple):
    """Someone who is waiting for a build, and the callback that shows them its progress."""

    user: str | None
    """None for the daemon, when it builds ahead."""
    on_progress: ProgressListener


@dataclass(eq=False)
class PendingBuild:
    """A build that is queued or running, and those who wait for it."""

    source: str
    progress: BuildProgress = field(default_factory=lambda: BuildProgress(0, 0))
    waiters: list[BuildWaiter] = field(default_factory=list)
    admitted: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[Snapshot] = field(init=False)
    cancel_timer: asyncio.TimerHandle | None = None
    hold: ExitStack = field(default_factory=ExitStack)
    """Keeps the new snapshot from `trim` until each waiter has woken and taken it."""

    def report(self, progress: BuildProgress) -> None:
        self.progress = progress
        for waiter in self.waiters:
            waiter.on_progress(progress)


class BuildQueue:
    """Gives a free builder to the user with the fewest builds running.

    A tie goes to the user whose last build started longest ago.
    """

    def __init__(self, builders: int) -> None:
        self._builders = builders
        self._for_each_user = max(builders - 1, 1)  # A build can take minutes: one is kept free.
        self._queued: list[PendingBuild] = []
        self._running: dict[PendingBuild, str | None] = {}
        self._last_started: dict[str | None, float] = {}

    @asynccontextmanager
    async def slot(self, build: PendingBuild) -> AsyncIterator[None]:
        self._queued.append(build)
        try:
            self.advance()
            await build.admitted.wait()
            yield
        finally:
            if build.admitted.is_set():
                del self._running[build]
            else:
                self._queued.remove(build)
            self.advance()

    def advance(self) -> None:
        """Starts builds while builders are free. A shared build runs for whoever is due first."""
        while len(self._running) < self._builders and (chosen := self._next()):
            user, build = chosen
            self._queued.remove(build)
            self._running[build], self._last_started[user] = user, time.monotonic()
            build.admitted.set()

    def _next(self) -> tuple[str | None, PendingBuild] | None:
        running = Counter(self._running.values())
        claims = [
            (user, build)
            for build in self._queued
            for user, _ in build.waiters
            if running[user] < self._for_each_user
        ]
        return min(
            claims,
            key=lambda claim: (running[claim[0]], self._last_started.get(claim[0], 0)),
            default=None,
        )

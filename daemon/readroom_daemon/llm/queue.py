"""Shares the model's slots among users, by the time that each has held one.

This is start-time fair queueing. The waiting user who has used the least goes next, and someone
who was away starts level with the question last admitted, so that absence earns no credit.
"""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from msgspec import Struct

from readroom_daemon.core.errors import BusyError

GUESSED_SECONDS = 10
SMOOTHING = 0.2


class Queued(Struct, frozen=True):
    """An event: the question is waiting for the model, at this place in line."""

    position: int
    estimate_seconds: float | None


class QueueEntry(Struct, frozen=True):
    """A question that is running or waiting."""

    user: str
    seconds: float
    """Spent running, or spent waiting."""


class QueueStatus(Struct, frozen=True):
    """The queue at one moment, for the status page and the metrics."""

    slots: int
    running: list[QueueEntry]
    waiting: list[QueueEntry]
    """In the order that they are expected to run."""


@dataclass(eq=False)
class _Ticket:
    user: str
    notify: Callable[[Queued], None]
    since: float
    admitted: asyncio.Event = field(default_factory=asyncio.Event)
    position: int = 0


class FairQueue:
    """Lets only so many questions use the model at once, and decides whose turn is next."""

    def __init__(
        self, slots: int, capacity: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._slots = slots
        self._capacity = capacity
        self._clock = clock
        self._running: list[_Ticket] = []
        self._waiting: list[_Ticket] = []
        self._used: dict[str, float] = {}
        self._level = 0.0
        self._typical: float | None = None

    def status(self) -> QueueStatus:
        now = self._clock()
        running, waiting = (
            [QueueEntry(ticket.user, now - ticket.since) for ticket in tickets]
            for tickets in (self._running, self._in_order())
        )
        return QueueStatus(self._slots, running, waiting)

    def check_room(self) -> None:
        if len(self._waiting) >= self._capacity:
            seconds = math.ceil((self._typical or GUESSED_SECONDS) / self._slots)
            raise BusyError(
                "queue_full",
                f"The queue for the model is full. Ask again in {seconds} seconds.",
                retry_after=seconds,
            )

    @asynccontextmanager
    async def slot(self, user: str, notify: Callable[[Queued], None]) -> AsyncIterator[None]:
        self.check_room()
        ticket = _Ticket(user, notify, self._clock())
        self._used[user] = max(self._used.get(user, 0), self._level)
        self._waiting.append(ticket)
        try:
            self._advance()
            await ticket.admitted.wait()
            yield
        finally:
            self._leave(ticket)
            self._advance()

    def _leave(self, ticket: _Ticket) -> None:
        if ticket.admitted.is_set():
            self._running.remove(ticket)
            seconds = self._clock() - ticket.since
            self._used[ticket.user] += seconds
            typical = self._typical or seconds
            self._typical = typical + SMOOTHING * (seconds - typical)
        else:
            self._waiting.remove(ticket)
        if not self._running and not self._waiting:
            self._used.clear()
            self._level = 0

    def _advance(self) -> None:
        while self._waiting and len(self._running) < self._slots:
            ticket = self._in_order()[0]
            self._waiting.remove(ticket)
            self._level = max(self._level, self._used[ticket.user])
            ticket.since = self._clock()
            self._running.append(ticket)
            ticket.admitted.set()
        for position, ticket in enumerate(self._in_order(), start=1):
            if ticket.position != position:
                ticket.position = position
                ticket.notify(Queued(position, self._estimate(position)))

    def _in_order(self) -> list[_Ticket]:
        """Orders by what each user will have used by then, if questions take a typical time."""
        typical, now = self._typical or GUESSED_SECONDS, self._clock()
        ahead: defaultdict[str, float] = defaultdict(float)
        for ticket in self._running:
            ahead[ticket.user] += max(now - ticket.since, typical)
        starts = {}
        for ticket in self._waiting:
            starts[ticket] = self._used[ticket.user] + ahead[ticket.user]
            ahead[ticket.user] += typical
        return sorted(starts, key=starts.__getitem__)

    def _estimate(self, position: int) -> float | None:
        if self._typical is None:
            return None
        rounds, slot = divmod(position - 1, self._slots)
        elapsed = self._clock() - self._running[slot].since
        return round(max(self._typical - elapsed, 0) + rounds * self._typical, 1)

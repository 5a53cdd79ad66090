"""How the daemon uses the database without ever running SQL on the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from readroom_daemon.core.tasks import Pacer
from readroom_daemon.core.threads import Threads
from readroom_daemon.store.store import Store

T = TypeVar("T")


class AsyncStore:
    """Runs a function of the store in a thread. Reads never wait behind a write's sync to disk."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._reader = Threads("store-read", 1)
        self._writer = Threads("store-write", 1)
        self._pacer = Pacer()

    async def read(self, query: Callable[[Store], T]) -> T:
        found = await self._reader.run(query, self._store)
        await self._pacer.wait()  # Under load, many reads finish in one turn of the event loop.
        return found

    async def write(self, change: Callable[[Store], T]) -> T:
        """Writes run in the order in which they were asked for."""
        return await self._writer.run(change, self._store)

    async def close(self) -> None:
        await asyncio.gather(self._reader.close(), self._writer.close())

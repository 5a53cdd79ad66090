"""Reads of the audit log, which can take seconds and which any user can ask for."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from readroom_daemon.core.home import Home

T = TypeVar("T")

# Two, so that a search need not wait for a verification.
THREADS = 2


class AuditReader:
    """It has threads of its own, or a few readers would hold up sign-ins and builds."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._threads = ThreadPoolExecutor(THREADS, thread_name_prefix="log-reading")

    async def run(self, read: Callable[[Home], T]) -> T:
        return await asyncio.wrap_future(self._threads.submit(read, self._home))

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)

"""Runs blocking work in threads, so that it does not hold up the event loop."""

import asyncio
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar, TypeVarTuple

A = TypeVarTuple("A")
T = TypeVar("T")


class Threads:
    """Threads for one kind of work. The loop's own can be filled for minutes by a few builds."""

    def __init__(self, name: str, count: int) -> None:
        self._pool = ThreadPoolExecutor(count, thread_name_prefix=name)

    async def run(self, work: Callable[[*A], T], *arguments: *A) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._pool, work, *arguments)

    async def close(self) -> None:
        await asyncio.to_thread(self._pool.shutdown)


# For parsing long or awkward text. More than two threads would only slow the loop down.
off_loop = Threads("text", 2).run


async def discard(folder: Path) -> None:
    await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

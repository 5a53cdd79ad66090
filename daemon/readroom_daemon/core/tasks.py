"""Cancels tasks, and keeps a long loop from holding up the others."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from typing import Any, TypeVar

T = TypeVar("T")


async def cancel_all(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Returns once each has ended, however it did."""
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """Gives requests a turn of the event loop before each item."""
    for item in items:
        await asyncio.sleep(0)
        yield item


class Pacer:
    """Lets tasks go on one in each turn of the event loop, so that a crowd cannot make one long."""

    def __init__(self) -> None:
        self._door = asyncio.Lock()

    async def wait(self) -> None:
        async with self._door:
            await asyncio.sleep(0)

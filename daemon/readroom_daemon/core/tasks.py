"""Starts and ends background work."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import structlog

from readroom_daemon.core.logs import whereabouts

log = structlog.get_logger()

T = TypeVar("T")


async def cancel_all(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Returns once each has ended, however it did."""
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


@asynccontextmanager
async def repeating(chore: Callable[[], Awaitable[object]], seconds: float) -> AsyncIterator[None]:
    async def repeat() -> None:
        while True:
            await asyncio.sleep(seconds)
            try:
                await chore()
            except Exception as error:  # The next round may find the cause gone.
                log.error("chore.failed", chore=chore.__name__, **whereabouts(error))

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        await cancel_all([task])


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """Gives requests a turn of the event loop before each item."""
    for item in items:
        await asyncio.sleep(0)
        yield item

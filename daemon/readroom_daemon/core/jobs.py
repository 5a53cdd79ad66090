"""Repeats a background job for as long as the daemon runs."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import structlog

from readroom_daemon.core.logs import whereabouts
from readroom_daemon.core.tasks import cancel_all

log = structlog.get_logger()


@asynccontextmanager
async def repeating(job: Callable[[], Awaitable[object]], seconds: float) -> AsyncIterator[None]:
    async def repeat() -> None:
        while True:
            await asyncio.sleep(seconds)
            try:
                await job()
            except Exception as error:  # The next round may find the cause gone.
                log.error("chore.failed", chore=job.__name__, **whereabouts(error))

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        await cancel_all([task])

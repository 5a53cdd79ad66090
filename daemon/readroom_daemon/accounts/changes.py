"""Administrative changes that a signed-in user makes, in a thread since they wait on the disk."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

import structlog

from readroom_daemon.accounts.editor import UNRECORDED, Actor, Administration
from readroom_daemon.admin.installation import Installation
from readroom_daemon.store.tokens import Caller

log = structlog.get_logger()

T = TypeVar("T")


async def change_as(
    caller: Caller, installation: Installation, change: Callable[[Administration], T]
) -> T:
    def warn(message: str) -> None:
        if UNRECORDED in message:
            log.error("audit.unwritten", lost="admin.acted")
        else:
            log.warning("admin.warned", warning=message)

    return await asyncio.to_thread(change, installation.administration(Actor(caller.name), warn))

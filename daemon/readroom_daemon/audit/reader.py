"""Searches of the audit log for the daemon. They can take seconds, and any user can ask for one."""

from collections.abc import Callable
from typing import TypeVar

from readroom_daemon.core.home import Home
from readroom_daemon.core.threads import Threads

T = TypeVar("T")


class AuditReader:
    """Reads the log in threads of its own, or a few readers would hold up sign-ins and builds."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._threads = Threads("audit-read", 2)  # A search need not wait for a verification.

    async def run(self, read: Callable[[Home], T]) -> T:
        return await self._threads.run(read, self._home)

    async def close(self) -> None:
        await self._threads.close()

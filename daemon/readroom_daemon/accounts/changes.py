"""Runs a signed-in user's changes to accounts in a thread, since they wait on the disk."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

import structlog

from readroom_daemon.accounts.editor import AccountEditor
from readroom_daemon.audit.actions import UNRECORDED, ActionRecorder, Actor
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.home import Home
from readroom_daemon.store.store import Store

log = structlog.get_logger()

T = TypeVar("T")


class AccountChanges:
    """Gives each caller an `AccountEditor` that acts, and is recorded, in their name."""

    def __init__(self, home: Home, store: Store, audit: AuditLog) -> None:
        self._home = home
        self._store = store
        self._audit = audit

    async def make(self, caller: Caller, change: Callable[[AccountEditor], T]) -> T:
        recorder = ActionRecorder(self._audit, Actor(caller.name), _warn)
        # Not in the store's own thread: a change can wait many seconds for the policy file.
        return await asyncio.to_thread(change, AccountEditor(self._home, self._store, recorder))


def _warn(message: str) -> None:
    if UNRECORDED in message:
        log.error("audit.unwritten", lost="admin.acted")
    else:
        log.warning("admin.warned", warning=message)

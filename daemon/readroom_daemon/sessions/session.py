"""One user's use of one snapshot, in one sandbox."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import TypedDict

from msgspec import Struct

from readroom_daemon.access.authorizer import Scope
from readroom_daemon.answering.answer import Notice
from readroom_daemon.audit.reasons import EndReason
from readroom_daemon.conversations.conversation import Conversation
from readroom_daemon.core.errors import NotFoundError
from readroom_daemon.snapshots.snapshot import Snapshot
from readroom_sandbox.host.sandbox import Sandbox


class SessionInfo(Struct, frozen=True):
    id: str
    repo: str
    ref: str | None
    commit: str
    model: str
    conversation: str | None
    files: int
    left_out: dict[str, int]
    notices: list[Notice]


class Identity(TypedDict):
    """The fields that every audit event about a session carries."""

    user: str
    session: str
    repo: str
    commit: str


@dataclass(eq=False)
class Session:
    id: str
    user: str
    token_ids: set[str]
    scope: Scope
    snapshot: Snapshot
    model: str
    sandbox: Sandbox
    resources: AsyncExitStack
    conversation: Conversation
    conversation_id: str | None
    """None when its questions are not saved."""
    borrowers: int | None = None
    """How many calls are using it, if it is lent to clients that open no session."""
    asking: asyncio.Lock = field(default_factory=asyncio.Lock)
    end_reason: EndReason | None = None
    ending: asyncio.Task[None] | None = None
    _last_used: float = field(default_factory=time.monotonic)
    _work: set[asyncio.Timeout] = field(default_factory=set)

    @property
    def identity(self) -> Identity:
        return Identity(
            user=self.user, session=self.id, repo=self.scope.repo, commit=self.scope.commit
        )

    def info(self, notices: list[Notice]) -> SessionInfo:
        scope, summary = self.scope, self.snapshot.summary
        return SessionInfo(
            *(self.id, scope.repo, scope.ref, scope.commit, self.model, self.conversation_id),
            files=summary.files,
            left_out=summary.left_out,
            notices=notices,
        )

    @property
    def idle_seconds(self) -> float:
        return 0 if self._work else time.monotonic() - self._last_used

    @property
    def is_busy(self) -> bool:
        return bool(self._work or self.borrowers) or self.asking.locked()

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """Keeps the session from idling, and is interrupted the moment that it ends."""
        self.require_open()
        try:
            async with asyncio.timeout(None) as work:
                self._work.add(work)
                yield
        except TimeoutError:
            self.require_open()
            raise
        finally:
            self._work.discard(work)
            self._last_used = time.monotonic()

    def interrupt(self, reason: EndReason) -> None:
        self.end_reason = reason
        for work in self._work:
            work.reschedule(0)

    def require_open(self) -> None:
        if self.end_reason:
            cause = self.end_reason.replace("_", " ")
            raise NotFoundError("session_ended", f"The session has ended: {cause}.")

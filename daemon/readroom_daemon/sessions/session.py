"""One user's use of one snapshot, in one sandbox. Only `Sessions` changes its state."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from enum import Enum
from typing import TypedDict

from msgspec import Struct

from readroom_daemon.access.scope import Scope
from readroom_daemon.conversations.conversation import Conversation
from readroom_daemon.core.errors import NotFoundError
from readroom_daemon.core.notice import Notice
from readroom_daemon.core.reasons import EndReason
from readroom_daemon.snapshots.snapshot import Snapshot
from readroom_sandbox.host.sandbox import Sandbox


class State(Enum):
    """Where a session is in its life."""

    OPENING = "opening"
    """It has its worker, but is not yet in the audit log, so nobody can use it."""
    OPEN = "open"
    ENDING = "ending"
    """Its work has been interrupted, and its sandboxes are being removed."""
    ENDED = "ended"


TRANSITIONS = {
    State.OPENING: {State.OPEN, State.ENDING},
    State.OPEN: {State.ENDING},
    State.ENDING: {State.ENDED},
    State.ENDED: set(),
}


class SessionInfo(Struct, frozen=True):
    """A session, as its user is told about it."""

    id: str
    repo: str
    ref: str | None
    commit: str
    model: str
    conversation: str | None
    files: int
    left_out: dict[str, int]
    notices: list[Notice]


class AuditFields(TypedDict):
    """The fields that every audit event about a session carries."""

    user: str
    session: str
    repo: str
    commit: str


@dataclass(eq=False, kw_only=True)
class Session:
    """What a session holds, and whether it is in use."""

    id: str
    user: str
    token_ids: set[str]
    """Every token that has used it. It ends when any of them stops working."""
    scope: Scope
    snapshot: Snapshot
    model: str
    worker: Sandbox
    resources: AsyncExitStack
    """Its sandboxes and its claims on limits, which are given back when it ends."""
    conversation: Conversation
    conversation_id: str | None
    """None when its questions are not saved."""
    is_implicit: bool
    """The daemon opened it for a client that opens none."""
    requests: int
    """How many requests are holding an implicit session."""
    asking: asyncio.Lock = field(default_factory=asyncio.Lock)
    state: State = State.OPENING
    end_reason: EndReason | None = None
    _last_used: float = field(default_factory=time.monotonic)
    _work: set[asyncio.Timeout] = field(default_factory=set)

    @property
    def audit_fields(self) -> AuditFields:
        return AuditFields(
            user=self.user, session=self.id, repo=self.scope.repo, commit=self.scope.commit
        )

    @property
    def is_open(self) -> bool:
        return self.state is State.OPEN

    @property
    def is_busy(self) -> bool:
        return bool(self._work or self.requests) or self.asking.locked()

    @property
    def idle_seconds(self) -> float:
        return 0 if self._work else time.monotonic() - self._last_used

    def info(self, notices: list[Notice]) -> SessionInfo:
        return SessionInfo(
            id=self.id,
            repo=self.scope.repo,
            ref=self.scope.ref,
            commit=self.scope.commit,
            model=self.model,
            conversation=self.conversation_id,
            files=self.snapshot.summary.files,
            left_out=self.snapshot.summary.left_out,
            notices=notices,
        )

    def enter(self, state: State) -> None:
        if state not in TRANSITIONS[self.state]:
            raise RuntimeError(f"A session cannot go from {self.state.value} to {state.value}.")
        self.state = state

    def interrupt(self, reason: EndReason) -> None:
        self.enter(State.ENDING)
        self.end_reason = reason
        for work in self._work:
            work.reschedule(0)

    def require_open(self) -> None:
        if self.end_reason:
            cause = self.end_reason.replace("_", " ")
            raise NotFoundError("session_ended", f"The session has ended: {cause}.")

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

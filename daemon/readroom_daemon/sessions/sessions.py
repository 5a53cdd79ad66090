"""The open sessions: who may use one, and when it ends."""

import asyncio
from collections.abc import Iterator

import structlog

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.audit.events import AccessDenied, SessionEnded
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.audit.reasons import EndReason
from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.sessions.session import Session
from readroom_daemon.store.tokens import Caller

log = structlog.get_logger()


class Sessions:
    def __init__(self, gate: Authorizer, audit: AuditLog, idle_seconds: float) -> None:
        self._gate = gate
        self._audit = audit
        self._idle_seconds = idle_seconds
        self._open: dict[str, Session] = {}
        self._ending: set[asyncio.Task[None]] = set()

    def __iter__(self) -> Iterator[Session]:
        return iter(list(self._open.values()))

    def add(self, session: Session) -> None:
        self._open[session.id] = session

    def holding(self, conversation_id: str | None) -> Session | None:
        matches = (each for each in self if each.conversation_id == conversation_id)
        return next(matches, None) if conversation_id else None

    def dispensable(self, user: str | None = None) -> list[Session]:
        """Lent sessions that no call is using, the longest unused first."""
        unused = (each for each in self if each.borrowers == 0 and user in (None, each.user))
        return sorted(unused, key=lambda session: session.idle_seconds, reverse=True)

    async def get(self, caller: Caller, session_id: str) -> Session:
        session = self._open.get(session_id)
        if session is not None and session.user == caller.name:
            await self.review(session)
            if session.end_reason is None:
                session.token_ids.add(caller.token_id)
                return session
        if session is not None and session.user != caller.name:
            denial = AccessDenied(user=caller.name, reason="not_owner", session=session.id)
        else:
            requested = self._audit.digest(session_id)
            denial = AccessDenied(user=caller.name, reason="no_such_session", requested=requested)
        await self._gate.deny("session", denial)

    async def close(self, caller: Caller, session_id: str, wait: bool = True) -> None:
        ending = self.end(await self.get(caller, session_id), "closed")
        if wait:
            await asyncio.shield(ending)

    async def review(self, session: Session) -> None:
        """Ends the session if anything that it rests on has gone."""
        if reason := await self._gate.lapse(session.scope, session.token_ids):
            self.end(session, reason)
        elif session.snapshot.withdrawn:
            self.end(session, session.snapshot.withdrawn)
        elif session.snapshot.outdated and not session.is_busy:
            self.end(session, "folder_changed")
        elif not session.sandbox.alive:
            self.end(session, "sandbox_lost")
        elif session.idle_seconds > self._idle_seconds:
            self.end(session, "idle")

    async def review_all(self) -> None:
        for session in self:
            await self.review(session)

    def end(self, session: Session, reason: EndReason) -> asyncio.Task[None]:
        """Takes effect at once. The returned task is done when the sandbox has gone."""
        if session.ending is None:
            self._open.pop(session.id, None)
            session.interrupt(reason)
            session.ending = asyncio.create_task(self._dismantle(session, reason))
            self._ending.add(session.ending)
            session.ending.add_done_callback(self._ending.discard)
        return session.ending

    async def end_all(self) -> None:
        for session in self:
            self.end(session, "shutdown")
        await asyncio.gather(*self._ending)

    async def _dismantle(self, session: Session, reason: EndReason) -> None:
        try:
            await self._audit.record(SessionEnded(**session.identity, reason=reason))
        except UnavailableError:
            log.error("audit.unwritten", lost="session.ended", session=session.id)
        finally:
            await session.resources.aclose()

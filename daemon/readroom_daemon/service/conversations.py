"""Saved conversations. Each is private to its owner, and readable only while the grant holds."""

import time
from datetime import datetime

import msgspec
from msgspec import Struct

from readroom_daemon.agent.conversation import Conversation, Exchange
from readroom_daemon.audit.events import AccessDenied, ConversationDeleted, ConversationRead
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.auth.tokens import Caller
from readroom_daemon.auth.users import moment
from readroom_daemon.database import Database
from readroom_daemon.errors import ForbiddenError
from readroom_daemon.service.gate import Gate, Scope
from readroom_daemon.service.live_policy import LivePolicy
from readroom_daemon.service.session import Session
from readroom_daemon.service.sessions import Sessions

TITLE_CHARS = 120
PAGE = 100


class Heading(Struct, frozen=True):
    """Once a grant has narrowed, only the id and the time remain, so that it can be deleted."""

    id: str
    updated: datetime
    blocked: bool
    title: str | None = None
    repo: str | None = None
    ref: str | None = None
    commit: str | None = None


class Headings(Struct, frozen=True):
    conversations: list[Heading]
    next_offset: int | None


class Transcript(Struct, frozen=True):
    id: str
    repo: str
    ref: str | None
    commit: str
    exchanges: list[Exchange]


class Conversations:
    def __init__(
        self,
        database: Database,
        gate: Gate,
        policy: LivePolicy,
        sessions: Sessions,
        audit: AuditLog,
        retention_days: float,
    ) -> None:
        self._database = database
        self._gate = gate
        self._policy = policy
        self._sessions = sessions
        self._audit = audit
        self._retention_seconds = retention_days * 86_400

    @property
    def enabled(self) -> bool:
        return self._retention_seconds > 0

    async def save(self, session: Session, conversation: Conversation) -> None:
        session.require_open()
        if session.conversation_id is None:
            return
        body = msgspec.json.encode(conversation)
        if session.conversation.exchanges:  # Never insert again what has just been deleted.
            await self._database.change_later(
                "UPDATE conversations SET updated = ?, body = ? WHERE id = ?",
                *(time.time(), body, session.conversation_id),
            )
            return
        title = " ".join(conversation.exchanges[0].question.split())[:TITLE_CHARS]
        await self._database.change_later(
            "REPLACE INTO conversations (id, user, title, updated, scope, body) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            *(session.conversation_id, session.user, title, time.time()),
            *(msgspec.json.encode(session.scope), body),
        )

    async def headings(self, caller: Caller, offset: int = 0) -> Headings:
        policy = await self._policy.current()
        rows = self._database.read(
            "SELECT id, updated, title, scope FROM conversations WHERE user = ? AND updated > ? "
            "ORDER BY updated DESC LIMIT ? OFFSET ?",
            *(caller.name, self._cutoff(), PAGE + 1, offset),
        )
        headings = []
        for conversation_id, updated, title, stored in rows[:PAGE]:
            scope = msgspec.json.decode(stored, type=Scope)
            blocked = scope.lapse(policy, caller) is not None
            shown = () if blocked else (title, scope.repo, scope.ref, scope.commit)
            headings.append(Heading(conversation_id, moment(updated), blocked, *shown))
        return Headings(headings, offset + PAGE if len(rows) > PAGE else None)

    async def transcript(self, caller: Caller, conversation_id: str) -> Transcript:
        scope, conversation = await self.load(caller, conversation_id)
        await self._audit.record(
            ConversationRead(
                user=caller.name, conversation=conversation_id, repo=scope.repo, commit=scope.commit
            )
        )
        exchanges = conversation.exchanges
        return Transcript(conversation_id, scope.repo, scope.ref, scope.commit, exchanges)

    async def load(self, caller: Caller, conversation_id: str) -> tuple[Scope, Conversation]:
        stored, body = await self._owned(caller, conversation_id)
        scope = msgspec.json.decode(stored, type=Scope)
        if reason := scope.lapse(await self._policy.current(), caller):
            await self._audit.record(AccessDenied(user=caller.name, reason=reason, repo=scope.repo))
            raise ForbiddenError(
                "conversation_blocked",
                "Your access has narrowed since this conversation, so it is closed to you.",
            )
        return scope, msgspec.json.decode(body, type=Conversation)

    async def delete(self, caller: Caller, conversation_id: str) -> None:
        await self._owned(caller, conversation_id)
        await self._audit.record(
            ConversationDeleted(user=caller.name, conversation=conversation_id)
        )
        if session := self._sessions.holding(conversation_id):
            self._sessions.end(session, "conversation_deleted")
        await self._erase("id = ?", conversation_id)

    async def expire(self) -> None:
        await self._erase("updated <= ?", self._cutoff())

    async def _erase(self, condition: str, value: object) -> None:
        statement = f"DELETE FROM conversations WHERE {condition} RETURNING id"
        if await self._database.change_later(statement, value):
            # Until then the text would linger in the write-ahead log.
            await self._database.change_later("PRAGMA wal_checkpoint(TRUNCATE)")

    async def _owned(self, caller: Caller, conversation_id: str) -> tuple[bytes, bytes]:
        rows = self._database.read(
            "SELECT scope, body FROM conversations WHERE id = ? AND user = ? AND updated > ?",
            *(conversation_id, caller.name, self._cutoff()),
        )
        if not rows:
            requested = self._audit.digest(conversation_id)
            denial = AccessDenied(
                user=caller.name, reason="no_such_conversation", requested=requested
            )
            await self._gate.deny("conversation", denial, "It may have been deleted.")
        return rows[0][0], rows[0][1]

    def _cutoff(self) -> float:
        return time.time() - self._retention_seconds

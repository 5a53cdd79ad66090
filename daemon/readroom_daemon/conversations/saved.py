"""Saved conversations. Each is private to its owner, and readable only while the grant holds."""

import time
from collections.abc import Iterator
from datetime import datetime

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from readroom_daemon.access.authorizer import Authorizer, Scope
from readroom_daemon.access.file_source import FilePolicySource
from readroom_daemon.audit.events import AccessDenied, ConversationDeleted, ConversationRead
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.audit.reasons import ScopeLapse
from readroom_daemon.conversations.conversation import Conversation, Exchange
from readroom_daemon.conversations.moved_sources import has_only_moved
from readroom_daemon.core.errors import ForbiddenError
from readroom_daemon.repos.sources import Sources
from readroom_daemon.sessions.session import Session
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.store.database import Database
from readroom_daemon.store.tokens import Caller
from readroom_daemon.store.users import moment

TITLE_CHARS = 120
PAGE = 100
NARROWED = "Your access has narrowed since this conversation, so it is closed to you."
OTHER_SOURCE = (
    "This repo now has another source, which lacks the version that this conversation is about, "
    "so the conversation is closed."
)


class ConversationSummary(Struct, frozen=True):
    """Once a grant has narrowed, only the id and the time remain, so that it can be deleted."""

    id: str
    updated: datetime
    blocked: bool
    title: str | None = None
    repo: str | None = None
    ref: str | None = None
    commit: str | None = None


class ConversationList(Struct, frozen=True):
    conversations: list[ConversationSummary]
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
        gate: Authorizer,
        policy: FilePolicySource,
        sources: Sources,
        sessions: Sessions,
        audit: AuditLog,
        retention_days: float,
    ) -> None:
        self._database = database
        self._gate = gate
        self._policy = policy
        self._sources = sources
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
        scope, body = map(msgspec.json.encode, (session.scope, conversation))
        if session.conversation.exchanges:  # Never insert again what has just been deleted.
            await self._database.change_later(
                "UPDATE conversations SET updated = ?, scope = ?, body = ? WHERE id = ?",
                *(time.time(), scope, body, session.conversation_id),
            )
            return
        title = " ".join(conversation.exchanges[0].question.split())[:TITLE_CHARS]
        await self._database.change_later(
            "REPLACE INTO conversations (id, user, title, updated, scope, body) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            *(session.conversation_id, session.user, title, time.time()),
            *(scope, body),
        )

    async def headings(self, caller: Caller, offset: int = 0) -> ConversationList:
        rows = self._database.read(
            "SELECT id, updated, title, scope FROM conversations WHERE user = ? AND updated > ? "
            "ORDER BY updated DESC LIMIT ? OFFSET ?",
            *(caller.name, self._cutoff(), PAGE + 1, offset),
        )
        headings = []
        for conversation_id, updated, title, stored in rows[:PAGE]:
            scope, reason = await self._checked(caller, conversation_id, stored, fetch=False)
            blocked = reason is not None
            shown = () if blocked else (title, scope.repo, scope.ref, scope.commit)
            headings.append(ConversationSummary(conversation_id, moment(updated), blocked, *shown))
        return ConversationList(headings, offset + PAGE if len(rows) > PAGE else None)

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
        scope, reason = await self._checked(caller, conversation_id, stored, fetch=True)
        if reason:
            await self._audit.record(AccessDenied(user=caller.name, reason=reason, repo=scope.repo))
            raise ForbiddenError(
                "conversation_blocked", OTHER_SOURCE if reason == "source_changed" else NARROWED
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

    async def _checked(
        self, caller: Caller, conversation_id: str, stored: bytes, *, fetch: bool
    ) -> tuple[Scope, ScopeLapse | None]:
        """The scope, following a source that has moved, and why it is out of reach, if so."""
        scope, policy = msgspec.json.decode(stored, type=Scope), await self._policy.current()
        if scope.lapse(policy, caller) == "source_changed":
            repo, shown = policy.repos[scope.repo], self._shown_paths(conversation_id)
            if await has_only_moved(self._sources, repo, scope, shown, fetch=fetch):
                scope = replace(scope, source=repo.source)
                await self._database.change_later(
                    "UPDATE conversations SET scope = ? WHERE id = ? AND scope = ?",
                    *(msgspec.json.encode(scope), conversation_id, stored),
                )
            policy = await self._policy.current()  # A first fetch can take minutes.
        return scope, scope.lapse(policy, caller)

    def _shown_paths(self, conversation_id: str) -> Iterator[str]:
        query = "SELECT body FROM conversations WHERE id = ?"
        for (body,) in self._database.read(query, conversation_id):
            yield from (span.path for span in msgspec.json.decode(body, type=Conversation).shown)

    async def _erase(self, condition: str, value: object) -> None:
        statement = f"DELETE FROM conversations WHERE {condition}"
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
            await self._gate.deny("conversation", denial)
        return rows[0][0], rows[0][1]

    def _cutoff(self) -> float:
        return time.time() - self._retention_seconds

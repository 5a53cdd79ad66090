"""Saved conversations. Each is private to its owner, and readable only while the grant holds."""

import time
from collections.abc import Callable
from datetime import datetime
from functools import partial

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.access.scope import Scope
from readroom_daemon.access.source import PolicySource
from readroom_daemon.audit.events import AccessDenied, ConversationDeleted, ConversationRead
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.conversations.conversation import Conversation, Exchange
from readroom_daemon.conversations.moved_sources import has_only_moved
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import ForbiddenError
from readroom_daemon.core.reasons import ScopeLapse
from readroom_daemon.repos.sources import Sources
from readroom_daemon.store.async_store import AsyncStore
from readroom_daemon.store.conversations import ConversationRow
from readroom_daemon.store.store import Store

TITLE_CHARS = 120
PAGE = 100
NARROWED = "Your access has narrowed since this conversation, so it is closed to you."
OTHER_SOURCE = (
    "This repo now has another source, which lacks the version that this conversation is about, "
    "so the conversation is closed."
)


class ConversationSummary(Struct, frozen=True):
    """A conversation in a list. One that is blocked keeps only its id and time, for deleting it."""

    id: str
    updated: datetime
    blocked: bool
    title: str | None = None
    repo: str | None = None
    ref: str | None = None
    commit: str | None = None


class ConversationList(Struct, frozen=True):
    """One page of a user's conversations, the newest first."""

    conversations: list[ConversationSummary]
    next_offset: int | None


class Transcript(Struct, frozen=True):
    """A whole conversation, as its owner reads it."""

    id: str
    repo: str
    ref: str | None
    commit: str
    exchanges: list[Exchange]


class Conversations:
    """Saves, lists, loads and deletes conversations, checking access at each read."""

    def __init__(
        self,
        store: AsyncStore,
        authorizer: Authorizer,
        policy: PolicySource,
        sources: Sources,
        audit: AuditLog,
        retention_days: float,
    ) -> None:
        self._store = store
        self._authorizer = authorizer
        self._policy = policy
        self._sources = sources
        self._audit = audit
        self._retention_seconds = retention_days * 86_400
        self._deletion_observers: list[Callable[[str], None]] = []

    @property
    def enabled(self) -> bool:
        return self._retention_seconds > 0

    def observe_deletions(self, observer: Callable[[str], None]) -> None:
        """Tells it a conversation's id just before that is erased."""
        self._deletion_observers.append(observer)

    async def save(
        self, conversation_id: str, user: str, scope: Scope, conversation: Conversation
    ) -> None:
        """Takes the conversation after each answer. Only its first answer adds it."""

        def write(store: Store) -> None:
            first, *later = conversation.exchanges
            stored, body = msgspec.json.encode(scope), msgspec.json.encode(conversation)
            if later:
                store.conversations.update(conversation_id, stored, body)
            else:
                title = " ".join(first.question.split())[:TITLE_CHARS]
                store.conversations.add(conversation_id, user, title, stored, body)

        await self._store.write(write)

    async def summaries(self, caller: Caller, offset: int = 0) -> ConversationList:
        rows = await self._store.read(
            lambda store: store.conversations.newest(caller.name, self._cutoff(), PAGE + 1, offset)
        )
        summaries = [await self._summary(caller, row) for row in rows[:PAGE]]
        return ConversationList(summaries, offset + PAGE if len(rows) > PAGE else None)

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
        for observer in self._deletion_observers:
            observer(conversation_id)
        await self._store.write(lambda store: store.conversations.erase(conversation_id))

    async def expire(self) -> None:
        await self._store.write(lambda store: store.conversations.erase_expired(self._cutoff()))

    async def _summary(self, caller: Caller, row: ConversationRow) -> ConversationSummary:
        scope, reason = await self._checked(caller, row.id, row.scope, fetch=False)
        if reason:
            return ConversationSummary(row.id, row.updated, blocked=True)
        return ConversationSummary(
            id=row.id,
            updated=row.updated,
            blocked=False,
            title=row.title,
            repo=scope.repo,
            ref=scope.ref,
            commit=scope.commit,
        )

    async def _checked(
        self, caller: Caller, conversation_id: str, stored: bytes, *, fetch: bool
    ) -> tuple[Scope, ScopeLapse | None]:
        """The scope, following a source that has moved, and why it is out of reach, if so."""
        scope, policy = msgspec.json.decode(stored, type=Scope), await self._policy.current()
        if scope.lapse(policy, caller) == "source_changed":
            repo = policy.repos[scope.repo]
            shown = partial(self._shown_paths, caller, conversation_id)
            if await has_only_moved(self._sources, repo, scope, shown, fetch=fetch):
                scope = replace(scope, source=repo.source)
                moved = msgspec.json.encode(scope)
                await self._store.write(
                    lambda store: store.conversations.replace_scope(conversation_id, stored, moved)
                )
            policy = await self._policy.current()  # A first fetch can take minutes.
        return scope, scope.lapse(policy, caller)

    async def _shown_paths(self, caller: Caller, conversation_id: str) -> list[str]:
        if (found := await self._find(caller, conversation_id)) is None:
            return []
        return [span.path for span in msgspec.json.decode(found[1], type=Conversation).shown]

    async def _owned(self, caller: Caller, conversation_id: str) -> tuple[bytes, bytes]:
        if found := await self._find(caller, conversation_id):
            return found
        requested = self._audit.digest(conversation_id)
        denial = AccessDenied(user=caller.name, reason="no_such_conversation", requested=requested)
        await self._authorizer.deny("conversation", denial)

    async def _find(self, caller: Caller, conversation_id: str) -> tuple[bytes, bytes] | None:
        return await self._store.read(
            lambda store: store.conversations.find(conversation_id, caller.name, self._cutoff())
        )

    def _cutoff(self) -> float:
        return time.time() - self._retention_seconds

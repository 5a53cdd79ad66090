"""From a request for a repo to a session whose sandbox answers."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager, AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from readroom_daemon.access.authorizer import Authorizer, Scope
from readroom_daemon.access.file_source import FilePolicySource
from readroom_daemon.access.quota import Quota
from readroom_daemon.answering.agent import Agent
from readroom_daemon.audit.events import AccessDenied, SessionStarted
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.conversations.conversation import Conversation
from readroom_daemon.conversations.saved import Conversations
from readroom_daemon.core.errors import BusyError, NotFoundError
from readroom_daemon.core.sandbox_errors import explaining_sandbox_faults
from readroom_daemon.repos.sources import Sources, Version
from readroom_daemon.sessions.pool import SandboxPool
from readroom_daemon.sessions.session import Session
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.snapshots.build_queue import BuildWaiter, Listener
from readroom_daemon.snapshots.cache import SnapshotCache
from readroom_daemon.snapshots.snapshot import Snapshot
from readroom_daemon.store.tokens import Caller
from readroom_policies.policy import Access
from readroom_policies.schema import Repo

Name = Annotated[str, Meta(min_length=1, max_length=255)]


class SessionRequest(Struct, frozen=True, forbid_unknown_fields=True):
    repo: Name | None = None
    ref: Name | None = None
    model: Name | None = None
    conversation: Name | None = None
    """A saved conversation to resume, at its own commit if the repo still has that."""
    save: bool = True

    def __post_init__(self) -> None:
        if (self.repo is None) == (self.conversation is None) or (self.ref and not self.repo):
            raise ValueError("Give either `repo`, with a `ref` if you like, or `conversation`")


@dataclass(frozen=True)
class Target:
    scope: Scope
    snapshot: Snapshot
    conversation_id: str | None


@dataclass(frozen=True)
class Opening:
    gate: Authorizer
    policy: FilePolicySource
    sources: Sources
    snapshots: SnapshotCache
    pool: SandboxPool
    sessions: Sessions
    conversations: Conversations
    agent: Agent
    audit: AuditLog
    _quota: Quota = field(
        default_factory=lambda: Quota(
            "too_many_sessions", "You have reached your limit of {limit} open sessions. Close one."
        )
    )

    async def open(self, caller: Caller, request: SessionRequest, tell: Listener) -> Session:
        model = self.agent.choose_model(request.model)
        if live := await self._already_resumed(caller, request.conversation):
            return live
        limit = (await self.policy.current()).limits(caller.principal).sessions
        async with AsyncExitStack() as resources:
            await self._claim(
                resources, partial(self._quota.claim, limit, caller.name), caller.name
            )
            await self._claim(resources, self.pool.place)
            with explaining_sandbox_faults():
                target = await self._target(caller, request, tell)
                sandbox = await resources.enter_async_context(self.pool.sandbox(target.snapshot))
            saved, conversation = target.scope, Conversation()
            if request.conversation:  # Read last: it may grow, or be deleted, during a long build.
                saved, conversation = await self.conversations.load(caller, request.conversation)
            if saved.commit != target.scope.commit:
                conversation.leave(saved.commit)
            session = Session(
                id=secrets.token_hex(16),
                user=caller.name,
                token_ids={caller.token_id},
                scope=target.scope,
                snapshot=target.snapshot,
                model=model,
                sandbox=sandbox,
                resources=resources.pop_all(),
                conversation=conversation,
                conversation_id=target.conversation_id,
            )
        try:
            await self._admit(session)
        except BaseException:
            await asyncio.shield(self.sessions.end(session, "abandoned"))
            raise
        return session

    async def _claim(
        self,
        resources: AsyncExitStack,
        claim: Callable[[], AbstractContextManager[None]],
        user: str | None = None,
    ) -> None:
        """At a limit, lent sessions that count towards it give way."""
        while True:
            try:
                return resources.enter_context(claim())
            except BusyError:
                if not (unused := self.sessions.dispensable(user)):
                    raise
            await asyncio.shield(self.sessions.end(unused[0], "displaced"))

    async def _admit(self, session: Session) -> None:
        await self.audit.record(SessionStarted(**session.identity))
        if rival := self.sessions.holding(session.conversation_id):
            self.sessions.end(rival, "resumed_elsewhere")
        self.sessions.add(session)
        await self.sessions.review(session)  # A build can take minutes, and grants can change.
        session.require_open()

    async def _already_resumed(self, caller: Caller, conversation_id: str | None) -> Session | None:
        """Two sessions on one conversation would overwrite each other's answers."""
        session = self.sessions.holding(conversation_id)
        if session is None or session.user != caller.name:
            return None
        await self.sessions.review(session)
        return None if session.end_reason else await self.sessions.get(caller, session.id)

    async def _target(self, caller: Caller, request: SessionRequest, tell: Listener) -> Target:
        if request.repo is None:
            target = await self._saved(caller, str(request.conversation), tell)
        else:
            target = await self._fresh(caller, request.repo, request.ref, tell)
        saving = request.save and self.conversations.enabled
        return target if saving else replace(target, conversation_id=None)

    async def _fresh(self, caller: Caller, name: str, ref: str | None, tell: Listener) -> Target:
        repo, access = await self.gate.authorize(caller, name)
        try:
            version = await self.sources.resolve(repo, ref, access)
        except NotFoundError:
            requested = self.audit.digest(ref or "")
            await self.audit.record(
                AccessDenied(user=caller.name, reason="no_such_ref", repo=name, requested=requested)
            )
            raise
        snapshot = await self.snapshots.obtain(repo.source, version, BuildWaiter(caller.name, tell))
        self.sources.note_opened(repo, ref, version.rules)
        return Target(_scope(name, version, snapshot, access), snapshot, secrets.token_hex(16))

    async def _saved(self, caller: Caller, conversation_id: str, tell: Listener) -> Target:
        saved, _ = await self.conversations.load(caller, conversation_id)
        repo, access = await self.gate.authorize(caller, saved.repo)
        if tree := await self.sources.revisit(repo, saved.commit, saved.rules):
            version, access = Version(tree, saved.ref, saved.rules), saved.access
        else:
            version = await self._successor(repo, saved.ref, access)
        snapshot = await self.snapshots.obtain(repo.source, version, BuildWaiter(caller.name, tell))
        return Target(_scope(saved.repo, version, snapshot, access), snapshot, conversation_id)

    async def _successor(self, repo: Repo, ref: str | None, access: Access) -> Version:
        """Today's content of a ref or, if that has gone too, of the repo's usual branch."""
        with suppress(NotFoundError):
            return await self.sources.resolve(repo, ref, access)
        return await self.sources.resolve(repo, None, access)


def _scope(name: str, version: Version, snapshot: Snapshot, access: Access) -> Scope:
    summary = snapshot.summary
    return Scope(name, summary.source, version.ref, summary.commit, version.rules, access)

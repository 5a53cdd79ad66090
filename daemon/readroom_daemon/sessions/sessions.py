"""The owner of every session, from the request that opens it until its sandboxes have gone."""

import asyncio
import secrets
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, AsyncExitStack
from functools import partial

import structlog

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.access.quota import Quota
from readroom_daemon.access.scope import Scope
from readroom_daemon.accounts.authenticator import Authenticator
from readroom_daemon.audit.events import AccessDenied, SessionEnded, SessionStarted
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.conversations.conversation import Conversation
from readroom_daemon.conversations.saved import Conversations
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import BusyError, UnavailableError
from readroom_daemon.core.notice import Notice
from readroom_daemon.core.reasons import EndReason
from readroom_daemon.core.sandbox_errors import explaining_sandbox_faults
from readroom_daemon.core.settings import Settings
from readroom_daemon.llm.choice import choose_model
from readroom_daemon.sessions.notices import Notices
from readroom_daemon.sessions.pool import SandboxPool
from readroom_daemon.sessions.session import TRANSITIONS, Session, State
from readroom_daemon.sessions.targets import SessionRequest, Targets
from readroom_daemon.snapshots.build_queue import ProgressListener
from readroom_daemon.store.tokens import Rejection

log = structlog.get_logger()

# An implicit session that no request is holding stays for a while, in case another comes.
KEEP_SECONDS = 60
KEEP_FOR_EACH_USER = 8


class Sessions:
    """Opens sessions, decides who may use each, and ends them. Nothing else does."""

    def __init__(
        self,
        *,
        authenticator: Authenticator,
        authorizer: Authorizer,
        targets: Targets,
        pool: SandboxPool,
        conversations: Conversations,
        notices: Notices,
        audit: AuditLog,
        settings: Settings,
    ) -> None:
        self._authenticator = authenticator
        self._authorizer = authorizer
        self._targets = targets
        self._pool = pool
        self._conversations = conversations
        self._notices = notices
        self._audit = audit
        self._settings = settings
        self._open: dict[str, Session] = {}
        self._ending: dict[Session, asyncio.Task[None]] = {}
        self._quota = Quota(
            "too_many_sessions", "You have reached your limit of {limit} open sessions. Close one."
        )
        conversations.observe_deletions(partial(self._end_holder, "conversation_deleted"))

    def __iter__(self) -> Iterator[Session]:
        return iter(list(self._open.values()))

    async def open(
        self,
        caller: Caller,
        request: SessionRequest,
        tell: ProgressListener,
        *,
        implicit: bool = False,
    ) -> Session:
        """An `implicit` session comes back held, so it must be released."""
        model = choose_model(self._settings.model, request.model)
        if resumed := await self._already_resumed(caller, request.conversation):
            return resumed
        limit = (await self._authorizer.limits(caller)).sessions
        async with AsyncExitStack() as resources:
            own_claim = partial(self._quota.claim, limit, caller.name)
            await self._claim(resources, own_claim, caller.name)
            await self._claim(resources, self._pool.place)
            with explaining_sandbox_faults():
                target = await self._targets.find(caller, request, tell)
                worker = await resources.enter_async_context(self._pool.worker(target.snapshot))
            # Read last: it may grow, or be deleted, during a long build.
            conversation = await self._conversation(caller, request.conversation, target.scope)
            session = Session(
                id=secrets.token_hex(16),
                user=caller.name,
                token_ids={caller.token_id},
                scope=target.scope,
                snapshot=target.snapshot,
                model=model,
                worker=worker,
                resources=resources.pop_all(),
                conversation=conversation,
                conversation_id=target.conversation_id,
                is_implicit=implicit,
                requests=1 if implicit else 0,
            )
        await self._admit(session)
        return session

    async def notices(self, session: Session, *, just_resolved: bool = False) -> list[Notice]:
        return await self._notices.about(session, just_resolved=just_resolved)

    async def get(self, caller: Caller, session_id: str) -> Session:
        """The caller's own session, which has just been reviewed."""
        session = self._open.get(session_id)
        if session is not None and session.user != caller.name:
            denial = AccessDenied(user=caller.name, reason="not_owner", session=session.id)
        elif session is not None and await self._join(caller, session):
            return session
        else:
            requested = self._audit.digest(session_id)
            denial = AccessDenied(user=caller.name, reason="no_such_session", requested=requested)
        await self._authorizer.deny("session", denial)

    async def hold(self, caller: Caller, session: Session) -> bool:
        """Keeps the caller's implicit session open until `release`. False if it has ended."""
        if is_open := await self._join(caller, session):
            session.requests += 1
        return is_open

    def release(self, session: Session) -> None:
        session.requests -= 1
        for surplus in self._unheld(session.user)[:-KEEP_FOR_EACH_USER]:
            self._end(surplus, "displaced")

    async def close(self, caller: Caller, session_id: str, wait: bool = True) -> None:
        session = await self.get(caller, session_id)
        self._end(session, "closed")
        if wait:
            await self._ended(session)

    async def review(self, *sessions: Session, caller: Caller | None = None) -> None:
        """Ends each of these sessions for which anything that it rests on has gone."""
        used = {session: list(session.token_ids) for session in sessions}
        # Taken before the wait, so that a call which loses its worker meanwhile reports why.
        lost = {session for session in sessions if not session.worker.alive}
        all_ids = {each for ids in used.values() for each in ids}
        holders = await self._authenticator.recheck(all_ids, caller)
        for session, token_ids in used.items():
            lapse = await self._lapse(session.scope, [holders[each] for each in token_ids])
            if reason := lapse or self._reason_to_end(session, is_lost=session in lost):
                self._end(session, reason)

    async def review_all(self) -> None:
        if self._open:
            await self.review(*self)
        for session in self._unheld():
            if session.idle_seconds > KEEP_SECONDS:
                self._end(session, "idle")

    async def end_all(self) -> None:
        for session in self:
            self._end(session, "shutdown")
        await asyncio.gather(*self._ending.values())

    async def _already_resumed(self, caller: Caller, conversation_id: str | None) -> Session | None:
        """Two sessions on one conversation would overwrite each other's answers."""
        session = self._holder(conversation_id)
        if (
            session is not None
            and session.user == caller.name
            and await self._join(caller, session)
        ):
            return session
        return None

    async def _claim(
        self,
        resources: AsyncExitStack,
        claim: Callable[[], AbstractContextManager[None]],
        user: str | None = None,
    ) -> None:
        """At a limit, implicit sessions that count towards it and are not in use give way."""
        while True:
            try:
                return resources.enter_context(claim())
            except BusyError:
                if not (unheld := self._unheld(user)):
                    raise
            self._end(unheld[0], "displaced")
            await self._ended(unheld[0])

    async def _conversation(
        self, caller: Caller, conversation_id: str | None, scope: Scope
    ) -> Conversation:
        if conversation_id is None:
            return Conversation()
        saved, conversation = await self._conversations.load(caller, conversation_id)
        return conversation if saved.commit == scope.commit else conversation.leaving(saved.commit)

    async def _admit(self, session: Session) -> None:
        try:
            await self._audit.record(SessionStarted(**session.audit_fields))
            self._end_holder("resumed_elsewhere", session.conversation_id)
            session.enter(State.OPEN)
            self._open[session.id] = session
            await self.review(session)  # A build can take minutes, and grants can change.
            session.require_open()
        except BaseException:
            self._end(session, "abandoned")
            await self._ended(session)
            raise

    async def _join(self, caller: Caller, session: Session) -> bool:
        """Reviews the session and, if it is still open, ties it to the caller's token."""
        await self.review(session, caller=caller)
        if session.is_open:
            session.token_ids.add(caller.token_id)
        return session.is_open

    async def _lapse(self, scope: Scope, holders: list[Caller | Rejection]) -> EndReason | None:
        for holder in holders:
            if isinstance(holder, Rejection):
                return holder.reason
            if lapse := await self._authorizer.lapse(scope, holder):
                return lapse
        return None

    def _reason_to_end(self, session: Session, *, is_lost: bool) -> EndReason | None:
        if session.snapshot.withdrawn:
            return session.snapshot.withdrawn
        if session.snapshot.outdated and not session.is_busy:
            return "folder_changed"
        if is_lost:
            return "sandbox_lost"
        return "idle" if session.idle_seconds > self._settings.limits.idle_seconds else None

    def _holder(self, conversation_id: str | None) -> Session | None:
        matches = (each for each in self if each.conversation_id == conversation_id)
        return next(matches, None) if conversation_id else None

    def _unheld(self, user: str | None = None) -> list[Session]:
        """Implicit sessions that no request is holding, the longest unused first."""
        unheld = (s for s in self if s.is_implicit and not s.requests and user in (None, s.user))
        return sorted(unheld, key=lambda session: session.idle_seconds, reverse=True)

    def _end_holder(self, reason: EndReason, conversation_id: str | None) -> None:
        if session := self._holder(conversation_id):
            self._end(session, reason)

    def _end(self, session: Session, reason: EndReason) -> None:
        """Takes effect at once, and is safe to repeat. The sandboxes go in the background."""
        if State.ENDING in TRANSITIONS[session.state]:
            self._open.pop(session.id, None)
            session.interrupt(reason)
            self._ending[session] = asyncio.create_task(self._dismantle(session, reason))

    async def _ended(self, session: Session) -> None:
        """Waits until an ending session's sandboxes have gone."""
        if session.state is State.ENDING:
            await asyncio.shield(self._ending[session])

    async def _dismantle(self, session: Session, reason: EndReason) -> None:
        try:
            async with session.resources:
                await self._audit.record(SessionEnded(**session.audit_fields, reason=reason))
        except UnavailableError:
            log.error("audit.unwritten", lost="session.ended", session=session.id)
        finally:
            session.enter(State.ENDED)
            del self._ending[session]

"""Sessions for clients that open none, such as MCP and chat clients.

Each request names a repo and a ref. It gets the user's implicit session for the commit that they
mean now, which is opened if there is none. `Sessions` ends it once it has gone unused.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple
from weakref import WeakValueDictionary

from msgspec.structs import replace

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.access.scope import Scope
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.repos.sources import Sources
from readroom_daemon.sessions.session import Session
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.sessions.targets import SessionRequest
from readroom_daemon.snapshots.build_queue import ProgressListener
from readroom_policies.policy import Access
from readroom_policies.schema import Repo

RECHECK_SECONDS = 1
# A large folder is slow to walk, so it is walked for at most this share of the time.
RECHECK_SHARE = 0.1
# If `refresh` falls further behind than this, a request looks at the source for itself.
GRACE_SECONDS = 1


class _Wanted(NamedTuple):
    """What a request asks for. Users with equal access share the work of resolving it."""

    name: str
    repo: Repo
    ref: str | None
    access: Access


class _Resolved(NamedTuple):
    """The scope that a request comes to, and when to look for a newer commit."""

    scope: Scope
    recheck_at: float


class ImplicitSessions:
    """Finds or opens the session for a request, without touching the source each time."""

    def __init__(self, authorizer: Authorizer, sources: Sources, sessions: Sessions) -> None:
        self._authorizer = authorizer
        self._sources = sources
        self._sessions = sessions
        self._resolved: dict[_Wanted, _Resolved] = {}
        self._locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def session(
        self, caller: Caller, name: str, ref: str | None, tell: ProgressListener
    ) -> AsyncIterator[Session]:
        repo, access = await self._authorizer.authorize(caller, name)
        wanted = _Wanted(name, repo, ref, access)
        session = await self._reuse(caller, wanted) or await self._open(caller, wanted, tell)
        try:
            yield session
        finally:
            self._sessions.release(session)

    async def refresh(self) -> None:
        """Looks for new commits in the background, so that no request has to."""
        in_use = {_without_ref(each.scope) for each in self._sessions if each.is_implicit}
        for wanted, resolved in list(self._resolved.items()):
            if resolved.scope not in in_use:
                self._resolved.pop(wanted, None)
            elif resolved.recheck_at <= time.monotonic():
                await self._resolve(wanted)

    async def _reuse(self, caller: Caller, wanted: _Wanted) -> Session | None:
        resolved = self._resolved.get(wanted)
        if resolved is None or time.monotonic() > resolved.recheck_at + GRACE_SECONDS:
            return None
        for session in self._sessions:
            if (
                session.is_implicit
                and session.user == caller.name
                and _without_ref(session.scope) == resolved.scope
                and await self._sessions.hold(caller, session)
            ):
                return session
        return None

    async def _open(self, caller: Caller, wanted: _Wanted, tell: ProgressListener) -> Session:
        """Requests take turns here, so that those behind the first find its session."""
        async with self._locks.setdefault((caller.name, wanted.name), asyncio.Lock()):
            if session := await self._reuse(caller, wanted):
                return session
            await self._resolve(wanted)
            if session := await self._reuse(caller, wanted):
                return session
            request = SessionRequest(wanted.name, wanted.ref, save=False)
            return await self._sessions.open(caller, request, tell, implicit=True)

    async def _resolve(self, wanted: _Wanted) -> None:
        started = time.monotonic()
        try:
            version = await self._sources.resolve(wanted.repo, wanted.ref, wanted.access)
        except ReadroomError:  # Opening a session meets the same fault, and records it.
            self._resolved.pop(wanted, None)
            return
        scope = Scope(
            repo=wanted.name,
            source=wanted.repo.source,
            ref=None,
            commit=version.tree.commit,
            rules=version.rules,
            access=wanted.access,
        )
        now = time.monotonic()
        pause = max(RECHECK_SECONDS, (now - started) / RECHECK_SHARE)
        self._resolved[wanted] = _Resolved(scope, now + pause)


def _without_ref(scope: Scope) -> Scope:
    """Two refs that are at the same commit can share a session."""
    return replace(scope, ref=None)

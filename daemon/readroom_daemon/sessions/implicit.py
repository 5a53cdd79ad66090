"""Lends sessions to clients that open none, reusing each for a short while."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple
from weakref import WeakValueDictionary

from readroom_daemon.access.authorizer import Authorizer, Scope
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.repos.sources import Sources
from readroom_daemon.sessions.session import Session
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.sessions.targets import Opening, SessionRequest
from readroom_daemon.snapshots.build_queue import Listener
from readroom_daemon.store.tokens import Caller
from readroom_policies.paths import PathRules
from readroom_policies.policy import Access
from readroom_policies.schema import Repo

KEEP_SECONDS = 60
KEEP_FOR_EACH_USER = 8
RECHECK_SECONDS = 1
# A large folder is slow to walk, so it is walked for at most this share of the time.
RECHECK_SHARE = 0.1
# If `review` falls further behind than this, a call looks at the source for itself.
GRACE_SECONDS = 1


class RepoRequest(NamedTuple):
    """What a call asks for. Users with equal access share the work of following it."""

    name: str
    repo: Repo
    ref: str | None
    access: Access


class Resolution(NamedTuple):
    """What a request comes to at one moment."""

    name: str
    source: str
    commit: str
    rules: PathRules
    access: Access

    @classmethod
    def of(cls, scope: Scope) -> "Resolution":
        return cls(scope.repo, scope.source, scope.commit, scope.rules, scope.access)


class CachedResolution(NamedTuple):
    view: Resolution
    recheck_at: float


class ImplicitSessions:
    def __init__(
        self, gate: Authorizer, sources: Sources, opening: Opening, sessions: Sessions
    ) -> None:
        self._gate = gate
        self._sources = sources
        self._opening = opening
        self._sessions = sessions
        self._sightings: dict[RepoRequest, CachedResolution] = {}
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def session(
        self, caller: Caller, name: str, ref: str | None, tell: Listener
    ) -> AsyncIterator[Session]:
        repo, access = await self._gate.authorize(caller, name)
        request = RepoRequest(name, repo, ref, access)
        session = await self._reusable(caller, request) or await self._arrange(
            caller, request, tell
        )
        session.borrowers = (session.borrowers or 0) + 1
        try:
            yield session
        finally:
            session.borrowers -= 1
            for surplus in self._sessions.dispensable(caller.name)[:-KEEP_FOR_EACH_USER]:
                self._sessions.end(surplus, "displaced")

    async def review(self) -> None:
        """Ends unused sessions, and looks for new commits so that no call has to."""
        for session in self._sessions.dispensable():
            if session.idle_seconds > KEEP_SECONDS:
                self._sessions.end(session, "idle")
        in_use = {Resolution.of(session.scope) for session in self._lent()}
        for request, sighting in list(self._sightings.items()):
            if sighting.view not in in_use:
                self._sightings.pop(request, None)
            elif sighting.recheck_at <= time.monotonic():
                await self._look(request)

    async def _reusable(self, caller: Caller, request: RepoRequest) -> Session | None:
        sighting = self._sightings.get(request)
        if sighting is None or time.monotonic() > sighting.recheck_at + GRACE_SECONDS:
            return None
        for session in self._lent():
            if session.user == caller.name and Resolution.of(session.scope) == sighting.view:
                await self._sessions.review(session)
                if not session.end_reason:
                    return session
        return None

    async def _arrange(self, caller: Caller, request: RepoRequest, tell: Listener) -> Session:
        """Calls take turns here, so that those behind the first find its session."""
        async with self._turns.setdefault((caller.name, request.name), asyncio.Lock()):
            if session := await self._reusable(caller, request):
                return session
            await self._look(request)
            opening = SessionRequest(request.name, request.ref, save=False)
            return await self._reusable(caller, request) or await self._opening.open(
                caller, opening, tell
            )

    async def _look(self, request: RepoRequest) -> None:
        started = time.monotonic()
        try:
            version = await self._sources.resolve(request.repo, request.ref, request.access)
        except ReadroomError:  # Opening a session meets the same fault, and records it.
            self._sightings.pop(request, None)
            return
        now = time.monotonic()
        view = Resolution(
            request.name, request.repo.source, version.tree.commit, version.rules, request.access
        )
        pause = max(RECHECK_SECONDS, (now - started) / RECHECK_SHARE)
        self._sightings[request] = CachedResolution(view, now + pause)

    def _lent(self) -> list[Session]:
        return [session for session in self._sessions if session.borrowers is not None]

"""What a user must know about the code that a session shows: how old it is, and how whole."""

from contextlib import suppress
from dataclasses import dataclass

from readroom_daemon.access.scope import Scope
from readroom_daemon.access.source import PolicySource
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.notice import Notice
from readroom_daemon.repos.git_source import GitSource
from readroom_daemon.repos.sources import Sources
from readroom_daemon.sessions.session import Session
from readroom_policies.paths import PathRules
from readroom_policies.schema import Repo

# It follows from the grant alone, so it tells nothing of which files exist.
PARTIAL_VIEW = Notice(
    "partial_view",
    "Your grant covers part of this repo. Searches, counts and answers cover only that part.",
)
VERSION_REPLACED = Notice(
    "version_replaced",
    "The version that this conversation began with is no longer in the repo, so it goes on at "
    "newer content. Lines that earlier answers cite may have moved or gone.",
)


@dataclass(frozen=True)
class Notices:
    """Works out the notices that apply to a session now."""

    policy: PolicySource
    sources: Sources

    async def about(self, session: Session, *, just_resolved: bool = False) -> list[Notice]:
        """A session that was `just_resolved` is known to be at its branch's tip."""
        scope, repo = session.scope, (await self.policy.current()).repos.get(session.scope.repo)
        notices: list[Notice | None] = []
        if not scope.rules.covers(PathRules.everything()):
            notices.append(PARTIAL_VIEW)
        if any(each.commit for each in session.conversation.exchanges):
            notices.append(VERSION_REPLACED)
        if repo:
            notices.append(self._failing_sync(repo))
            if not just_resolved:
                notices.append(await self._moved_branch(repo, scope))
        return [notice for notice in notices if notice]

    def _failing_sync(self, repo: Repo) -> Notice | None:
        status = self.sources.status(repo)
        if status is None or status.cause is None:
            return None
        return Notice(
            "sync_failing",
            f"This repo was last fetched {status.age}, and fetching now fails ({status.cause}). "
            "It may lack newer commits.",
        )

    async def _moved_branch(self, repo: Repo, scope: Scope) -> Notice | None:
        tip = None
        with suppress(ReadroomError):  # The session goes on without its source.
            source = await self.sources.open(repo, fetch=False)
            tip = await source.tip(scope.ref or repo.ref) if isinstance(source, GitSource) else None
        if tip is None or tip[1] == scope.commit:
            return None
        return Notice(
            "branch_moved",
            f"This conversation is about commit {scope.commit[:12]}, and its branch has since "
            f"moved to {tip[1][:12]}. Start a new conversation to ask about today's code.",
        )

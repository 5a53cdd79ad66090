"""Finds the snapshot that a request for a session means, and has it built if need be."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated

from msgspec import Meta, Struct

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.access.scope import Scope
from readroom_daemon.audit.events import AccessDenied
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.conversations.saved import Conversations
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import NotFoundError
from readroom_daemon.repos.sources import RepoVersion, Sources
from readroom_daemon.snapshots.build_queue import BuildWaiter, ProgressListener
from readroom_daemon.snapshots.cache import SnapshotCache
from readroom_daemon.snapshots.snapshot import Snapshot
from readroom_policies.policy import Access
from readroom_policies.schema import Repo

Name = Annotated[str, Meta(min_length=1, max_length=255)]


class SessionRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """What to open: a repo, or a saved conversation."""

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
    """What a new session will be about."""

    scope: Scope
    snapshot: Snapshot
    conversation_id: str | None


@dataclass(frozen=True)
class Targets:
    """Authorizes a request for a repo or a saved conversation, and finds its `Target`."""

    authorizer: Authorizer
    sources: Sources
    snapshots: SnapshotCache
    conversations: Conversations
    audit: AuditLog

    async def find(self, caller: Caller, request: SessionRequest, tell: ProgressListener) -> Target:
        if request.repo is None:
            target = await self._saved(caller, str(request.conversation), tell)
        else:
            target = await self._fresh(caller, request.repo, request.ref, tell)
        saving = request.save and self.conversations.enabled
        return target if saving else replace(target, conversation_id=None)

    async def _fresh(
        self, caller: Caller, name: str, ref: str | None, tell: ProgressListener
    ) -> Target:
        repo, access = await self.authorizer.authorize(caller, name)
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

    async def _saved(self, caller: Caller, conversation_id: str, tell: ProgressListener) -> Target:
        saved, _ = await self.conversations.load(caller, conversation_id)
        repo, access = await self.authorizer.authorize(caller, saved.repo)
        if tree := await self.sources.tree_at(repo, saved.commit, saved.rules):
            version, access = RepoVersion(tree, saved.ref, saved.rules), saved.access
        else:
            version = await self._successor(repo, saved.ref, access)
        snapshot = await self.snapshots.obtain(repo.source, version, BuildWaiter(caller.name, tell))
        return Target(_scope(saved.repo, version, snapshot, access), snapshot, conversation_id)

    async def _successor(self, repo: Repo, ref: str | None, access: Access) -> RepoVersion:
        """Today's content of a ref or, if that has gone too, of the repo's usual branch."""
        with suppress(NotFoundError):
            return await self.sources.resolve(repo, ref, access)
        return await self.sources.resolve(repo, None, access)


def _scope(name: str, version: RepoVersion, snapshot: Snapshot, access: Access) -> Scope:
    summary = snapshot.summary
    return Scope(name, summary.source, version.ref, summary.commit, version.rules, access)

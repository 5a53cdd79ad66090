"""Applies the policy to each request. What a caller may not see looks as if it is not there."""

from typing import Literal, NoReturn

from readroom_daemon.access.scope import Scope
from readroom_daemon.access.source import PolicySource
from readroom_daemon.audit.events import AccessDenied
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.core.caller import Caller, Role
from readroom_daemon.core.errors import ErrorCode, ForbiddenError, NotFoundError
from readroom_daemon.core.reasons import ScopeLapse
from readroom_policies.policy import Access, UserLimits
from readroom_policies.schema import Repo

Hidden = Literal["repo", "session", "conversation"]
NOT_FOUND: dict[Hidden, tuple[ErrorCode, str]] = {
    "repo": ("repo_not_found", "Check its name, or ask an admin for a grant."),
    "session": ("session_not_found", "It may have ended; open a new one."),
    "conversation": ("conversation_not_found", "It may have been deleted."),
}


class Authorizer:
    """Says what a caller may read and use, and records each denial."""

    def __init__(self, policy: PolicySource, audit: AuditLog) -> None:
        self._policy = policy
        self._audit = audit

    async def readable(self, caller: Caller) -> dict[str, tuple[Repo, Access]]:
        policy = await self._policy.current()
        readable = policy.readable(caller.principal)
        return {name: (policy.repos[name], access) for name, access in readable.items()}

    async def authorize(self, caller: Caller, name: str) -> tuple[Repo, Access]:
        policy = await self._policy.current()
        if access := policy.access(caller.principal, name):
            return policy.repos[name], access
        if name in policy.repos:
            denial = AccessDenied(user=caller.name, reason="no_grant", repo=name)
        else:
            requested = self._audit.digest(name)
            denial = AccessDenied(user=caller.name, reason="no_such_repo", requested=requested)
        await self.deny("repo", denial)

    async def require_role(self, caller: Caller, *roles: Role) -> None:
        if caller.role not in roles:
            await self._audit.record(AccessDenied(user=caller.name, reason="role_required"))
            raise ForbiddenError("role_required", f"This needs the role {' or '.join(roles)}.")

    async def limits(self, caller: Caller) -> UserLimits:
        return (await self._policy.current()).limits(caller.principal)

    async def lapse(self, scope: Scope, caller: Caller) -> ScopeLapse | None:
        return scope.lapse(await self._policy.current(), caller)

    async def deny(self, thing: Hidden, denial: AccessDenied) -> NoReturn:
        await self._audit.record(denial)
        code, remedy = NOT_FOUND[thing]
        raise NotFoundError(code, f"You have no such {thing}. {remedy}")

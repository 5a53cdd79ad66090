"""Lets callers in, or records why not. What a caller may not see looks as if it did not exist."""

from typing import Literal, NoReturn

from msgspec import Struct

from readroom_daemon.access.file_source import FilePolicySource
from readroom_daemon.accounts.throttle import Throttle, network_of
from readroom_daemon.audit.events import AccessDenied, Credential, SignInFailed
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.audit.reasons import EndReason, ScopeLapse, SignInFailure
from readroom_daemon.core.errors import (
    ErrorCode,
    ForbiddenError,
    NotFoundError,
    UnauthenticatedError,
)
from readroom_daemon.store.tokens import Caller, Kind, Rejection, Tokens
from readroom_daemon.store.users import Role
from readroom_policies.paths import PathRules
from readroom_policies.policy import Access, Policy
from readroom_policies.schema import Repo

FAILURES_A_MINUTE = 20
# Far above any real use. It keeps one runaway script from filling the audit log's disk in an hour.
REQUESTS_A_MINUTE = 12_000

TOKEN_REMEDY = (
    "Send `Authorization: Bearer TOKEN`; an admin can make one with `readroom token create USER`."
)
REFUSALS: dict[Kind, str] = {
    "bearer": f"The token is wrong, expired or revoked. {TOKEN_REMEDY}",
    "browser": "Your sign-in has expired or was revoked. Sign in again.",
    "invite": "The invite is wrong, expired or already used. Ask an admin for a new one.",
}


Hidden = Literal["repo", "session", "conversation"]
NOT_FOUND: dict[Hidden, tuple[ErrorCode, str]] = {
    "repo": ("repo_not_found", "Check its name, or ask an admin for a grant."),
    "session": ("session_not_found", "It may have ended; open a new one."),
    "conversation": ("conversation_not_found", "It may have been deleted."),
}


class Scope(Struct, frozen=True):
    """What a session or a saved conversation draws on."""

    repo: str
    source: str
    ref: str | None
    commit: str
    rules: PathRules
    access: Access
    """The user's access at the time. Any narrowing of it puts the scope out of reach."""

    def lapse(self, policy: Policy, caller: Caller) -> ScopeLapse | None:
        """Why the caller may no longer see this, if so."""
        access = policy.access(caller.principal, self.repo)
        if access is None:
            return "grant_removed"
        if policy.repos[self.repo].source != self.source:
            return "source_changed"
        return None if access == self.access or access.covers(self.access) else "grant_narrowed"


class Authorizer:
    def __init__(self, tokens: Tokens, policy: FilePolicySource, audit: AuditLog) -> None:
        self._tokens = tokens
        self._policy = policy
        self._audit = audit
        # Good credentials are not counted by address, so no one can lock out a colleague.
        self._failures = Throttle(FAILURES_A_MINUTE, "too_many_failures", "failed sign-ins")
        self._requests = Throttle(REQUESTS_A_MINUTE, "too_many_requests", "requests")

    async def authenticate(
        self, secret: str | None, address: str | None, kind: Kind = "bearer"
    ) -> Caller:
        if secret is None:  # Nobody has tried to sign in, so nobody has failed.
            raise UnauthenticatedError("unauthenticated", f"Sign in first. {TOKEN_REMEDY}")
        found = self._tokens.recognize(secret, kind)
        if isinstance(found, Caller):
            self._requests.count(found.name)
            return found
        await self.sign_in_failed(kind, found.reason, address, found.user)
        raise UnauthenticatedError("unauthenticated", REFUSALS[kind])

    async def sign_in_failed(
        self,
        credential: Credential,
        reason: SignInFailure,
        address: str | None,
        user: str | None = None,
    ) -> None:
        self._failures.count(address and network_of(address))
        await self._audit.record(
            SignInFailed(user=user, credential=credential, reason=reason, address=address)
        )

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

    async def deny(self, thing: Hidden, denial: AccessDenied) -> NoReturn:
        await self._audit.record(denial)
        code, remedy = NOT_FOUND[thing]
        raise NotFoundError(code, f"You have no such {thing}. {remedy}")

    async def lapse(self, scope: Scope, token_ids: set[str]) -> EndReason | None:
        """Why a session that these tokens have used must end, if so."""
        policy = await self._policy.current()
        for token_id in token_ids:
            found = self._tokens.recheck(token_id)
            reason = found.reason if isinstance(found, Rejection) else scope.lapse(policy, found)
            if reason:
                return reason
        return None

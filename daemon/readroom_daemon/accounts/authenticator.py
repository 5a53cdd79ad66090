"""Finds out who sent a request, and records each sign-in that fails."""

import time
from collections.abc import Mapping

from readroom_daemon.accounts.throttle import Throttle, network_of
from readroom_daemon.audit.events import Credential, SignInFailed
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import UnauthenticatedError
from readroom_daemon.core.reasons import SignInFailure
from readroom_daemon.store.async_store import AsyncStore
from readroom_daemon.store.tokens import Rejection, TokenKind

FAILURES_A_MINUTE = 20
# Far above any real use. It keeps one runaway script from filling the audit log's disk in an hour.
REQUESTS_A_MINUTE = 12_000
JUST_CHECKED_SECONDS = 0.01

TOKEN_REMEDY = (
    "Send `Authorization: Bearer TOKEN`; an admin can make one with `readroom token create USER`."
)
REFUSALS: dict[TokenKind, str] = {
    "bearer": f"The token is wrong, expired or revoked. {TOKEN_REMEDY}",
    "browser": "Your sign-in has expired or was revoked. Sign in again.",
    "invite": "The invite is wrong, expired or already used. Ask an admin for a new one.",
}


class Authenticator:
    """Turns a token, a cookie or an invite into a `Caller`."""

    def __init__(self, store: AsyncStore, audit: AuditLog) -> None:
        self._store = store
        self._audit = audit
        # Good credentials are not counted by address, so no one can lock out a colleague.
        self._failures = Throttle(FAILURES_A_MINUTE, "too_many_failures", "failed sign-ins")
        self._requests = Throttle(REQUESTS_A_MINUTE, "too_many_requests", "requests")

    async def authenticate(
        self, secret: str | None, address: str | None, kind: TokenKind = "bearer"
    ) -> Caller:
        if secret is None:  # Nobody has tried to sign in, so nobody has failed.
            raise UnauthenticatedError("unauthenticated", f"Sign in first. {TOKEN_REMEDY}")
        found = await self.recognize(secret, kind)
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

    async def recognize(self, secret: str, kind: TokenKind) -> Caller | Rejection:
        """Unlike `authenticate`, it neither counts nor records anything."""
        return await self._store.read(lambda store: store.tokens.recognize(secret, kind))

    async def recheck(
        self, token_ids: set[str], caller: Caller | None = None
    ) -> Mapping[str, Caller | Rejection]:
        """How each of these tokens stands now.

        A request need not look its own `caller` up twice, unless something has delayed it since.
        """
        if (
            caller
            and token_ids == {caller.token_id}
            and time.monotonic() - caller.checked_at < JUST_CHECKED_SECONDS
        ):
            return {caller.token_id: caller}
        return await self._store.read(lambda store: store.tokens.recheck(token_ids))

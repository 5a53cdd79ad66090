"""Signs browsers in and out. A cookie is given only after its sign-in is in the audit log."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import structlog
from msgspec import Struct

from readroom_daemon.access.source import PolicySource
from readroom_daemon.accounts.authenticator import Authenticator
from readroom_daemon.accounts.names import name_for
from readroom_daemon.audit.events import SignedOut, SignInMethod, SignInSucceeded
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import ReadroomError, UnauthenticatedError, UnavailableError
from readroom_daemon.core.settings import OidcSettings
from readroom_daemon.store.async_store import AsyncStore
from readroom_daemon.store.tokens import NewToken
from readroom_daemon.store.users import ProviderProfile

log = structlog.get_logger()

BROWSER_SECONDS = 30 * 86_400


class Cookie(Struct, frozen=True):
    """A new cookie's secret, and how long it lasts."""

    value: str
    seconds: float


class SignIn:
    """The ways for a browser to sign in and out."""

    def __init__(
        self,
        store: AsyncStore,
        authenticator: Authenticator,
        policy: PolicySource,
        audit: AuditLog,
        settings: OidcSettings,
    ) -> None:
        self._store = store
        self._authenticator = authenticator
        self._policy = policy
        self._audit = audit
        self._membership_seconds = settings.membership_hours * 3600
        # A home has one daemon, so this is enough to spend an invite, or give a name, only once.
        self._turn = asyncio.Lock()

    async def with_token(self, token: str, address: str | None) -> Cookie:
        caller = await self._authenticator.authenticate(token, address)
        new = await self._record(caller.name, "token", address)
        return await self._issue(new, caller.name, "token", parent=caller.token_id)

    async def with_invite(self, code: str, address: str | None) -> Cookie:
        async with self._turn:
            caller = await self._authenticator.authenticate(code, address, "invite")
            new = await self._record(caller.name, "invite", address)
            # All of them, or an inviter could keep a spare until the user has been given grants.
            await self._store.write(lambda store: store.tokens.revoke_invites(caller.name))
        return await self._issue(new, caller.name, "invite")

    async def with_profile(self, profile: ProviderProfile, address: str | None) -> Cookie:
        """The cookie ends when the groups lapse, which sends its user back to renew both."""
        async with self._turn:
            user = await self._store.read(lambda store: store.users.holder(profile.account))
            if user and user.disabled:
                await self._authenticator.sign_in_failed(
                    "oidc", "user_disabled", address, user.name
                )
                raise UnauthenticatedError(
                    "user_disabled", "The user is disabled. `readroom user enable` undoes that."
                )
            name = user.name if user else await self._new_name(profile)
            began, seconds = time.time(), self._membership_seconds
            new = await self._record(name, "oidc", address, profile.groups or ())
            await self._store.write(
                lambda store: store.users.sign_on(name, profile, seconds, began)
            )
        if profile.groups_withheld:
            remedy = "Have the provider send only the groups that are assigned to this application."
            log.warning("signon.groups_unknown", user=name, remedy=remedy)
        return await self._issue(new, name, "single sign-on", seconds)

    @asynccontextmanager
    async def recording_sign_on_failure(self, address: str | None) -> AsyncIterator[None]:
        try:
            yield
        except ReadroomError as error:
            await self._authenticator.sign_in_failed("oidc", error.code, address)
            raise

    async def sign_out(self, cookie: str) -> None:
        caller = await self._authenticator.recognize(cookie, "browser")
        if isinstance(caller, Caller):
            await self._store.write(lambda store: store.tokens.revoke(caller.token_id))
            with suppress(UnavailableError):  # Taking access away does not depend on the log.
                await self._audit.record(SignedOut(user=caller.name, token_id=caller.token_id))

    async def _new_name(self, profile: ProviderProfile) -> str:
        named = (await self._policy.current()).named_users()
        return await self._store.read(
            lambda store: name_for(
                profile, lambda name: name in named or bool(store.users.find(name))
            )
        )

    async def _record(
        self, user: str, method: SignInMethod, address: str | None, groups: Sequence[str] = ()
    ) -> NewToken:
        new = NewToken.draw()
        await self._audit.record(
            SignInSucceeded(
                user=user, method=method, address=address, token_id=new.id, groups=[*groups]
            )
        )
        return new

    async def _issue(
        self,
        new: NewToken,
        user: str,
        means: str,
        seconds: float = BROWSER_SECONDS,
        parent: str | None = None,
    ) -> Cookie:
        label = f"Signed in by {means}"
        lasts = await self._store.write(
            lambda store: store.tokens.add(new, user, label, seconds, "browser", parent)
        )
        return Cookie(new.token, lasts)

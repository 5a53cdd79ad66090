"""Gives a browser its cookie, once the sign-in is on record, and takes it away again."""

import asyncio
from contextlib import suppress

from msgspec import Struct

from readroom_daemon.audit.events import SignedOut, SignInMethod, SignInSucceeded
from readroom_daemon.auth.tokens import Caller, NewToken
from readroom_daemon.errors import UnavailableError
from readroom_daemon.installation import Installation
from readroom_daemon.service.gate import Gate

BROWSER_SECONDS = 30 * 86_400


class Cookie(Struct, frozen=True):
    value: str
    seconds: float


class SignIn:
    def __init__(self, installation: Installation, gate: Gate) -> None:
        self._tokens = installation.tokens
        self._audit = installation.audit
        self._gate = gate
        # A home has one daemon, so this is enough to spend an invite only once.
        self._redeeming = asyncio.Lock()

    async def with_token(self, token: str, address: str | None) -> Cookie:
        caller = await self._gate.authenticate(token, address)
        return await self.admit(caller.name, "token", address, parent=caller.token_id)

    async def with_invite(self, code: str, address: str | None) -> Cookie:
        async with self._redeeming:
            caller = await self._gate.authenticate(code, address, "invite")
            cookie = await self.admit(caller.name, "invite", address)
            await asyncio.to_thread(self._tokens.revoke, caller.token_id)
        return cookie

    async def admit(
        self,
        user: str,
        method: SignInMethod,
        address: str | None,
        seconds: float = BROWSER_SECONDS,
        parent: str | None = None,
    ) -> Cookie:
        new = NewToken.draw()
        await self._audit.record(
            SignInSucceeded(user=user, method=method, address=address, token_id=new.id)
        )
        label = f"Signed in by {'single sign-on' if method == 'oidc' else method}"
        lasts = await asyncio.to_thread(
            self._tokens.add, new, user, label, seconds, "browser", parent
        )
        return Cookie(new.token, lasts)

    async def sign_out(self, cookie: str) -> None:
        caller = self._tokens.recognize(cookie, "browser")
        if isinstance(caller, Caller):
            await asyncio.to_thread(self._tokens.revoke, caller.token_id)
            with suppress(UnavailableError):  # Taking access away never waits for the log.
                await self._audit.record(SignedOut(user=caller.name, token_id=caller.token_id))

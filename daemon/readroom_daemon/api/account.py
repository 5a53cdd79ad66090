"""Routes for the caller's own tokens and audit trail."""

from msgspec import Struct

from readroom_daemon.accounts.lifetimes import TOKEN_DAYS
from readroom_daemon.accounts.own_account import Me, OwnAccount, TokenList, TrailQuery
from readroom_daemon.api.routing import Context, Routes
from readroom_daemon.audit.query import Matches
from readroom_daemon.store.tokens import NewToken

routes = Routes[OwnAccount]()


class TokenRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """What a new token is for, and how long it lasts."""

    label: str = ""
    days: float = TOKEN_DAYS


@routes.on("GET", "/api/v1/me", gives=Me)
async def me(account: OwnAccount, context: Context[None]) -> Me:
    """Say who the caller is."""
    return account.describe(context.caller)


@routes.on("GET", "/api/v1/me/tokens", gives=TokenList)
async def list_tokens(account: OwnAccount, context: Context[None]) -> TokenList:
    """List the caller's tokens and signed-in browsers."""
    return await account.tokens(context.caller)


@routes.on("POST", "/api/v1/me/tokens", takes=TokenRequest, gives=NewToken, status=201)
async def create_token(account: OwnAccount, context: Context[TokenRequest]) -> NewToken:
    """Create a token. It is shown only this once."""
    return await account.create_token(context.caller, context.input.label, context.input.days)


@routes.on("DELETE", "/api/v1/me/tokens/{id}", status=204)
async def revoke_token(account: OwnAccount, context: Context[None]) -> None:
    """Revoke one of the caller's tokens, or sign one of their browsers out."""
    await account.revoke_token(context.caller, context["id"])


@routes.on("GET", "/api/v1/me/audit", takes=TrailQuery, gives=Matches)
async def own_trail(account: OwnAccount, context: Context[TrailQuery]) -> Matches:
    """List the caller's audit records, the newest first, as far as their grants now reach."""
    return await account.trail(context.caller, context.input)

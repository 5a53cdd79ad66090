"""Routes for the caller's own tokens and audit trail."""

from typing import Annotated

from msgspec import Meta, Struct

from readroom_daemon.accounts.lifetimes import TOKEN_DAYS
from readroom_daemon.accounts.own_account import OwnAccount, TokenList
from readroom_daemon.api.routing import Context, Routes
from readroom_daemon.audit.query import Matches
from readroom_daemon.store.tokens import NewToken

routes = Routes()


class TokenRequest(Struct, frozen=True, forbid_unknown_fields=True):
    label: str = ""
    days: float = TOKEN_DAYS


class TrailQuery(Struct, frozen=True, forbid_unknown_fields=True):
    event: str | None = None
    """A whole name, or the part before the dot."""
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


@routes.on("GET", "/api/v1/me/tokens", gives=TokenList)
async def list_tokens(context: Context[None]) -> TokenList:
    """List the caller's tokens and signed-in browsers."""
    return OwnAccount(context.service, context.caller).tokens()


@routes.on("POST", "/api/v1/me/tokens", takes=TokenRequest, gives=NewToken, status=201)
async def create_token(context: Context[TokenRequest]) -> NewToken:
    """Create a token. It is shown only this once."""
    wanted = context.input
    return await OwnAccount(context.service, context.caller).create_token(wanted.label, wanted.days)


@routes.on("DELETE", "/api/v1/me/tokens/{id}", status=204)
async def revoke_token(context: Context[None]) -> None:
    """Revoke one of the caller's tokens, or sign one of their browsers out."""
    await OwnAccount(context.service, context.caller).revoke_token(context["id"])


@routes.on("GET", "/api/v1/me/audit", takes=TrailQuery, gives=Matches)
async def own_trail(context: Context[TrailQuery]) -> Matches:
    """List the caller's audit records, the newest first, as far as their grants now reach."""
    wanted = context.input
    return await OwnAccount(context.service, context.caller).trail(wanted.event, wanted.limit)

"""What a user may see and change of their own account."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.accounts.changes import AccountChanges
from readroom_daemon.audit import query
from readroom_daemon.audit.reader import AuditReader
from readroom_daemon.core.caller import Caller, Role
from readroom_daemon.core.home import Home
from readroom_daemon.store.async_store import AsyncStore
from readroom_daemon.store.tokens import NewToken, Token
from readroom_policies.paths import PathRules

# These would tell how busy everyone else is.
CHAIN_FIELDS = {"seq", "prev", "mac"}


class Me(Struct, frozen=True):
    """Who the caller is."""

    name: str
    role: Role
    models: list[str]
    """Those that a session may choose, the default first."""


class TrailQuery(Struct, frozen=True, forbid_unknown_fields=True):
    """Which audit records to list."""

    event: str | None = None
    """A whole name, or the part before the dot."""
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


class TokenList(Struct, frozen=True):
    """The caller's tokens."""

    tokens: list[Token]
    """Those that still work, browsers' cookies and unused invites included."""
    current: str
    """The id of the one that made this request."""


@dataclass(frozen=True)
class OwnAccount:
    """The use cases of the account page."""

    store: AsyncStore
    changes: AccountChanges
    authorizer: Authorizer
    audit: AuditReader
    models: list[str]

    def describe(self, caller: Caller) -> Me:
        return Me(caller.name, caller.role, self.models)

    async def tokens(self, caller: Caller) -> TokenList:
        tokens = await self.store.read(lambda store: store.tokens.live(caller.name))
        return TokenList(tokens, caller.token_id)

    async def create_token(self, caller: Caller, label: str, days: float) -> NewToken:
        """One made by way of a token ends with that token, or a leak could renew itself."""
        parent = await self.store.read(lambda store: store.tokens.bearer_behind(caller.token_id))
        return await self.changes.make(
            caller, lambda editor: editor.create_token(caller.name, label, days, parent)
        )

    async def revoke_token(self, caller: Caller, token_id: str) -> None:
        await self.changes.make(
            caller, lambda editor: editor.revoke_token(token_id, owner=caller.name)
        )

    async def trail(self, caller: Caller, asked: TrailQuery) -> query.Matches:
        """It takes no filter by repo, path or text, which could confirm what is left out."""
        readable = await self.authorizer.readable(caller)
        rules = {name: access.rules for name, (_, access) in readable.items()}
        since = await self.store.read(lambda store: store.users.trail_start(caller.name))

        def search(home: Home) -> query.Matches:
            wanted = query.Filter(caller.name, event=asked.event, since=since)
            found = query.search(home, wanted, asked.limit)
            records = [_as_seen(each, rules) for each in _without_leavers_sessions(found.records)]
            return query.Matches(records, found.complete)

        return await self.audit.run(search)


def _without_leavers_sessions(records: list[query.Record]) -> list[query.Record]:
    """A removed user's sessions end a moment later, when the name may be a newcomer's already."""
    ended = (each for each in records if each["event"] == "session.ended")
    theirs = {each["session"] for each in ended if each["reason"] == "token_unknown"}
    return [each for each in records if each.get("session") not in theirs]


def _as_seen(record: query.Record, readable: dict[str, PathRules]) -> query.Record:
    """A user's own trail follows their present grants, and never tells denied from missing."""
    rules = readable.get(record.get("repo", ""))
    if record["event"] == "access.denied" or ("repo" in record and rules is None):
        return {name: record[name] for name in ("time", "user", "event")}
    seen = {name: value for name, value in record.items() if name not in CHAIN_FIELDS}
    if rules is None or rules.covers(PathRules.everything()):
        return seen
    seen.pop("question", None)  # It may date from a wider grant, and titles a blocked conversation.
    if "released" in seen:
        seen["released"] = [span for span in seen["released"] if rules.permits(span["path"])]
    if "listed" in seen:
        seen["listed"] = [path for path in seen["listed"] if rules.permits(path)]
    return seen

"""What a user may see and change of their own account."""

from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec import Struct

from readroom_daemon.accounts.changes import change_as
from readroom_daemon.app import Service
from readroom_daemon.audit import query
from readroom_daemon.core.home import Home
from readroom_daemon.store.tokens import Caller, NewToken, Token
from readroom_policies.paths import PathRules

# These would tell how busy everyone else is.
CHAIN_FIELDS = {"seq", "prev", "mac"}


class TokenList(Struct, frozen=True):
    tokens: list[Token]
    """Those that still work, browsers' cookies and unused invites included."""
    current: str
    """The id of the one that made this request."""


@dataclass(frozen=True)
class OwnAccount:
    service: Service
    caller: Caller

    def tokens(self) -> TokenList:
        return TokenList(live_tokens(self.service, self.caller.name), self.caller.token_id)

    async def create_token(self, label: str, days: float) -> NewToken:
        """One made by way of a token ends with that token, or a leak could renew itself."""
        parent = self.service.installation.tokens.bearer_behind(self.caller.token_id)
        return await change_as(
            self.caller,
            self.service.installation,
            lambda admin: admin.create_token(self.caller.name, label, days, parent),
        )

    async def revoke_token(self, token_id: str) -> None:
        await change_as(
            self.caller,
            self.service.installation,
            lambda admin: admin.revoke_token(token_id, owner=self.caller.name),
        )

    async def trail(self, event: str | None, limit: int) -> query.Matches:
        """It takes no filter by repo, path or text, which could confirm what is left out."""
        readable = await self.service.gate.readable(self.caller)
        rules = {name: access.rules for name, (_, access) in readable.items()}

        since = self.service.installation.users.trail_start(self.caller.name)

        def search(home: Home) -> query.Matches:
            wanted = query.Filter(self.caller.name, event=event, since=since)
            found = query.search(home, wanted, limit)
            records = [_as_seen(each, rules) for each in _without_leavers_sessions(found.records)]
            return query.Matches(records, found.complete)

        return await self.service.log_reading.run(search)


def live_tokens(service: Service, user: str | None = None) -> list[Token]:
    now = datetime.now(UTC)
    tokens = service.installation.tokens.all(user)
    return [token for token in tokens if not token.revoked and token.expires > now]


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

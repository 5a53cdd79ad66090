"""Searches, sums and checks of the whole audit log, for admins and auditors."""

from dataclasses import dataclass

from msgspec import Struct

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.accounts.own_account import TrailQuery
from readroom_daemon.admin.roles import READERS
from readroom_daemon.audit import query
from readroom_daemon.audit.reader import AuditReader
from readroom_daemon.audit.times import parse_since, parse_until
from readroom_daemon.audit.verify import Verification, verify
from readroom_daemon.core.caller import Caller


class AuditSearch(TrailQuery, frozen=True):
    """The conditions of a search, as they were typed."""

    user: str | None = None
    repo: str | None = None
    path: str | None = None
    text: str | None = None
    since: str | None = None
    """An age such as 7d, or an ISO date or time."""
    until: str | None = None


class UsageRows(Struct, frozen=True):
    """Use of the daemon, by day, user and repo."""

    usage: list[query.UsageRow]


@dataclass(frozen=True)
class AuditAdmin:
    """The use cases of the audit and usage pages."""

    authorizer: Authorizer
    reader: AuditReader

    async def search(self, caller: Caller, asked: AuditSearch) -> query.Matches:
        await self.authorizer.require_role(caller, *READERS)
        wanted = query.Filter(
            user=asked.user,
            repo=asked.repo,
            path=asked.path,
            event=asked.event,
            text=asked.text,
            since=parse_since(asked.since) if asked.since else None,
            until=parse_until(asked.until) if asked.until else None,
        )
        return await self.reader.run(lambda home: query.search(home, wanted, asked.limit))

    async def verification(self, caller: Caller) -> Verification:
        await self.authorizer.require_role(caller, *READERS)
        return await self.reader.run(verify)

    async def usage(self, caller: Caller, since: str) -> UsageRows:
        await self.authorizer.require_role(caller, *READERS)
        start = parse_since(since)
        return UsageRows(await self.reader.run(lambda home: query.usage(home, start)))

"""Routes for admins and auditors. An auditor may use only those that change nothing."""

from typing import Any

from msgspec import Struct

from readroom_daemon.admin.status import (
    Activity,
    Checks,
    ExcludeWarnings,
    Oversight,
    RepoStates,
    UsageRows,
    UserList,
)
from readroom_daemon.admin.users import Invite, Management
from readroom_daemon.api.account import TrailQuery
from readroom_daemon.api.routing import Context, Routes
from readroom_daemon.audit.query import Filter, Matches
from readroom_daemon.audit.times import parse_since, parse_until
from readroom_daemon.audit.verify import Verification
from readroom_daemon.repos.mirrors import SyncStatus
from readroom_daemon.store.users import Role, User

routes = Routes()


class LogQuery(TrailQuery, frozen=True):
    user: str | None = None
    repo: str | None = None
    path: str | None = None
    text: str | None = None
    since: str | None = None
    """An age such as 7d, or an ISO date or time."""
    until: str | None = None


class UsageQuery(Struct, frozen=True, forbid_unknown_fields=True):
    since: str = "30d"


class RoleChoice(Struct, frozen=True, forbid_unknown_fields=True):
    role: Role


class NewUser(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    role: Role = "member"


class DisabledChoice(Struct, frozen=True, forbid_unknown_fields=True):
    disabled: bool


async def _oversight(context: Context[Any]) -> Oversight:
    return await Oversight.of(context.service, context.caller)


async def _management(context: Context[Any]) -> Management:
    return await Management.of(context.service, context.caller)


@routes.on("GET", "/api/v1/admin/health", gives=Checks)
async def check_health(context: Context[None]) -> Checks:
    """Check the model, the sandbox runtime and the policy file."""
    return await (await _oversight(context)).checks()


@routes.on("GET", "/api/v1/admin/excludes", gives=ExcludeWarnings)
async def check_excludes(context: Context[None]) -> ExcludeWarnings:
    """Name each exclude that is misspelt, or matches no file."""
    return await (await _oversight(context)).idle_excludes()


@routes.on("GET", "/api/v1/admin/activity", gives=Activity)
async def show_activity(context: Context[None]) -> Activity:
    """Show the queue and the open sessions."""
    return (await _oversight(context)).activity()


@routes.on("GET", "/api/v1/admin/repos", gives=RepoStates)
async def list_all_repos(context: Context[None]) -> RepoStates:
    """List every repo, with its sync status and the snapshots being built."""
    return await (await _oversight(context)).repos()


@routes.on("POST", "/api/v1/admin/repos/{repo}/sync", gives=SyncStatus)
async def sync_repo(context: Context[None]) -> SyncStatus:
    """Fetch a mirrored repo now."""
    return await (await _management(context)).sync(context["repo"])


@routes.on("GET", "/api/v1/admin/users", gives=UserList)
async def list_users(context: Context[None]) -> UserList:
    """List the users, and what each may read."""
    return await (await _oversight(context)).people()


@routes.on("POST", "/api/v1/admin/users", takes=NewUser, gives=User, status=201)
async def add_user(context: Context[NewUser]) -> User:
    """Add a user."""
    return await (await _management(context)).add_user(context.input.name, context.input.role)


@routes.on("POST", "/api/v1/admin/invites", takes=NewUser, gives=Invite, status=201)
async def add_and_invite(context: Context[NewUser]) -> Invite:
    """Add a user and make their sign-in link, or do neither."""
    return await (await _management(context)).add_and_invite(context.input.name, context.input.role)


@routes.on("DELETE", "/api/v1/admin/users/{name}", status=204)
async def remove_user(context: Context[None]) -> None:
    """Remove another user for good, with their tokens, conversations and grants."""
    await (await _management(context)).remove_user(context["name"])


@routes.on("PUT", "/api/v1/admin/users/{name}/role", takes=RoleChoice, gives=User)
async def set_role(context: Context[RoleChoice]) -> User:
    """Change another user's role."""
    return await (await _management(context)).set_role(context["name"], context.input.role)


@routes.on("PUT", "/api/v1/admin/users/{name}/standing", takes=DisabledChoice, gives=User)
async def set_standing(context: Context[DisabledChoice]) -> User:
    """Disable or enable another user."""
    return await (await _management(context)).set_disabled(context["name"], context.input.disabled)


@routes.on("POST", "/api/v1/admin/users/{name}/invites", gives=Invite, status=201)
async def invite_user(context: Context[None]) -> Invite:
    """Make a sign-in link for a user who has no sign-in and no grant yet."""
    return await (await _management(context)).invite(context["name"])


@routes.on("DELETE", "/api/v1/admin/users/{name}/invites", status=204)
async def withdraw_invites(context: Context[None]) -> None:
    """Withdraw a user's unused invites."""
    await (await _management(context)).withdraw_invites(context["name"])


@routes.on("GET", "/api/v1/admin/audit", takes=LogQuery, gives=Matches)
async def search_log(context: Context[LogQuery]) -> Matches:
    """Search the audit log, the newest records first."""
    oversight, asked = await _oversight(context), context.input
    wanted = Filter(
        *(asked.user, asked.repo, asked.path, asked.event, asked.text),
        since=parse_since(asked.since) if asked.since else None,
        until=parse_until(asked.until) if asked.until else None,
    )
    return await oversight.search(wanted, asked.limit)


@routes.on("GET", "/api/v1/admin/audit/verification", gives=Verification)
async def verify_log(context: Context[None]) -> Verification:
    """Check every record of the audit log."""
    return await (await _oversight(context)).verification()


@routes.on("GET", "/api/v1/admin/usage", takes=UsageQuery, gives=UsageRows)
async def sum_usage(context: Context[UsageQuery]) -> UsageRows:
    """Sum questions, tool calls and model use by UTC day, user and repo."""
    return await (await _oversight(context)).usage(parse_since(context.input.since))

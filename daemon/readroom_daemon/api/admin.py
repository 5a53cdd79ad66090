"""Routes for admins and auditors. An auditor may use only those that change nothing."""

from msgspec import Struct

from readroom_daemon.admin.audit import AuditAdmin, AuditSearch, UsageRows
from readroom_daemon.admin.repos import ExcludeWarnings, RepoAdmin, RepoStates
from readroom_daemon.admin.status import Activity, Checks, Status
from readroom_daemon.admin.users import Invite, UserAdmin, UserList
from readroom_daemon.api.routing import Context, Routes
from readroom_daemon.audit.query import Matches
from readroom_daemon.audit.verify import Verification
from readroom_daemon.core.caller import Role
from readroom_daemon.repos.mirrors import SyncStatus
from readroom_daemon.store.users import User

status_routes = Routes[Status]()
repo_routes = Routes[RepoAdmin]()
user_routes = Routes[UserAdmin]()
audit_routes = Routes[AuditAdmin]()


class UsageQuery(Struct, frozen=True, forbid_unknown_fields=True):
    """The period to sum."""

    since: str = "30d"


class RoleChoice(Struct, frozen=True, forbid_unknown_fields=True):
    """A user's new role."""

    role: Role


class NewUser(Struct, frozen=True, forbid_unknown_fields=True):
    """A user to add."""

    name: str
    role: Role = "member"


class DisabledChoice(Struct, frozen=True, forbid_unknown_fields=True):
    """Whether a user is to be shut out."""

    disabled: bool


@status_routes.on("GET", "/api/v1/admin/health", gives=Checks)
async def check_health(status: Status, context: Context[None]) -> Checks:
    """Check the model, the sandbox runtime and the policy file."""
    return await status.checks(context.caller)


@repo_routes.on("GET", "/api/v1/admin/excludes", gives=ExcludeWarnings)
async def check_excludes(admin: RepoAdmin, context: Context[None]) -> ExcludeWarnings:
    """Name each exclude that is misspelt, or matches no file."""
    return await admin.exclude_warnings(context.caller)


@status_routes.on("GET", "/api/v1/admin/activity", gives=Activity)
async def show_activity(status: Status, context: Context[None]) -> Activity:
    """Show the queue and the open sessions."""
    return await status.activity(context.caller)


@repo_routes.on("GET", "/api/v1/admin/repos", gives=RepoStates)
async def list_all_repos(admin: RepoAdmin, context: Context[None]) -> RepoStates:
    """List every repo, with its sync status and the snapshots being built."""
    return await admin.states(context.caller)


@repo_routes.on("POST", "/api/v1/admin/repos/{repo}/sync", gives=SyncStatus)
async def sync_repo(admin: RepoAdmin, context: Context[None]) -> SyncStatus:
    """Fetch a mirrored repo now."""
    return await admin.sync(context.caller, context["repo"])


@user_routes.on("GET", "/api/v1/admin/users", gives=UserList)
async def list_users(admin: UserAdmin, context: Context[None]) -> UserList:
    """List the users, and what each may read."""
    return await admin.users(context.caller)


@user_routes.on("POST", "/api/v1/admin/users", takes=NewUser, gives=User, status=201)
async def add_user(admin: UserAdmin, context: Context[NewUser]) -> User:
    """Add a user."""
    return await admin.add(context.caller, context.input.name, context.input.role)


@user_routes.on("POST", "/api/v1/admin/invites", takes=NewUser, gives=Invite, status=201)
async def add_and_invite(admin: UserAdmin, context: Context[NewUser]) -> Invite:
    """Add a user and make their sign-in link, or do neither."""
    return await admin.add_and_invite(context.caller, context.input.name, context.input.role)


@user_routes.on("DELETE", "/api/v1/admin/users/{name}", status=204)
async def remove_user(admin: UserAdmin, context: Context[None]) -> None:
    """Remove another user for good, with their tokens, conversations and grants."""
    await admin.remove(context.caller, context["name"])


@user_routes.on("PUT", "/api/v1/admin/users/{name}/role", takes=RoleChoice, gives=User)
async def set_role(admin: UserAdmin, context: Context[RoleChoice]) -> User:
    """Change another user's role."""
    return await admin.set_role(context.caller, context["name"], context.input.role)


@user_routes.on("PUT", "/api/v1/admin/users/{name}/standing", takes=DisabledChoice, gives=User)
async def set_standing(admin: UserAdmin, context: Context[DisabledChoice]) -> User:
    """Disable or enable another user."""
    return await admin.set_disabled(context.caller, context["name"], context.input.disabled)


@user_routes.on("POST", "/api/v1/admin/users/{name}/invites", gives=Invite, status=201)
async def invite_user(admin: UserAdmin, context: Context[None]) -> Invite:
    """Make a sign-in link for a user who has no sign-in and no grant yet."""
    return await admin.invite(context.caller, context["name"])


@user_routes.on("DELETE", "/api/v1/admin/users/{name}/invites", status=204)
async def withdraw_invites(admin: UserAdmin, context: Context[None]) -> None:
    """Withdraw a user's unused invites."""
    await admin.withdraw_invites(context.caller, context["name"])


@audit_routes.on("GET", "/api/v1/admin/audit", takes=AuditSearch, gives=Matches)
async def search_log(admin: AuditAdmin, context: Context[AuditSearch]) -> Matches:
    """Search the audit log, the newest records first."""
    return await admin.search(context.caller, context.input)


@audit_routes.on("GET", "/api/v1/admin/audit/verification", gives=Verification)
async def verify_log(admin: AuditAdmin, context: Context[None]) -> Verification:
    """Check every record of the audit log."""
    return await admin.verification(context.caller)


@audit_routes.on("GET", "/api/v1/admin/usage", takes=UsageQuery, gives=UsageRows)
async def sum_usage(admin: AuditAdmin, context: Context[UsageQuery]) -> UsageRows:
    """Sum questions, tool calls and model use by UTC day, user and repo."""
    return await admin.usage(context.caller, context.input.since)

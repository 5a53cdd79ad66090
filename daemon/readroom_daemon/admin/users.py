"""Users, as admins see and change them. Grants are not here, so that no role leads to code."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from msgspec import Struct

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.access.source import PolicySource
from readroom_daemon.accounts.changes import AccountChanges
from readroom_daemon.accounts.editor import AccountEditor, invite_link
from readroom_daemon.accounts.lifetimes import INVITE_HOURS
from readroom_daemon.admin.roles import READERS
from readroom_daemon.core.caller import Caller, Role
from readroom_daemon.core.errors import ConflictError
from readroom_daemon.core.settings import ServerSettings
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.store.async_store import AsyncStore
from readroom_daemon.store.tokens import Token
from readroom_daemon.store.users import User
from readroom_policies.policy import Policy, Principal

T = TypeVar("T")


class ReadableRepo(Struct, frozen=True):
    """What a user may read in one repo."""

    repo: str
    paths: tuple[str, ...]
    exclude: tuple[str, ...]
    history: bool
    through: list[str]
    """The users and groups to which the grants are made."""


class UserAccess(Struct, frozen=True):
    """A user, with how they can sign in and what they may read."""

    name: str
    role: Role
    disabled: bool
    can_sign_in: bool
    invites: list[str]
    """The ids of their unused invites."""
    reads: list[ReadableRepo]
    in_policy: bool
    """The policy names them, so only the host can invite them."""
    groups_unknown: bool
    """Their provider withheld their groups, so the excludes of all of its groups apply."""


class UserList(Struct, frozen=True):
    """Every user."""

    users: list[UserAccess]


class Invite(Struct, frozen=True):
    """A link that signs one browser in, and how long it lasts."""

    link: str
    hours: float


@dataclass(frozen=True, kw_only=True)
class UserAdmin:
    """The use cases of the admin's page of users."""

    authorizer: Authorizer
    policy: PolicySource
    store: AsyncStore
    changes: AccountChanges
    sessions: Sessions
    server: ServerSettings

    async def users(self, caller: Caller) -> UserList:
        await self.authorizer.require_role(caller, *READERS)
        users, tokens = await self.store.read(
            lambda store: (store.users.all(), store.tokens.live())
        )
        return await asyncio.to_thread(_user_list, await self.policy.current(), users, tokens)

    async def add(self, caller: Caller, name: str, role: Role) -> User:
        return await self._change(
            caller, lambda editor: editor.add_user(name, role, exist_ok=False)
        )

    async def add_and_invite(self, caller: Caller, name: str, role: Role) -> Invite:
        code = await self._change(caller, lambda editor: editor.add_and_invite(name, role))
        return Invite(invite_link(self.server, code), INVITE_HOURS)

    async def invite(self, caller: Caller, name: str) -> Invite:
        code = await self._change(caller, lambda editor: editor.invite(name))
        return Invite(invite_link(self.server, code), INVITE_HOURS)

    async def withdraw_invites(self, caller: Caller, name: str) -> None:
        await self._change(caller, lambda editor: editor.withdraw_invites(name))

    async def remove(self, caller: Caller, name: str) -> None:
        await self._change(caller, lambda editor: editor.remove_user(name), other=name)
        await self.sessions.review_all()

    async def set_role(self, caller: Caller, name: str, role: Role) -> User:
        return await self._change(caller, lambda editor: editor.set_role(name, role), other=name)

    async def set_disabled(self, caller: Caller, name: str, disabled: bool) -> User:
        change = AccountEditor.disable_user if disabled else AccountEditor.enable_user
        return await self._change(caller, lambda editor: change(editor, name), other=name)

    async def _change(
        self, caller: Caller, change: Callable[[AccountEditor], T], other: str | None = None
    ) -> T:
        """`other` names a user who must not be the caller."""
        await self.authorizer.require_role(caller, "admin")
        if other is not None:
            user = await self.store.read(lambda store: store.users.get(other))
            if user.name == caller.name:
                raise ConflictError(
                    "own_account",
                    "That would lock you out. Ask another admin, or use `readroom user`.",
                )
        return await self.changes.make(caller, change)


def _user_list(policy: Policy, users: list[User], tokens: list[Token]) -> UserList:
    invites: dict[str, list[str]] = {}
    holders, named = set(), policy.named_users()
    for token in tokens:
        if token.kind == "invite":
            invites.setdefault(token.user, []).append(token.id)
        else:
            holders.add(token.user)
    return UserList(
        [
            UserAccess(
                name=user.name,
                role=user.role,
                disabled=user.disabled,
                can_sign_in=user.name in holders or user.account is not None,
                invites=invites.get(user.name, []),
                reads=_reads(policy, user.principal),
                in_policy=user.name.lower() in named,
                groups_unknown=user.groups_unknown,
            )
            for user in users
        ]
    )


def _reads(policy: Policy, principal: Principal) -> list[ReadableRepo]:
    return [
        ReadableRepo(
            repo=repo,
            paths=access.rules.paths,
            exclude=access.rules.exclude,
            history=access.has_history(),
            through=policy.granted_through(principal, repo),
        )
        for repo, access in policy.readable(principal).items()
    ]

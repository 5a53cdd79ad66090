"""What only an admin may change. Grants are not here, so that no role leads to code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

from msgspec import Struct

from readroom_daemon.accounts.changes import change_as
from readroom_daemon.accounts.editor import Administration, invite_link
from readroom_daemon.accounts.lifetimes import INVITE_HOURS
from readroom_daemon.accounts.own_account import live_tokens
from readroom_daemon.app import Service
from readroom_daemon.core.errors import ConflictError, NotFoundError
from readroom_daemon.repos.mirrors import SyncStatus
from readroom_daemon.store.tokens import Caller
from readroom_daemon.store.users import Role, User

T = TypeVar("T")


class Invite(Struct, frozen=True):
    link: str
    hours: float


@dataclass(frozen=True)
class Management:
    _service: Service
    _caller: Caller

    @classmethod
    async def of(cls, service: Service, caller: Caller) -> Self:
        await service.gate.require_role(caller, "admin")
        return cls(service, caller)

    async def add_user(self, name: str, role: Role) -> User:
        return await self._change(lambda admin: admin.add_user(name, role, exist_ok=False))

    async def add_and_invite(self, name: str, role: Role) -> Invite:
        return self._invite_by(await self._change(lambda admin: admin.add_and_invite(name, role)))

    async def remove_user(self, name: str) -> None:
        self._require_another(name)
        await self._change(lambda admin: admin.remove_user(name))
        await self._service.sessions.review_all()

    async def set_role(self, name: str, role: Role) -> User:
        self._require_another(name)
        return await self._change(lambda admin: admin.set_role(name, role))

    async def set_disabled(self, name: str, disabled: bool) -> User:
        self._require_another(name)
        return await self._change(
            lambda admin: admin.disable_user(name) if disabled else admin.enable_user(name)
        )

    async def invite(self, name: str) -> Invite:
        return self._invite_by(await self._change(lambda admin: admin.invite(name)))

    async def withdraw_invites(self, name: str) -> None:
        def withdraw(admin: Administration) -> None:
            for token in live_tokens(self._service, admin.users.get(name).name):
                if token.kind == "invite":
                    admin.revoke_token(token.id)

        await self._change(withdraw)

    async def sync(self, name: str) -> SyncStatus:
        repo = (await self._service.policy.current()).repos.get(name)
        if repo is None:
            raise NotFoundError("repo_not_found", "There is no such repo. Check its name.")
        await self._change(lambda admin: admin.record("repo sync", None, name))
        return await self._service.sources.sync(name, repo)

    def _invite_by(self, code: str) -> Invite:
        return Invite(invite_link(self._service.installation.settings.server, code), INVITE_HOURS)

    async def _change(self, change: Callable[[Administration], T]) -> T:
        return await change_as(self._caller, self._service.installation, change)

    def _require_another(self, name: str) -> None:
        if self._service.installation.users.get(name).name == self._caller.name:
            raise ConflictError(
                "own_account", "That would lock you out. Ask another admin, or use `readroom user`."
            )

"""What admins and auditors see: the daemon's state and its log, but never code or answers."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from msgspec import Struct

from readroom_daemon.access.policy_file import set_aside_notes
from readroom_daemon.accounts.own_account import live_tokens
from readroom_daemon.app import Service
from readroom_daemon.audit import query
from readroom_daemon.audit.verify import Verification, verify
from readroom_daemon.llm.queue import QueueStatus
from readroom_daemon.repos.exclude_check import misspellings, unmatched_excludes
from readroom_daemon.repos.mirrors import SyncStatus
from readroom_daemon.snapshots.snapshot import Progress
from readroom_daemon.store.tokens import Caller
from readroom_daemon.store.users import Role
from readroom_policies.policy import Policy, Principal
from readroom_sandbox.host.runtime import SandboxError

CHECK_SECONDS = 10


class Check(Struct, frozen=True):
    ok: bool
    detail: str


class Checks(Struct, frozen=True):
    model: Check
    sandbox: Check
    policy: Check


class OpenSession(Struct, frozen=True):
    user: str
    repo: str
    ref: str | None
    commit: str
    asking: bool
    idle_seconds: float


class Activity(Struct, frozen=True):
    queue: QueueStatus
    sessions: list[OpenSession]


class RepoState(Struct, frozen=True):
    name: str
    source: str
    ref: str | None
    sync: SyncStatus | None
    """None for a source that is read in place."""
    builds: list[Progress]


class RepoStates(Struct, frozen=True):
    repos: list[RepoState]


class ReadableRepo(Struct, frozen=True):
    repo: str
    paths: tuple[str, ...]
    exclude: tuple[str, ...]
    history: bool
    through: list[str]
    """The users and groups to which the grants are made."""


class UserAccess(Struct, frozen=True):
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
    users: list[UserAccess]


class ExcludeWarnings(Struct, frozen=True):
    warnings: list[str]
    """One for each exclude that is misspelt, matches no file, or cannot be checked."""


class UsageRows(Struct, frozen=True):
    usage: list[query.UsageRow]


@dataclass(frozen=True)
class Oversight:
    _service: Service

    @classmethod
    async def of(cls, service: Service, caller: Caller) -> Self:
        await service.gate.require_role(caller, "admin", "auditor")
        return cls(service)

    async def checks(self) -> Checks:
        model, sandbox, policy = await asyncio.gather(
            self._service.agent.health(), self._sandbox(), self._service.policy.current()
        )
        name = self._service.installation.settings.model.name
        return Checks(
            Check(model.ready, model.problem or f"Ollama has {name}."),
            sandbox,
            self._policy(policy),
        )

    async def idle_excludes(self) -> ExcludeWarnings:
        policy = await self._service.policy.current()
        unmatched = await unmatched_excludes(policy, self._service.sources, guessing=False)
        return ExcludeWarnings([*misspellings(policy), *map(str, unmatched)])

    def activity(self) -> Activity:
        sessions = [
            OpenSession(
                *(each.user, each.scope.repo, each.scope.ref, each.scope.commit),
                asking=each.asking.locked(),
                idle_seconds=each.idle_seconds,
            )
            for each in self._service.sessions
        ]
        return Activity(self._service.agent.queue.status(), sessions)

    async def repos(self) -> RepoStates:
        policy = await self._service.policy.current()
        pending = self._service.snapshots.pending.values()
        return RepoStates(
            [
                RepoState(
                    *(name, repo.source, repo.ref, self._service.sources.status(repo)),
                    builds=[each.progress for each in pending if each.source == repo.source],
                )
                for name, repo in sorted(policy.repos.items())
            ]
        )

    async def people(self) -> UserList:
        return await asyncio.to_thread(self._people, await self._service.policy.current())

    async def search(self, wanted: query.Filter, limit: int) -> query.Matches:
        return await self._service.log_reading.run(lambda home: query.search(home, wanted, limit))

    async def verification(self) -> Verification:
        return await self._service.log_reading.run(verify)

    async def usage(self, since: datetime) -> UsageRows:
        return UsageRows(await self._service.log_reading.run(lambda home: query.usage(home, since)))

    def _policy(self, policy: Policy) -> Check:
        problem, path = self._service.policy.problem, self._service.installation.home.policy
        problems = [*filter(None, [problem]), *misspellings(policy), *set_aside_notes(path)]
        return Check(not problems, " ".join(problems) or "policy.toml is in force.")

    async def _sandbox(self) -> Check:
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                return Check(True, await self._service.runtime.prepare())
        except SandboxError as error:
            return Check(False, str(error))
        except TimeoutError:
            return Check(False, f"The runtime did not answer within {CHECK_SECONDS} seconds.")

    def _people(self, policy: Policy) -> UserList:
        invites: dict[str, list[str]] = {}
        holders, named = set(), policy.named_users()
        for token in live_tokens(self._service):
            if token.kind == "invite":
                invites.setdefault(token.user, []).append(token.id)
            else:
                holders.add(token.user)
        return UserList(
            [
                UserAccess(
                    *(user.name, user.role, user.disabled),
                    can_sign_in=user.name in holders or user.account is not None,
                    invites=invites.get(user.name, []),
                    reads=_reads(policy, user.principal),
                    in_policy=user.name.lower() in named,
                    groups_unknown=user.groups_unknown,
                )
                for user in self._service.installation.users.all()
            ]
        )


def _reads(policy: Policy, principal: Principal) -> list[ReadableRepo]:
    return [
        ReadableRepo(
            *(repo, access.rules.paths, access.rules.exclude),
            history=access.history is not None,
            through=policy.routes(principal, repo),
        )
        for repo, access in policy.readable(principal).items()
    ]

"""The daemon's health and activity, for admins and auditors. It shows no code and no answer."""

import asyncio
from dataclasses import dataclass

from msgspec import Struct

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.access.source import PolicySource
from readroom_daemon.admin.roles import READERS
from readroom_daemon.core.caller import Caller
from readroom_daemon.llm.models import Models
from readroom_daemon.llm.queue import FairQueue, QueueStatus
from readroom_daemon.repos.exclude_check import misspelling_warnings
from readroom_daemon.sessions.sessions import Sessions
from readroom_sandbox.host.runtime import Runtime, SandboxError

CHECK_SECONDS = 10


class Check(Struct, frozen=True):
    """Whether one part works, and what was found."""

    ok: bool
    detail: str


class Checks(Struct, frozen=True):
    """The parts that every question depends on."""

    model: Check
    sandbox: Check
    policy: Check


class OpenSession(Struct, frozen=True):
    """A session, as an admin sees it."""

    user: str
    repo: str
    ref: str | None
    commit: str
    asking: bool
    idle_seconds: float


class Activity(Struct, frozen=True):
    """Who is using the daemon now."""

    queue: QueueStatus
    sessions: list[OpenSession]


@dataclass(frozen=True, kw_only=True)
class Status:
    """The use cases of the status page."""

    authorizer: Authorizer
    models: Models
    queue: FairQueue
    runtime: Runtime
    policy: PolicySource
    sessions: Sessions

    async def checks(self, caller: Caller) -> Checks:
        await self.authorizer.require_role(caller, *READERS)
        model, sandbox, policy = await asyncio.gather(
            self._model(), self._sandbox(), self._policy()
        )
        return Checks(model, sandbox, policy)

    async def activity(self, caller: Caller) -> Activity:
        await self.authorizer.require_role(caller, *READERS)
        sessions = [
            OpenSession(
                user=each.user,
                repo=each.scope.repo,
                ref=each.scope.ref,
                commit=each.scope.commit,
                asking=each.asking.locked(),
                idle_seconds=each.idle_seconds,
            )
            for each in self.sessions
        ]
        return Activity(self.queue.status(), sessions)

    async def _model(self) -> Check:
        health = await self.models.health()
        return Check(health.ready, health.problem or f"Ollama has {self.models.default}.")

    async def _policy(self) -> Check:
        mistakes = misspelling_warnings(await self.policy.current())
        problems = [*filter(None, [self.policy.problem]), *mistakes, *self.policy.warnings()]
        return Check(not problems, " ".join(problems) or "policy.toml is in force.")

    async def _sandbox(self) -> Check:
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                return Check(True, await self.runtime.prepare())
        except SandboxError as error:
            return Check(False, str(error))
        except TimeoutError:
            return Check(False, f"The runtime did not answer within {CHECK_SECONDS} seconds.")

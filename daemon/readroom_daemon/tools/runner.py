"""Every tool call, whoever makes it: authorize, run, record, and only then release the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import msgspec

from readroom_daemon.access.source import PolicySource
from readroom_daemon.audit.events import ToolCalled, ToolCaller
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import InvalidError, NotFoundError
from readroom_daemon.core.reasons import ToolOutcome
from readroom_daemon.core.sandbox_errors import explaining_sandbox_faults
from readroom_daemon.repos.sources import Sources
from readroom_daemon.sessions.pool import SandboxPool
from readroom_daemon.sessions.session import Session
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.snapshots.page_cache import PageCache
from readroom_daemon.tools.context import ToolContext
from readroom_daemon.tools.registry import TOOLS, tools_for
from readroom_sandbox.host.runtime import SandboxError
from readroom_sandbox.protocol.wire import Call, R, RefusedError, Result, Span


@dataclass(frozen=True, kw_only=True)
class ToolRunner:
    """Runs calls in sessions. A user's session must come straight from `Sessions`, reviewed."""

    sessions: Sessions
    pool: SandboxPool
    policy: PolicySource
    sources: Sources
    page_cache: PageCache
    audit: AuditLog
    seconds: float

    async def call(self, caller: Caller, session_id: str, tool: str, arguments: object) -> Result:
        """A user's own call of a tool by its name, with no model involved."""
        return await self.call_in(await self.sessions.get(caller, session_id), tool, arguments)

    async def call_in(self, session: Session, tool: str, arguments: object) -> Result:
        offered = tools_for([session.scope.access])
        if tool not in offered:
            await self.note_rejected(session, "user", tool, arguments)
            raise NotFoundError("tool_not_found", f"This session's tools are {', '.join(offered)}.")
        try:
            call: Call[Result] = offered[tool].call.from_arguments(arguments)
        except msgspec.ValidationError as invalid:
            await self.note_rejected(session, "user", tool, arguments)
            raise InvalidError("invalid_arguments", f"{invalid}.") from None
        return await self._run_for_user(session, call)

    async def present(self, caller: Caller, session_id: str, call: Call[R]) -> R:
        """A call that lays text out for the web app. It is recorded as a tool call is."""
        return await self._run_for_user(await self.sessions.get(caller, session_id), call)

    async def run(self, session: Session, by: ToolCaller, call: Call[R]) -> R:
        session.require_open()
        record = partial(self._record, session, by, call.tool_name(), call)
        try:
            result = await self._execute(session, call)
        except RefusedError as refused:
            await record(refused.refusal.code, listed=refused.refusal.names)
            raise
        except SandboxError:
            await record("sandbox_lost")
            raise
        await record("ok", result.released(), result.names())
        return result

    async def note_rejected(
        self, session: Session, by: ToolCaller, tool: str, arguments: object
    ) -> None:
        if tool in tools_for([session.scope.access]):
            await self._record(session, by, tool, arguments, "invalid_arguments")
        else:  # An invented name is free text too.
            await self._record(session, by, "unknown", (tool, arguments), "unknown_tool")

    async def _run_for_user(self, session: Session, call: Call[R]) -> R:
        with explaining_sandbox_faults():
            async with session.working():
                return await self.run(session, "user", call)

    async def _execute(self, session: Session, call: Call[R]) -> R:
        tool = TOOLS.get(call.tool_name())
        if tool and tool.execute:
            context = ToolContext(session, self.seconds, self.policy, self.sources, self.pool)
            return cast(R, await tool.execute(context, call))
        self.page_cache.fill(session.snapshot)
        return await session.worker.call(call, self.seconds)

    async def _record(
        self,
        session: Session,
        by: ToolCaller,
        tool: str,
        arguments: object,
        outcome: ToolOutcome,
        released: Sequence[Span] = (),
        listed: Sequence[str] = (),
    ) -> None:
        await self.audit.record(
            ToolCalled(
                **session.audit_fields,
                tool=tool,
                caller=by,
                arguments=self.audit.digest(repr(arguments)),
                outcome=outcome,
                released=list(released),
                listed=list(listed),
            )
        )


class SessionToolbox:
    """The model's tools in one session. A question takes long, so each call is authorized anew."""

    def __init__(self, runner: ToolRunner, session: Session) -> None:
        self.tools = tools_for([session.scope.access])
        self._runner = runner
        self._session = session

    async def run(self, call: Call[R]) -> R:
        await self._runner.sessions.review(self._session)
        return await self._runner.run(self._session, "agent", call)

    async def note_rejected(self, tool: str, arguments: object) -> None:
        await self._runner.note_rejected(self._session, "agent", tool, arguments)

"""Every tool call, whoever makes it: authorize, run, record, and only then release."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, cast

import msgspec

from readroom_daemon.audit.events import ToolCalled
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.audit.reasons import ToolOutcome
from readroom_daemon.core.errors import InvalidError, NotFoundError
from readroom_daemon.core.sandbox_errors import explaining_sandbox_faults
from readroom_daemon.sessions.session import Session
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.snapshots.page_cache import PageCache
from readroom_daemon.store.tokens import Caller
from readroom_daemon.tools.history import Histories
from readroom_sandbox.host.runtime import SandboxError
from readroom_sandbox.protocol.history import History, HistoryResult
from readroom_sandbox.protocol.tools import TOOLS
from readroom_sandbox.protocol.wire import Call, R, RefusedError, Result, Span

# History comes last, so that prompts with and without it start alike.
ALL_TOOLS: Mapping[str, type[Call[Any]]] = {**TOOLS, History.tool_name(): History}


@dataclass(frozen=True)
class Tools:
    sessions: Sessions
    histories: Histories
    page_cache: PageCache
    audit: AuditLog
    seconds: float

    def toolbox(self, session: Session, caller: Literal["user", "agent"]) -> "SessionToolbox":
        return SessionToolbox(self, session, caller)

    async def call(self, caller: Caller, session_id: str, tool: str, arguments: object) -> Result:
        """A user's own call, with no model involved."""
        session = await self.sessions.get(caller, session_id)
        call: Call[Result] = await _validated(self.toolbox(session, "user"), tool, arguments)
        return await self.run(session, call)

    async def run(self, session: Session, call: Call[R]) -> R:
        with explaining_sandbox_faults():
            async with session.working():
                return await self.toolbox(session, "user").run(call)


@dataclass(frozen=True)
class SessionToolbox:
    _owner: Tools
    _session: Session
    _caller: Literal["user", "agent"]

    @property
    def tools(self) -> Mapping[str, type[Call[Any]]]:
        return TOOLS if self._session.scope.access.history is None else ALL_TOOLS

    async def run(self, call: Call[R]) -> R:
        await self._owner.sessions.review(self._session)
        self._session.require_open()
        try:
            result = await self._execute(call)
        except RefusedError as refused:
            await self._record(call.tool_name(), call, refused.refusal.code)
            raise
        except SandboxError:
            await self._record(call.tool_name(), call, "sandbox_lost")
            raise
        await self._record(call.tool_name(), call, "ok", result)
        return result

    async def note_rejected(self, tool: str, arguments: object) -> None:
        if tool in self.tools:
            await self._record(tool, arguments, "invalid_arguments")
        else:  # An invented name is free text too.
            await self._record("unknown", (tool, arguments), "unknown_tool")

    async def _execute(self, call: Call[R]) -> R:
        if isinstance(call, History):
            result = await self._owner.histories.run(self._session, call, self._owner.seconds)
            return cast(R, result)
        self._owner.page_cache.fill(self._session.snapshot)
        return await self._session.sandbox.call(call, self._owner.seconds)

    async def _record(
        self, tool: str, arguments: object, outcome: ToolOutcome, result: Result | None = None
    ) -> None:
        audit = self._owner.audit
        await audit.record(
            ToolCalled(
                **self._session.identity,
                tool=tool,
                caller=self._caller,
                arguments=audit.digest(repr(arguments)),
                outcome=outcome,
                released=_released(result) if result else [],
                listed=result.names() if result else [],
            )
        )


def _released(result: Result) -> list[Span]:
    return result.versions() if isinstance(result, HistoryResult) else result.spans()


async def _validated(toolbox: SessionToolbox, tool: str, arguments: object) -> Call[Any]:
    try:
        if tool in toolbox.tools:
            return toolbox.tools[tool].from_arguments(arguments)
        error: Exception = NotFoundError(
            "tool_not_found", f"This session's tools are {', '.join(toolbox.tools)}."
        )
    except msgspec.ValidationError as invalid:
        error = InvalidError("invalid_arguments", f"{invalid}.")
    await toolbox.note_rejected(tool, arguments)
    raise error

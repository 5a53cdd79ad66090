"""Runs the web app's presentation calls, which are authorized and recorded as tool calls are."""

from readroom_daemon.auth.tokens import Caller
from readroom_daemon.service.faults import explaining_sandbox_faults
from readroom_daemon.service.wiring import Service
from readroom_sandbox.protocol import Call, R


async def present(service: Service, caller: Caller, session_id: str, call: Call[R]) -> R:
    session = await service.sessions.get(caller, session_id)
    with explaining_sandbox_faults():
        async with session.working():
            return await service.tools.toolbox(session, "user").run(call)

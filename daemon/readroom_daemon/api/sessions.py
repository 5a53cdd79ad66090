"""Routes that open and close sessions."""

from msgspec import Struct

from readroom_daemon.api.routing import Context, Routes
from readroom_daemon.sessions.session import SessionInfo
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.sessions.targets import SessionRequest
from readroom_daemon.snapshots.snapshot import BuildProgress

routes = Routes[Sessions]()


class CloseOptions(Struct, frozen=True):
    """How to close a session."""

    wait: bool = True
    """Whether to reply only once the sandbox has gone."""


@routes.on(
    "POST",
    "/api/v1/sessions",
    takes=SessionRequest,
    gives=SessionInfo,
    status=201,
    events={BuildProgress: "progress", SessionInfo: "session"},
)
async def open_session(sessions: Sessions, context: Context[SessionRequest]) -> SessionInfo:
    """Open a session, waiting for its snapshot and its sandbox."""
    session = await sessions.open(context.caller, context.input, context.emit)
    is_new = context.input.conversation is None
    return session.info(await sessions.notices(session, just_resolved=is_new))


@routes.on("DELETE", "/api/v1/sessions/{id}", takes=CloseOptions, status=204)
async def close_session(sessions: Sessions, context: Context[CloseOptions]) -> None:
    """End a session and remove its sandbox."""
    await sessions.close(context.caller, context["id"], context.input.wait)

"""Routes for repos, sessions, questions and tools."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from readroom_daemon.answering.answer import EVENT_NAMES, Answer
from readroom_daemon.api.routing import Context, Routes
from readroom_daemon.conversations.attachments import MOST_ATTACHMENTS, Attachment
from readroom_daemon.repos.catalog import BranchList, RepoList
from readroom_daemon.sessions.session import SessionInfo
from readroom_daemon.sessions.targets import SessionRequest
from readroom_daemon.snapshots.snapshot import Progress
from readroom_daemon.store.users import Role
from readroom_sandbox.protocol.wire import Result

routes = Routes()


class Me(Struct, frozen=True):
    name: str
    role: Role
    models: list[str]
    """Those that a session may choose, the default first."""


class CloseOptions(Struct, frozen=True):
    wait: bool = True
    """Whether to reply only once the sandbox has gone."""


class QuestionRequest(Struct, frozen=True, forbid_unknown_fields=True):
    question: str
    attachments: Annotated[list[Attachment], Meta(max_length=MOST_ATTACHMENTS)] = []


@routes.on("GET", "/api/v1/me", gives=Me)
async def me(context: Context[None]) -> Me:
    """Say who the caller is."""
    model = context.service.installation.settings.model
    return Me(
        context.caller.name, context.caller.role, [*dict.fromkeys([model.name, *model.allowed])]
    )


@routes.on("GET", "/api/v1/repos", gives=RepoList)
async def list_repos(context: Context[None]) -> RepoList:
    """List the repos that the caller may read."""
    return await context.service.catalog.repos(context.caller)


@routes.on("GET", "/api/v1/repos/{repo}/branches", gives=BranchList)
async def list_branches(context: Context[None]) -> BranchList:
    """List a repo's branches."""
    return await context.service.catalog.branches(context.caller, context["repo"])


@routes.on(
    "POST",
    "/api/v1/sessions",
    takes=SessionRequest,
    gives=SessionInfo,
    status=201,
    events={Progress: "progress", SessionInfo: "session"},
)
async def open_session(context: Context[SessionRequest]) -> SessionInfo:
    """Open a session, waiting for its snapshot and its sandbox."""
    service, is_new = context.service, context.input.conversation is None
    session = await service.opening.open(context.caller, context.input, context.emit)
    return session.info(await service.notices.about(session, just_resolved=is_new))


@routes.on("DELETE", "/api/v1/sessions/{id}", takes=CloseOptions, status=204)
async def close_session(context: Context[CloseOptions]) -> None:
    """End a session and remove its sandbox."""
    await context.service.sessions.close(context.caller, context["id"], context.input.wait)


@routes.on(
    "POST",
    "/api/v1/sessions/{id}/questions",
    takes=QuestionRequest,
    gives=Answer,
    events={**EVENT_NAMES, Answer: "answer"},
)
async def ask(context: Context[QuestionRequest]) -> Answer:
    """Ask a question. Disconnecting stops it."""
    return await context.service.questions.ask(
        context.caller,
        context["id"],
        context.input.question,
        context.emit,
        attachments=context.input.attachments,
    )


@routes.on("POST", "/api/v1/sessions/{id}/tools/{tool}", takes=dict[str, Any], gives=Result)
async def call_tool(context: Context[dict[str, Any]]) -> Result:
    """Run a tool, with no model involved."""
    return await context.service.tools.call(
        context.caller, context["id"], context["tool"], context.input
    )

"""What MCP and chat clients can do. Each of their requests names a repo, and opens no session."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.access.scope import Scope
from readroom_daemon.answering.answer import Answer, AnswerEvent
from readroom_daemon.answering.questions import Questions
from readroom_daemon.conversations.attachments import Attachment
from readroom_daemon.conversations.conversation import Conversation, Exchange
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.notice import Notice
from readroom_daemon.repos.catalog import RepoCatalog, RepoList
from readroom_daemon.sessions.implicit import ImplicitSessions
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.snapshots.build_queue import ProgressListener
from readroom_daemon.snapshots.snapshot import BuildProgress
from readroom_daemon.tools.registry import Tool, tools_for
from readroom_daemon.tools.runner import ToolRunner
from readroom_sandbox.protocol.wire import Result


class RepoRef(NamedTuple):
    """A repo's name, and a ref if the request gives one."""

    repo: str
    ref: str | None


@dataclass(frozen=True, kw_only=True)
class SessionlessClients:
    """Runs the usual use cases in an implicit session."""

    authorizer: Authorizer
    catalog: RepoCatalog
    implicit: ImplicitSessions
    sessions: Sessions
    tools: ToolRunner
    questions: Questions

    async def repos(self, caller: Caller) -> RepoList:
        return await self.catalog.repos(caller)

    async def repo_names(self, caller: Caller) -> list[str]:
        return list(await self.authorizer.readable(caller))

    async def require_repo(self, caller: Caller, name: str) -> None:
        await self.authorizer.authorize(caller, name)

    async def offered_tools(self, caller: Caller) -> dict[str, Tool]:
        """Those that the caller may use in at least one repo."""
        readable = await self.authorizer.readable(caller)
        return tools_for([access for _, access in readable.values()])

    async def call_tool(
        self, caller: Caller, where: RepoRef, tool: str, arguments: object, tell: ProgressListener
    ) -> tuple[Result, list[Notice]]:
        async with self.implicit.session(caller, where.repo, where.ref, tell) as session:
            result = await self.tools.call_in(session, tool, arguments)
            return result, await self.sessions.notices(session, just_resolved=True)

    async def ask(
        self,
        caller: Caller,
        where: RepoRef,
        text: str,
        tell: Callable[[BuildProgress | AnswerEvent], None],
        attachments: Sequence[Attachment] = (),
        earlier: Sequence[Exchange] = (),
    ) -> tuple[Answer, Scope]:
        # No lines count as shown, so no earlier exchange can verify a citation.
        conversation = Conversation(list(earlier))
        async with self.implicit.session(caller, where.repo, where.ref, tell) as session:
            answer = await self.questions.ask(
                caller, session.id, text, tell, attachments, conversation
            )
        return answer, session.scope

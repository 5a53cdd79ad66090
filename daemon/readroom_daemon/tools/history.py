"""Runs a session's `history` calls, which its own sandbox cannot: that holds one version only."""

import asyncio
from dataclasses import dataclass

from readroom_daemon.access.authorizer import Scope
from readroom_daemon.access.file_source import FilePolicySource
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.repos.history.blame import blame
from readroom_daemon.repos.history.commits import Commits
from readroom_daemon.repos.history.diff import diff
from readroom_daemon.repos.history.log import log
from readroom_daemon.repos.history.reader import HistoryReader, no_history
from readroom_daemon.repos.sources import Sources, has_refs
from readroom_daemon.sessions.historians import Historians
from readroom_daemon.sessions.session import Session
from readroom_sandbox.host.runtime import SandboxError
from readroom_sandbox.protocol.history import History, HistoryResult
from readroom_sandbox.protocol.paths import clean_path
from readroom_sandbox.protocol.wire import Refusal, RefusedError


@dataclass(frozen=True)
class Histories:
    policy: FilePolicySource
    sources: Sources
    historians: Historians

    async def run(self, session: Session, call: History, seconds: float) -> HistoryResult:
        """Whatever goes wrong is a refusal, since the session's own sandbox is unharmed."""
        try:
            async with asyncio.timeout(seconds):
                return await self._run(session, call, seconds)
        except TimeoutError:
            problem = f"It took over {seconds:g} seconds. Ask for one file, or fewer lines."
        except (ReadroomError, SandboxError) as error:
            problem = str(error)
        raise RefusedError(Refusal("tool_failed", f"history failed. {problem}"))

    async def _run(self, session: Session, call: History, seconds: float) -> HistoryResult:
        path, commits = _cleaned(call.path), await self._commits(session.scope)
        if call.mode == "blame" and not path:
            raise RefusedError(Refusal("invalid_arguments", "blame needs the path of a file."))
        if not (start := await commits.ancestor(call.commit.strip())):
            raise no_history()
        shallow = await commits.git.shallow_commits()
        async with self.historians.lent(session) as historian:
            reader = HistoryReader(commits, shallow, historian, seconds)
            if call.mode == "log":
                return await log(reader, start, path, call.offset)
            if call.mode == "blame":
                return await blame(reader, start, path, call.start_line, call.end_line)
            return await diff(reader, start if call.commit else None, path, call.offset)

    async def _commits(self, scope: Scope) -> Commits:
        repo = (await self.policy.current()).repos.get(scope.repo)
        if repo is None or repo.source != scope.source or scope.access.history is None:
            raise no_history()
        source = await self.sources.open(repo)
        if not has_refs(source):
            raise RefusedError(
                Refusal("not_found", "This repo is a plain folder, with no history.")
            )
        rules = list(dict.fromkeys((scope.access.history, scope.rules)))
        return Commits(source.git, scope.commit, rules, source.limits)


def _cleaned(path: str) -> str:
    if (clean := clean_path(path)) is None or "\0" in clean:
        raise no_history()
    return clean

"""Executes the `history` tool. A session's worker cannot, since it holds only one version."""

import asyncio

from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.repos.history.blame import blame
from readroom_daemon.repos.history.commits import PermittedHistory
from readroom_daemon.repos.history.diff import diff
from readroom_daemon.repos.history.log import log
from readroom_daemon.repos.history.reader import HistoryReader, no_history
from readroom_daemon.repos.sources import has_refs
from readroom_daemon.tools.context import ToolContext
from readroom_sandbox.host.runtime import SandboxError
from readroom_sandbox.protocol.history import History, HistoryResult
from readroom_sandbox.protocol.paths import clean_path
from readroom_sandbox.protocol.wire import Refusal, RefusedError


async def run_history(context: ToolContext, call: History) -> HistoryResult:
    """Whatever goes wrong is a refusal, since the session's worker is unharmed."""
    try:
        async with asyncio.timeout(context.seconds):
            return await _run(context, call)
    except TimeoutError:
        problem = f"It took over {context.seconds:g} seconds. Ask for one file, or fewer lines."
    except (ReadroomError, SandboxError) as error:
        problem = str(error)
    raise RefusedError(Refusal("tool_failed", f"history failed. {problem}"))


async def _run(context: ToolContext, call: History) -> HistoryResult:
    path, commits = _cleaned(call.path), await _commits(context)
    if call.mode == "blame" and not path:
        raise RefusedError(Refusal("invalid_arguments", "blame needs the path of a file."))
    if not (start := await commits.ancestor(call.commit.strip())):
        raise no_history()
    shallow = await commits.git.shallow_commits()
    async with context.pool.history_sandbox(context.session) as sandbox:
        reader = HistoryReader(commits, shallow, sandbox, context.seconds)
        if call.mode == "log":
            return await log(reader, start, path, call.offset)
        if call.mode == "blame":
            return await blame(reader, start, path, call.start_line, call.end_line)
        return await diff(reader, start if call.commit else None, path, call.offset)


async def _commits(context: ToolContext) -> PermittedHistory:
    scope = context.session.scope
    repo = (await context.policy.current()).repos.get(scope.repo)
    if repo is None or repo.source != scope.source or scope.access.history is None:
        raise no_history()
    source = await context.sources.open(repo)
    if not has_refs(source):
        raise RefusedError(Refusal("not_found", "This repo is a plain folder, with no history."))
    rules = list(dict.fromkeys((scope.access.history, scope.rules)))
    return PermittedHistory(source.git, scope.commit, rules, source.limits)


def _cleaned(path: str) -> str:
    if (clean := clean_path(path)) is None or "\0" in clean:
        raise no_history()
    return clean

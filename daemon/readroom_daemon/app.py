"""The one place where the service's parts are joined, started and stopped."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.access.daily_tokens import DailyTokens
from readroom_daemon.access.file_source import FilePolicySource
from readroom_daemon.accounts.sign_in import SignIn
from readroom_daemon.admin.installation import Installation
from readroom_daemon.answering.agent import Agent
from readroom_daemon.answering.questions import Questions
from readroom_daemon.audit.events import DaemonStarted, DaemonStopped
from readroom_daemon.audit.reader import AuditReader
from readroom_daemon.audit.reasons import SyncOutcome
from readroom_daemon.conversations.saved import Conversations
from readroom_daemon.core.chores import repeating
from readroom_daemon.core.errors import ConflictError, UnavailableError
from readroom_daemon.core.files import locked
from readroom_daemon.core.sandbox_errors import explaining_sandbox_faults
from readroom_daemon.repos.catalog import RepoCatalog
from readroom_daemon.repos.mirrors import Mirrors, record_sync
from readroom_daemon.repos.sources import Sources
from readroom_daemon.repos.syncing import MirrorSync
from readroom_daemon.sessions.historians import Historians
from readroom_daemon.sessions.implicit import ImplicitSessions
from readroom_daemon.sessions.notices import Notices
from readroom_daemon.sessions.pool import SandboxPool
from readroom_daemon.sessions.runtimes import create_runtime
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.sessions.targets import Opening
from readroom_daemon.snapshots.builder import Builder
from readroom_daemon.snapshots.cache import SnapshotCache
from readroom_daemon.snapshots.page_cache import PageCache
from readroom_daemon.snapshots.purging import SnapshotPurger
from readroom_daemon.tools.history import Histories
from readroom_daemon.tools.runner import Tools
from readroom_policies.schema import Repo
from readroom_sandbox.host.runtime import Runtime

REVIEW_SECONDS = 0.5
PURGE_SECONDS = 2
SYNC_SECONDS = 5
SWEEP_SECONDS = 60


@dataclass(frozen=True)
class Service:
    installation: Installation
    runtime: Runtime
    policy: FilePolicySource
    gate: Authorizer
    sign_in: SignIn
    sources: Sources
    snapshots: SnapshotCache
    syncing: MirrorSync
    purging: SnapshotPurger
    pool: SandboxPool
    historians: Historians
    agent: Agent
    catalog: RepoCatalog
    sessions: Sessions
    opening: Opening
    borrowing: ImplicitSessions
    notices: Notices
    tools: Tools
    questions: Questions
    conversations: Conversations
    log_reading: AuditReader


@asynccontextmanager
async def running_service(
    installation: Installation, *, working_trees: bool = False
) -> AsyncIterator[Service]:
    async with AsyncExitStack() as stack:
        try:
            stack.enter_context(locked(installation.home.daemon_lock, wait=False))
        except BlockingIOError:
            raise ConflictError(
                "already_running", f"A daemon is already serving {installation.home.root}."
            ) from None
        service = _wire(installation, working_trees)
        stack.push_async_callback(_stop, service)
        await _start(service)
        sync_seconds = min(SYNC_SECONDS, installation.settings.mirrors.sync_seconds)
        for chore, seconds in (
            (service.sessions.review_all, REVIEW_SECONDS),
            (service.policy.current, REVIEW_SECONDS),
            (service.borrowing.review, REVIEW_SECONDS),
            (service.pool.drop_stale_spares, PURGE_SECONDS),
            (service.historians.tend, REVIEW_SECONDS),
            (service.snapshots.trim, PURGE_SECONDS),
            (service.syncing.start_due, sync_seconds),
            (service.syncing.build_ahead, sync_seconds),
            (service.runtime.sweep, SWEEP_SECONDS),
            (service.conversations.expire, SWEEP_SECONDS),
        ):
            await stack.enter_async_context(repeating(chore, seconds))
        if not working_trees:  # A user's own files are kept from nobody.
            await stack.enter_async_context(repeating(service.purging.start_due, PURGE_SECONDS))
        yield service


def _wire(installation: Installation, working_trees: bool) -> Service:
    home, settings, audit = installation.home, installation.settings, installation.audit
    database, limits = installation.database, settings.limits
    policy = FilePolicySource(home.policy, audit)
    runtime = create_runtime(home.instance.read_text().strip(), settings.sandbox, home.copy_id())
    gate = Authorizer(installation.tokens, policy, audit)
    sources = Sources(home, limits, _mirrors(installation, policy), working_trees=working_trees)
    builder = Builder(runtime, settings.sandbox.builder_memory_mb)
    snapshots = SnapshotCache(home.snapshots, builder, settings, any_base=working_trees)
    pool = SandboxPool(runtime, snapshots, settings)
    agent = Agent(os.environ.get("OLLAMA_HOST"), settings.model, limits)
    sessions = Sessions(gate, audit, limits.idle_seconds)
    historians = Historians(runtime, sessions, settings.sandbox)
    histories = Histories(policy, sources, historians)
    page_cache = PageCache(settings.sandbox.memory_mb)
    tools = Tools(sessions, histories, page_cache, audit, limits.tool_seconds)
    retention_days = settings.conversations.retention_days
    conversations = Conversations(database, gate, policy, sources, sessions, audit, retention_days)
    notices = Notices(policy, sources)
    opening = Opening(gate, policy, sources, snapshots, pool, sessions, conversations, agent, audit)
    return Service(
        installation=installation,
        runtime=runtime,
        policy=policy,
        gate=gate,
        sign_in=SignIn(installation, gate, policy),
        sources=sources,
        snapshots=snapshots,
        syncing=MirrorSync(policy, sources, snapshots, settings.mirrors),
        purging=SnapshotPurger(policy, sources, snapshots),
        pool=pool,
        historians=historians,
        agent=agent,
        catalog=RepoCatalog(gate, sources),
        sessions=sessions,
        opening=opening,
        borrowing=ImplicitSessions(gate, sources, opening, sessions),
        notices=notices,
        tools=tools,
        questions=Questions(
            sessions,
            tools,
            agent,
            policy,
            conversations,
            notices,
            DailyTokens(database),
            audit,
            settings,
        ),
        conversations=conversations,
        log_reading=AuditReader(home),
    )


def _mirrors(installation: Installation, policy: FilePolicySource) -> Mirrors:
    async def record(repo: Repo, outcome: SyncOutcome) -> None:
        await record_sync(installation.audit, (await policy.current()).repos, repo, outcome)

    return Mirrors(installation.home, installation.settings.mirrors, record)


async def _start(service: Service) -> None:
    await service.installation.audit.record(DaemonStarted(user=None, version=version("readroom")))
    await service.policy.announce()
    with explaining_sandbox_faults():
        await service.runtime.prepare()
        await service.runtime.sweep()
    await asyncio.to_thread(service.snapshots.load)


async def _stop(service: Service) -> None:
    await asyncio.gather(
        service.sessions.end_all(),
        service.snapshots.close(),
        service.syncing.close(),
        service.purging.close(),
    )
    await asyncio.gather(
        service.pool.close(), service.historians.close(), service.tools.page_cache.close()
    )
    await service.snapshots.trim()
    await asyncio.gather(
        service.agent.close(), service.runtime.close(), service.log_reading.close()
    )
    with suppress(UnavailableError):
        await service.installation.audit.record(DaemonStopped(user=None))

"""The one place where the daemon's parts are made, joined, started and stopped.

Only the HTTP server and `ask --path` import this. Every part gets what it needs when it is made.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.metadata import version

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.access.daily_tokens import DailyTokens
from readroom_daemon.access.file_source import FilePolicySource
from readroom_daemon.access.source import PolicySource
from readroom_daemon.accounts.authenticator import Authenticator
from readroom_daemon.accounts.changes import AccountChanges
from readroom_daemon.accounts.own_account import OwnAccount
from readroom_daemon.accounts.sign_in import SignIn
from readroom_daemon.admin.audit import AuditAdmin
from readroom_daemon.admin.installation import Installation
from readroom_daemon.admin.repos import RepoAdmin
from readroom_daemon.admin.status import Status
from readroom_daemon.admin.users import UserAdmin
from readroom_daemon.answering.loop import Agent
from readroom_daemon.answering.questions import Questions
from readroom_daemon.answering.sessionless import SessionlessClients
from readroom_daemon.audit.events import DaemonStarted, DaemonStopped
from readroom_daemon.audit.reader import AuditReader
from readroom_daemon.conversations.saved import Conversations
from readroom_daemon.core.errors import ConflictError, UnavailableError
from readroom_daemon.core.jobs import repeating
from readroom_daemon.core.locks import locked
from readroom_daemon.core.reasons import SyncOutcome
from readroom_daemon.core.sandbox_errors import explaining_sandbox_faults
from readroom_daemon.llm.backend import ModelBackend
from readroom_daemon.llm.choice import allowed_models
from readroom_daemon.llm.models import Models
from readroom_daemon.llm.ollama.backend import OllamaBackend
from readroom_daemon.llm.queue import FairQueue
from readroom_daemon.repos.catalog import RepoCatalog
from readroom_daemon.repos.mirrors import Mirrors, record_sync
from readroom_daemon.repos.sources import Sources
from readroom_daemon.repos.syncing import MirrorScheduler
from readroom_daemon.sessions.implicit import ImplicitSessions
from readroom_daemon.sessions.notices import Notices
from readroom_daemon.sessions.pool import SandboxPool
from readroom_daemon.sessions.runtimes import create_runtime
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.sessions.targets import Targets
from readroom_daemon.snapshots.builder import Builder
from readroom_daemon.snapshots.cache import SnapshotCache
from readroom_daemon.snapshots.page_cache import PageCache
from readroom_daemon.snapshots.prebuilding import Prebuilder
from readroom_daemon.snapshots.purging import SnapshotPurger
from readroom_daemon.store.async_store import AsyncStore
from readroom_daemon.tools.runner import ToolRunner
from readroom_policies.schema import Repo

REVIEW_SECONDS = 0.5
PURGE_SECONDS = 2
SYNC_SECONDS = 5
SWEEP_SECONDS = 60


class App:
    """The daemon's parts, from the bottom up."""

    def __init__(self, installation: Installation, *, working_trees: bool) -> None:
        """With `working_trees`, a checkout is read as it is now, with uncommitted work."""
        home, settings, audit = installation.home, installation.settings, installation.audit
        self.installation = installation
        self._working_trees = working_trees

        self._store = store = AsyncStore(installation.store)
        self._audit_reader = audit_reader = AuditReader(home)
        self.policy: PolicySource = FilePolicySource(home.policy, audit)
        policy = self.policy
        authorizer = Authorizer(policy, audit)

        self.authenticator = Authenticator(store, audit)
        self.sign_in = SignIn(store, self.authenticator, policy, audit, settings.oidc)
        changes = AccountChanges(home, installation.store, audit)
        self.own_account = OwnAccount(
            store, changes, authorizer, audit_reader, allowed_models(settings.model)
        )

        mirrors = Mirrors(home, settings.mirrors, self._record_sync)
        self.sources = sources = Sources(
            home, settings.limits, mirrors, working_trees=working_trees
        )
        self.catalog = RepoCatalog(authorizer, sources)
        self._mirror_scheduler = MirrorScheduler(policy, sources, settings.mirrors)

        instance = home.instance.read_text().strip()
        self.runtime = create_runtime(instance, settings.sandbox, home.copy_id())
        builder = Builder(self.runtime, settings.sandbox.builder_memory_mb)
        self.snapshots = SnapshotCache(home.snapshots, builder, settings, any_base=working_trees)
        self._prebuilder = Prebuilder(policy, sources, self.snapshots)
        self._purger = SnapshotPurger(policy, sources, self.snapshots)

        retention_days = settings.conversations.retention_days
        self.conversations = Conversations(
            store, authorizer, policy, sources, audit, retention_days
        )
        self.pool = SandboxPool(self.runtime, self.snapshots, settings)
        self.sessions = Sessions(
            authenticator=self.authenticator,
            authorizer=authorizer,
            targets=Targets(authorizer, sources, self.snapshots, self.conversations, audit),
            pool=self.pool,
            conversations=self.conversations,
            notices=Notices(policy, sources),
            audit=audit,
            settings=settings,
        )
        self._implicit = ImplicitSessions(authorizer, sources, self.sessions)

        self._backend: ModelBackend = OllamaBackend(os.environ.get("OLLAMA_HOST"), settings.model)
        models = Models(self._backend, settings.model.name)
        self.queue = FairQueue(settings.model.parallel, settings.limits.queue)

        self.tools = ToolRunner(
            sessions=self.sessions,
            pool=self.pool,
            policy=policy,
            sources=sources,
            page_cache=PageCache(settings.sandbox.memory_mb),
            audit=audit,
            seconds=settings.limits.tool_seconds,
        )
        self.questions = Questions(
            sessions=self.sessions,
            tools=self.tools,
            agent=Agent(models, self.queue, settings.limits),
            authorizer=authorizer,
            conversations=self.conversations,
            daily_tokens=DailyTokens(store),
            audit=audit,
            settings=settings,
        )
        self.sessionless = SessionlessClients(
            authorizer=authorizer,
            catalog=self.catalog,
            implicit=self._implicit,
            sessions=self.sessions,
            tools=self.tools,
            questions=self.questions,
        )

        self.status = Status(
            authorizer=authorizer,
            models=models,
            queue=self.queue,
            runtime=self.runtime,
            policy=policy,
            sessions=self.sessions,
        )
        self.user_admin = UserAdmin(
            authorizer=authorizer,
            policy=policy,
            store=store,
            changes=changes,
            sessions=self.sessions,
            server=settings.server,
        )
        self.repo_admin = RepoAdmin(
            authorizer=authorizer,
            policy=policy,
            sources=sources,
            snapshots=self.snapshots,
            audit=audit,
        )
        self.audit_admin = AuditAdmin(authorizer, audit_reader)

    async def start(self) -> None:
        await self.installation.audit.record(DaemonStarted(user=None, version=version("readroom")))
        await self.policy.start()
        with explaining_sandbox_faults():
            await self.runtime.prepare()
            await self.runtime.sweep()
        await asyncio.to_thread(self.snapshots.load)

    def jobs(self) -> Iterator[tuple[Callable[[], Awaitable[object]], float]]:
        """The background jobs, each with the seconds between its runs."""
        sync_seconds = min(SYNC_SECONDS, self.installation.settings.mirrors.sync_seconds)
        yield self.sessions.review_all, REVIEW_SECONDS
        yield self.policy.current, REVIEW_SECONDS
        yield self._implicit.refresh, REVIEW_SECONDS
        yield self._tend_pool, REVIEW_SECONDS
        yield self.snapshots.trim, PURGE_SECONDS
        yield self._mirror_scheduler.start_due, sync_seconds
        yield self._prebuilder.build_ahead, sync_seconds
        yield self.runtime.sweep, SWEEP_SECONDS
        yield self.conversations.expire, SWEEP_SECONDS
        if not self._working_trees:  # A user's own files are kept from nobody.
            yield self._purger.start_due, PURGE_SECONDS

    async def stop(self) -> None:
        await asyncio.gather(
            self.sessions.end_all(),
            self.snapshots.close(),
            self._mirror_scheduler.close(),
            self._purger.close(),
        )
        await asyncio.gather(self.pool.close(), self.tools.page_cache.close())
        await self.snapshots.trim()
        await asyncio.gather(
            self._backend.aclose(),
            self.runtime.close(),
            self._audit_reader.close(),
            self._store.close(),
        )
        with suppress(UnavailableError):
            await self.installation.audit.record(DaemonStopped(user=None))

    async def _tend_pool(self) -> None:
        await self.pool.tend(self.sessions)

    async def _record_sync(self, repo: Repo, outcome: SyncOutcome) -> None:
        repos = (await self.policy.current()).repos
        await record_sync(self.installation.audit, repos, repo, outcome)


@asynccontextmanager
async def running_app(
    installation: Installation, *, working_trees: bool = False
) -> AsyncIterator[App]:
    async with AsyncExitStack() as stack:
        try:
            stack.enter_context(locked(installation.home.daemon_lock, wait=False))
        except BlockingIOError:
            raise ConflictError(
                "already_running", f"A daemon is already serving {installation.home.root}."
            ) from None
        app = App(installation, working_trees=working_trees)
        stack.push_async_callback(app.stop)
        await app.start()
        for job, seconds in app.jobs():
            await stack.enter_async_context(repeating(job, seconds))
        yield app

"""Local copies of the repos whose source is a URL. The daemon and the command line share them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from readroom_daemon.audit.events import RepoSynced
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.files import scratch_path, write_atomically
from readroom_daemon.core.home import Home
from readroom_daemon.core.locks import locked
from readroom_daemon.core.reasons import SyncFault, SyncOutcome
from readroom_daemon.core.settings import MirrorSettings
from readroom_daemon.core.tasks import cancel_all
from readroom_daemon.core.threads import discard
from readroom_daemon.core.wording import counted
from readroom_daemon.repos import fetching, mirror_folders
from readroom_daemon.repos.git import Git
from readroom_daemon.repos.remote import Remote
from readroom_daemon.repos.sync_faults import EXPLANATIONS, SyncError
from readroom_policies.schema import Repo

LOCK_POLL_SECONDS = 0.1
AGE_UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}

SyncObserver = Callable[[Repo, SyncOutcome], Awaitable[None]]
"""Called when a sync changes the mirror, recovers from a fault, or fails for a new cause."""


class SyncStatus(Struct, frozen=True):
    """How fresh a mirror is, and why its last sync failed, if it did."""

    synced: datetime | None = None
    """When the mirror last matched its remote."""
    problem: str | None = None
    syncing: bool = False
    cause: SyncFault | None = None
    tried: datetime | None = None
    updated: datetime | None = None
    """When a sync last changed the mirror."""

    @property
    def age(self) -> str:
        if self.synced is None:
            return "never"
        seconds = max(int((datetime.now(UTC) - self.synced).total_seconds()), 1)
        count, unit = next((seconds // n, unit) for unit, n in AGE_UNITS.items() if seconds >= n)
        return f"{counted(count, unit)} ago"


class Mirrors:
    """Opens, syncs and prunes mirrors. Each has one sync at a time, across all processes."""

    def __init__(
        self, home: Home, settings: MirrorSettings, observer: SyncObserver | None = None
    ) -> None:
        self._home = home
        self._settings = settings
        self._observer = observer
        self.sync_slots = asyncio.Semaphore(settings.parallel)
        """Limits how many scheduled or bulk syncs run at once. A single `sync` takes no slot."""
        self._running: dict[str, asyncio.Task[SyncStatus]] = {}

    def status(self, repo: Repo) -> SyncStatus:
        folder = self._folder(repo)
        busy = repo.source in self._running or _is_locked(folder)
        return replace(_stored_status(folder), syncing=busy)

    async def open(self, repo: Repo, *, fetch: bool = True) -> Git:
        """Only a repo's first use waits for the network."""
        repository = self._folder(repo) / "git"
        problem = ""
        if fetch and not repository.exists():
            status = await asyncio.shield(self._running.get(repo.source) or self._begin(repo))
            problem = f" For its operator: {status.problem}"
        if not repository.exists():
            raise UnavailableError(
                "source_not_synced", f"This repo has not been fetched yet.{problem}"
            )
        return Git(repository)

    async def sync(self, repo: Repo) -> SyncStatus:
        """A sync that is under way may have missed a push, so this waits and joins the next."""
        if earlier := self._running.get(repo.source):
            await asyncio.wait([earlier])
        return await asyncio.shield(self._running.get(repo.source) or self._begin(repo))

    async def sync_each(self, repos: Iterable[Repo]) -> dict[str, SyncStatus]:
        """Syncs each source once, a few at a time, and returns the statuses by source."""
        by_source = {repo.source: repo for repo in reversed(list(repos))}
        statuses = await asyncio.gather(*map(self._sync_in_slot, by_source.values()))
        return dict(zip(by_source, statuses, strict=True))

    async def prune(self, repos: Iterable[Repo]) -> None:
        """Deletes the mirrors that none of `repos` uses, once their grace period is over."""
        await asyncio.to_thread(mirror_folders.expire, self._home, [each.source for each in repos])

    async def close(self) -> None:
        await cancel_all(self._running.values())

    async def _sync_in_slot(self, repo: Repo) -> SyncStatus:
        async with self.sync_slots:
            return await self.sync(repo)

    def _begin(self, repo: Repo) -> asyncio.Task[SyncStatus]:
        task = self._running[repo.source] = asyncio.create_task(self._sync(repo))
        task.add_done_callback(lambda _: self._running.pop(repo.source))
        return task

    async def _sync(self, repo: Repo) -> SyncStatus:
        folder = self._folder(repo)
        try:
            async with _mirror_lock(folder):
                before = _stored_status(folder)
                after = await self._attempt(repo, folder, before)
                write_atomically(folder / "status.json", msgspec.json.encode(after))
        except OSError:
            before = _stored_status(folder)
            after = _failed(before, "disk")
        if self._observer and (outcome := _outcome_to_report(before, after)):
            await self._observer(repo, outcome)
        return after

    async def _attempt(self, repo: Repo, folder: Path, before: SyncStatus) -> SyncStatus:
        remote = Remote(repo, self._home.root, self._settings.ca_file)
        try:
            async with _scratch(folder) as scratch, asyncio.timeout(self._settings.timeout_seconds):
                changed = await fetching.update(folder / "git", remote, scratch)
        except SyncError as error:
            return _failed(before, error.cause)
        except TimeoutError:
            return _failed(before, "timed_out")
        except UnavailableError:
            return _failed(before, "program_missing")
        now = datetime.now(UTC)
        return SyncStatus(synced=now, tried=now, updated=now if changed else before.updated)

    def _folder(self, repo: Repo) -> Path:
        return mirror_folders.folder_of(self._home, repo.source)


async def record_sync(
    audit: AuditLog, repos: Mapping[str, Repo], repo: Repo, outcome: SyncOutcome
) -> None:
    """Audits a sync. It shows nobody any content, so it stands even if the log is unwritable."""
    for name in (name for name, each in repos.items() if each.source == repo.source):
        with suppress(UnavailableError):
            await audit.record(RepoSynced(user=None, repo=name, outcome=outcome))


def _failed(before: SyncStatus, cause: SyncFault) -> SyncStatus:
    return replace(before, cause=cause, problem=EXPLANATIONS[cause], tried=datetime.now(UTC))


def _outcome_to_report(before: SyncStatus, after: SyncStatus) -> SyncOutcome | None:
    if after.updated != before.updated:
        return "updated"
    return None if after.cause == before.cause else after.cause or "recovered"


def _stored_status(folder: Path) -> SyncStatus:
    try:
        return msgspec.json.decode((folder / "status.json").read_bytes(), type=SyncStatus)
    except (OSError, msgspec.DecodeError):
        return SyncStatus()


def _is_locked(folder: Path) -> bool:
    try:
        with locked(folder / "lock", wait=False):
            return False
    except OSError as error:
        return isinstance(error, BlockingIOError)


@asynccontextmanager
async def _mirror_lock(folder: Path) -> AsyncIterator[None]:
    """Waits for any other process that is syncing this mirror."""
    with ExitStack() as stack:
        while True:
            await asyncio.to_thread(folder.mkdir, mode=0o700, parents=True, exist_ok=True)
            with suppress(BlockingIOError):
                stack.enter_context(locked(folder / "lock", wait=False))
                break
            await asyncio.sleep(LOCK_POLL_SECONDS)
        yield


@asynccontextmanager
async def _scratch(folder: Path) -> AsyncIterator[Path]:
    """Also clears away what a killed sync left."""
    for leftover in await asyncio.to_thread(lambda: list(folder.glob("scratch-*"))):
        await discard(leftover)
    scratch = scratch_path(folder)
    scratch.mkdir(mode=0o700)
    try:
        yield scratch
    finally:
        await discard(scratch)

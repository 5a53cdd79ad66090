"""The snapshot cache: each is built once, published by a rename, and dropped when room is short."""

import asyncio
import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import msgspec
import structlog

from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.files import scratch_path
from readroom_daemon.core.reasons import Withdrawal
from readroom_daemon.core.settings import Settings
from readroom_daemon.core.tasks import cancel_all
from readroom_daemon.core.threads import discard
from readroom_daemon.repos.sources import RepoVersion
from readroom_daemon.repos.tree import Tree
from readroom_daemon.snapshots.build_queue import BuildQueue, BuildWaiter, PendingBuild
from readroom_daemon.snapshots.builder import Build, Builder
from readroom_daemon.snapshots.snapshot import Snapshot, SnapshotSummary, disk_use
from readroom_policies.masking import MASKER_VERSION
from readroom_policies.paths import PathRules
from readroom_sandbox.protocol.build import SNAPSHOT_FORMAT
from readroom_sandbox.protocol.wire import RefusedError

log = structlog.get_logger()

RESERVED_BYTES = 2**30
# A running build waits this long for a user who has only reloaded their page.
LINGER_SECONDS = 5


class SnapshotCache:
    """Finds or builds the snapshot of a version, and deletes snapshots that are not needed."""

    def __init__(
        self, folder: Path, builder: Builder, settings: Settings, *, any_base: bool = False
    ) -> None:
        """With `any_base`, a snapshot's index may keep text that its source has lost."""
        self._folder = folder
        self._builder = builder
        self._settings = settings
        self._any_base = any_base
        self._queue = BuildQueue(settings.snapshots.builders)
        self._ready: dict[str, Snapshot] = {}
        self._withdrawn: list[Snapshot] = []
        self._builds: set[asyncio.Task[Snapshot]] = set()
        self.pending: dict[str, PendingBuild] = {}

    def load(self) -> None:
        """Adopts what an earlier daemon published, and removes what is half-done or obsolete."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        for folder in self._folder.iterdir():
            with suppress(OSError, msgspec.DecodeError):
                snapshot = Snapshot.load(folder)
                summary = snapshot.summary
                key = _key(self._lineage(summary.source, summary.rules), summary.commit)
                if folder.name.startswith(key) and key not in self._ready:
                    self._ready[key] = snapshot
                    continue
            shutil.rmtree(folder, ignore_errors=True)

    def by_source(self) -> dict[str, list[Snapshot]]:
        groups: dict[str, list[Snapshot]] = {}
        for snapshot in self._ready.values():
            groups.setdefault(snapshot.summary.source, []).append(snapshot)
        return groups

    async def obtain(self, source: str, version: RepoVersion, waiter: BuildWaiter) -> Snapshot:
        """Returns the snapshot, building it if need be.

        It may be deleted as soon as the caller next awaits, unless the caller enters `holding`.
        """
        lineage = self._lineage(source, version.rules)
        key = _key(lineage, version.tree.commit)
        if snapshot := self._ready_on_disk(key):
            snapshot.outdated = False  # The folder matches it again: an edit was undone.
            return snapshot
        pending = self.pending.get(key) or self._begin(
            key, PendingBuild(source), version.tree, lineage
        )
        pending.waiters.append(waiter)
        if pending.cancel_timer:
            pending.cancel_timer.cancel()
        try:
            self._queue.advance()
            waiter.on_progress(pending.progress)
            return await asyncio.shield(pending.task)
        finally:
            pending.waiters.remove(waiter)
            if not pending.waiters:
                self._abandon(key, pending)

    def withdraw(self, snapshot: Snapshot, reason: Withdrawal) -> None:
        """Stops handing the snapshot out. `trim` deletes it once nothing holds it."""
        key = _key(snapshot.summary.lineage, snapshot.summary.commit)
        if self._ready.get(key) is snapshot:
            snapshot.withdrawn = reason
            self._withdrawn.append(self._ready.pop(key))

    @contextmanager
    def holding(self, snapshot: Snapshot) -> Iterator[None]:
        """Keeps a snapshot on disk while something is using it."""
        snapshot.holders += 1
        try:
            yield
        finally:
            snapshot.holders -= 1
            snapshot.last_used = time.time()
            with suppress(OSError):  # It may have been deleted, and the time is only a hint.
                os.utime(snapshot.folder)

    async def trim(self, budget: int | None = None) -> None:
        """Deletes what is withdrawn or outdated, and then unused snapshots until the rest fit."""
        budget = self._settings.snapshots.disk_mb * 2**20 if budget is None else budget
        while snapshot := self._next_to_delete(budget):
            await self._delete(snapshot)

    async def close(self) -> None:
        await cancel_all(self._builds)

    def _begin(self, key: str, pending: PendingBuild, tree: Tree, lineage: str) -> PendingBuild:
        def forget(task: asyncio.Task[Snapshot]) -> None:
            self._builds.discard(task)
            if self.pending.get(key) is pending:
                del self.pending[key]
            if not pending.waiters:
                pending.hold.close()
            if not task.cancelled() and (error := task.exception()):
                log.warning("snapshot.failed", error=type(error).__name__)

        self.pending[key] = pending
        pending.task = asyncio.create_task(self._build(tree, lineage, pending))
        pending.task.add_done_callback(forget)
        self._builds.add(pending.task)
        return pending

    def _abandon(self, key: str, pending: PendingBuild) -> None:
        def give_up() -> None:
            if pending.task.cancel():
                del self.pending[key]  # Whoever wants it next starts afresh.

        pending.hold.close()
        if pending.admitted.is_set():
            pending.cancel_timer = asyncio.get_running_loop().call_later(LINGER_SECONDS, give_up)
        else:
            give_up()

    async def _build(self, tree: Tree, lineage: str, pending: PendingBuild) -> Snapshot:
        async with self._queue.slot(pending):
            base = await self._base_for(tree, lineage)
            build = Build(pending.source, tree, lineage, self._scratch(), base)
            try:
                with self.holding(base) if base else nullcontext():
                    summary = await self._builder.run(build, pending.report)
                key = _key(lineage, summary.commit)
                snapshot = self._ready_on_disk(key) or self._publish(key, build.folder, summary)
                pending.hold.enter_context(self.holding(snapshot))
            except (OSError, RefusedError) as error:
                raise await self._failed(build, error) from None
            finally:
                if build.folder.exists():
                    await discard(build.folder)
        return snapshot

    async def _base_for(self, tree: Tree, lineage: str) -> Snapshot | None:
        related = [(key, each) for key, each in self._ready.items() if key.startswith(lineage)]
        for key, snapshot in sorted(related, key=lambda pair: pair[1].last_used, reverse=True):
            is_fit = self._any_base or await tree.can_build_on(snapshot)
            if is_fit and self._ready_on_disk(key) is snapshot:
                return snapshot
        return None

    def _publish(self, key: str, built: Path, summary: SnapshotSummary) -> Snapshot:
        # A withdrawn snapshot with this key may still be on disk.
        folder = built.rename(self._folder / f"{key}-{secrets.token_hex(4)}")
        self._ready[key] = Snapshot(folder, summary, time.time())
        log.info("snapshot.built", files=summary.files, bytes=summary.bytes)
        return self._ready[key]

    async def _failed(self, build: Build, error: OSError | RefusedError) -> UnavailableError:
        cause = error.refusal.message if isinstance(error, RefusedError) else f"{error.strerror}."
        # The disk may be full, or the base damaged. Either way the next try should do without it.
        if build.base is not None and not build.base.holders:
            await self._delete(build.base)
        return UnavailableError("snapshot_failed", f"The snapshot could not be built: {cause}")

    def _next_to_delete(self, budget: int) -> Snapshot | None:
        """A lineage's most recently used snapshot goes last, so a busy repo evicts its own."""
        by_use = sorted(self._ready.values(), key=lambda each: each.last_used)
        latest = set({each.summary.lineage: each for each in by_use}.values())
        if disk_use(by_use) > budget or self._is_disk_short():
            surplus = sorted(by_use, key=lambda each: each in latest)
        else:
            surplus = [each for each in by_use if each.outdated and each not in latest]
        return next((each for each in (*self._withdrawn, *surplus) if not each.holders), None)

    async def _delete(self, snapshot: Snapshot) -> None:
        self.withdraw(snapshot, "snapshot_deleted")
        if snapshot in self._withdrawn:
            self._withdrawn.remove(snapshot)
            with suppress(FileNotFoundError):
                await discard(snapshot.folder.rename(self._scratch()))

    def _is_disk_short(self) -> bool:
        """The audit log and the database usually share the disk, and need it more."""
        disk = shutil.disk_usage(self._folder if self._folder.exists() else self._folder.parent)
        return disk.free < min(RESERVED_BYTES, disk.total // 10)

    def _ready_on_disk(self, key: str) -> Snapshot | None:
        """Checks that its folder exists, since an operator may empty the cache at any time."""
        if key in self._ready and not self._ready[key].folder.exists():
            del self._ready[key]
        return self._ready.get(key)

    def _lineage(self, source: str, rules: PathRules) -> str:
        file_bytes = self._settings.limits.file_bytes
        parts = source, rules.digest(), MASKER_VERSION, SNAPSHOT_FORMAT, file_bytes
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:24]

    def _scratch(self) -> Path:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        return scratch_path(self._folder)


def _key(lineage: str, commit: str) -> str:
    return f"{lineage}-{commit}"

"""The snapshot cache: each is built once, published by a rename, and dropped when room is short."""

import asyncio
import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import structlog

from readroom_daemon.errors import UnavailableError
from readroom_daemon.files import discard
from readroom_daemon.repos.builder import Build, Builder
from readroom_daemon.repos.snapshot import Progress, Snapshot
from readroom_daemon.repos.tree import Tree
from readroom_daemon.settings import Settings
from readroom_daemon.tasks import cancel_all
from readroom_policies.masking import MASKER_VERSION
from readroom_policies.paths import PathRules
from readroom_sandbox.protocol import SNAPSHOT_FORMAT, RefusedError

log = structlog.get_logger()

RESERVED_BYTES = 2**30

Listener = Callable[[Progress], None]


@dataclass
class Pending:
    source: str
    progress: Progress = field(default_factory=lambda: Progress(0, 0))
    listeners: list[Listener] = field(default_factory=list)
    task: asyncio.Task[Snapshot] = field(init=False)
    hold: ExitStack = field(default_factory=ExitStack)
    """Keeps the new snapshot from `trim` until each caller has woken and taken it."""

    def report(self, progress: Progress) -> None:
        self.progress = progress
        for listener in self.listeners:
            listener(progress)

    def release_if_unawaited(self) -> None:
        if not self.listeners:
            self.hold.close()


class Snapshots:
    def __init__(self, folder: Path, builder: Builder, settings: Settings) -> None:
        self._folder = folder
        self._builder = builder
        self._settings = settings
        self._builders = asyncio.Semaphore(settings.snapshots.builders)
        self._ready: dict[str, Snapshot] = {}
        self.pending: dict[str, Pending] = {}

    def load(self) -> None:
        """Adopts what an earlier daemon published, and removes what it left half-done."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        for folder in self._folder.iterdir():
            try:
                snapshot = Snapshot.load(folder)
            except (OSError, msgspec.DecodeError):
                snapshot = None
            if snapshot and folder.name == _key(snapshot.summary.lineage, snapshot.summary.commit):
                self._ready[folder.name] = snapshot
            else:
                shutil.rmtree(folder, ignore_errors=True)

    def find(self, source: str, rules: PathRules, commit: str) -> Snapshot | None:
        return self._intact(_key(self._lineage(source, rules), commit))

    async def obtain(self, source: str, rules: PathRules, tree: Tree, tell: Listener) -> Snapshot:
        """The snapshot is there until the caller next awaits. `holding` keeps it for longer.

        A build outlives the caller who started it: the next one will want it too.
        """
        if snapshot := self.find(source, rules, tree.commit):
            return snapshot
        lineage = self._lineage(source, rules)
        key = _key(lineage, tree.commit)
        pending = self.pending.get(key) or self._begin(key, Pending(source), tree, lineage)
        pending.listeners.append(tell)
        try:
            tell(pending.progress)
            return await asyncio.shield(pending.task)
        finally:
            pending.listeners.remove(tell)
            pending.release_if_unawaited()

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
        """Removes unused snapshots, the longest unused first, until the rest fit the budget."""
        budget = self._settings.snapshots.disk_mb * 2**20 if budget is None else budget
        while unused := [each for each in self._ready.values() if not each.holders]:
            size = sum(each.summary.bytes for each in self._ready.values())
            if size <= budget and not self._is_disk_short():
                return
            await self._evict(min(unused, key=lambda each: each.last_used))

    async def close(self) -> None:
        await cancel_all(pending.task for pending in self.pending.values())

    def _begin(self, key: str, pending: Pending, tree: Tree, lineage: str) -> Pending:
        def forget(task: asyncio.Task[Snapshot]) -> None:
            del self.pending[key]
            pending.release_if_unawaited()
            if not task.cancelled() and (error := task.exception()):
                log.warning("snapshot.failed", error=type(error).__name__)

        self.pending[key] = pending
        pending.task = asyncio.create_task(self._build(tree, lineage, pending))
        pending.task.add_done_callback(forget)
        return pending

    async def _build(self, tree: Tree, lineage: str, pending: Pending) -> Snapshot:
        async with self._builders:
            build = Build(tree, lineage, self._scratch(), self._latest(lineage))
            try:
                with self.holding(build.base) if build.base else nullcontext():
                    summary = await self._builder.run(build, pending.report)
                key = _key(lineage, summary.commit)
                if not self._intact(key):
                    published = build.folder.rename(self._folder / key)
                    self._ready[key] = Snapshot(published, summary, time.time())
                    log.info("snapshot.built", files=summary.files, bytes=summary.bytes)
                snapshot = self._ready[key]
                pending.hold.enter_context(self.holding(snapshot))
            except (OSError, RefusedError) as error:
                raise await self._failed(build, error) from None
            finally:
                if build.folder.exists():
                    await discard(build.folder)
        return snapshot

    async def _failed(self, build: Build, error: OSError | RefusedError) -> UnavailableError:
        cause = error.refusal.message if isinstance(error, RefusedError) else f"{error.strerror}."
        # The disk may be full, or the base damaged. Either way the next try should do without it.
        if build.base is not None and not build.base.holders:
            await self._evict(build.base)
        return UnavailableError("snapshot_failed", f"The snapshot could not be built: {cause}")

    async def _evict(self, snapshot: Snapshot) -> None:
        if self._intact(snapshot.folder.name) is snapshot:
            del self._ready[snapshot.folder.name]
            await discard(snapshot.folder.rename(self._scratch()))

    def _is_disk_short(self) -> bool:
        """The audit log and the database usually share the disk, and need it more."""
        disk = shutil.disk_usage(self._folder if self._folder.exists() else self._folder.parent)
        return disk.free < min(RESERVED_BYTES, disk.total // 10)

    def _intact(self, key: str) -> Snapshot | None:
        """Operators may empty a cache at any time."""
        if key in self._ready and not self._ready[key].folder.exists():
            del self._ready[key]
        return self._ready.get(key)

    def _latest(self, lineage: str) -> Snapshot | None:
        keys = [key for key in self._ready if key.startswith(lineage)]
        kin = [snapshot for key in keys if (snapshot := self._intact(key))]
        return max(kin, key=lambda each: each.last_used, default=None)

    def _lineage(self, source: str, rules: PathRules) -> str:
        file_bytes = self._settings.limits.file_bytes
        parts = source, rules.digest(), MASKER_VERSION, SNAPSHOT_FORMAT, file_bytes
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:24]

    def _scratch(self) -> Path:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        return self._folder / f"scratch-{secrets.token_hex(8)}"


def _key(lineage: str, commit: str) -> str:
    return f"{lineage}-{commit}"

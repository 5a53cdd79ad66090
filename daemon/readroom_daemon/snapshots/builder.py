"""Builds a snapshot: streams the permitted files to a builder sandbox, then checks its output."""

import asyncio
import os
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from readroom_daemon.core.tasks import cancel_all
from readroom_daemon.repos.tree import Inventory, Tree
from readroom_daemon.snapshots import snapshot, staging
from readroom_daemon.snapshots.snapshot import BuildProgress, Snapshot, SnapshotSummary
from readroom_sandbox.host.runtime import Mount, Runtime, Spec
from readroom_sandbox.host.sandbox import Sandbox, running
from readroom_sandbox.protocol.build import AddFiles, BuildReport, FinishBuild, StartBuild
from readroom_sandbox.protocol.wire import BASE_INDEX_MOUNT, STAGING_MOUNT

STEP_SECONDS = 900


@dataclass(frozen=True)
class Build:
    """What to build, the folder to build it in, and any earlier snapshot to reuse files from."""

    source: str
    tree: Tree
    lineage: str
    folder: Path
    base: Snapshot | None


class _Plan(NamedTuple):
    inventory: Inventory
    fresh: list[str]
    stale: list[str] | None


class Builder:
    """Runs each build in a new sandbox. `SnapshotCache` decides what to build, and when."""

    def __init__(self, runtime: Runtime, memory_mb: int) -> None:
        self._runtime = runtime
        self._memory_mb = memory_mb

    async def run(self, build: Build, report: Callable[[BuildProgress], None]) -> SnapshotSummary:
        """Leaves a whole snapshot in `build.folder`, ready to be renamed into place."""
        staging.create(build.folder)
        planning = asyncio.create_task(_plan(build, report))  # While the sandbox starts.
        try:
            async with running(self._runtime, self._spec(build)) as sandbox:
                plan = await planning
                built = await _feed(sandbox, build, plan, report)
        finally:
            await cancel_all([planning])
        completing = asyncio.create_task(
            asyncio.to_thread(_complete, build, plan.inventory, set(plan.fresh), built)
        )
        try:
            return await asyncio.shield(completing)
        finally:  # A thread cannot be stopped, and it would refill a folder that was discarded.
            await asyncio.wait([completing])

    def _spec(self, build: Build) -> Spec:
        mounts = [Mount(build.folder, STAGING_MOUNT, writable=True)]
        if build.base is not None:
            mounts.append(Mount(build.base.folder / "index", BASE_INDEX_MOUNT))
        return Spec("builder", tuple(mounts), self._memory_mb, os.cpu_count() or 1)


async def _plan(build: Build, report: Callable[[BuildProgress], None]) -> _Plan:
    inventory = await build.tree.inventory()
    fresh, stale = await asyncio.to_thread(_changes, inventory, build.base)
    report(BuildProgress(0, len(fresh)))
    return _Plan(inventory, fresh, stale)


async def _feed(
    sandbox: Sandbox, build: Build, plan: _Plan, report: Callable[[BuildProgress], None]
) -> BuildReport:
    await sandbox.call(StartBuild(plan.stale), STEP_SECONDS)
    done = 0
    async with aclosing(build.tree.read(plan.inventory, plan.fresh)) as batches:
        async for files in batches:
            await sandbox.call(AddFiles(files), STEP_SECONDS)
            done += len(files)
            report(BuildProgress(done, len(plan.fresh)))
    return await sandbox.call(FinishBuild(plan.inventory.left_out), STEP_SECONDS)


def _changes(inventory: Inventory, base: Snapshot | None) -> tuple[list[str], list[str] | None]:
    """The paths to send, and the base's paths that were changed or deleted since."""
    before, now = base.digests() if base else {}, inventory.digests
    fresh = sorted(path for path in now if now[path] != before.get(path))
    stale = sorted(path for path in before if before[path] != now.get(path))
    return fresh, stale if base else None


def _complete(
    build: Build, inventory: Inventory, sent: set[str], built: BuildReport
) -> SnapshotSummary:
    written, linked, inherited = staging.inspect(build.folder, sent), 0, {}
    if build.base is not None:
        unchanged = [f"repo/{path}" for path in inventory.digests if path not in sent]
        reused = [f"index/{name}" for name in built.reused]
        linked, folders = staging.link(build.base.folder, build.folder, unchanged + reused)
        written += folders
        base = build.base.summary
        inherited = {name: base.inherited.get(name, base.commit) for name in built.reused}
    summary = SnapshotSummary(
        source=build.source,
        rules=inventory.rules,
        lineage=build.lineage,
        commit=build.tree.commit,
        files=built.files,
        left_out=built.left_out,
        bytes=written + linked,
        base=build.base.folder.name if build.base else None,
        shared_bytes=linked,
        inherited=inherited,
    )
    snapshot.write_metadata(build.folder, summary, inventory.digests)
    staging.flush(build.folder)
    return summary

"""Finds out whether a runtime works on this host, by building and searching a tiny snapshot."""

import asyncio
import secrets
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from readroom_daemon.core.errors import ReadroomError, UnavailableError
from readroom_daemon.core.home import Home
from readroom_daemon.core.sandbox_errors import explaining_sandbox_faults
from readroom_daemon.core.settings import RuntimeName, SandboxSettings
from readroom_daemon.sessions.runtimes import (
    NO_RUNTIME,
    allowed_runtimes,
    choose_runtime,
    create_runtime,
)
from readroom_daemon.snapshots import staging
from readroom_daemon.snapshots.mounts import mounts_of
from readroom_sandbox.host.runtime import START_SECONDS, Mount, Runtime, Spec
from readroom_sandbox.host.sandbox import running
from readroom_sandbox.protocol.build import AddFiles, FinishBuild, SourceFile, StartBuild
from readroom_sandbox.protocol.tools import FindCode
from readroom_sandbox.protocol.wire import STAGING_MOUNT

SAMPLE = SourceFile("sample.py", b"def examine(): ...\n")

T = TypeVar("T")
Tell = Callable[[str], None]


async def check_runtime(home: Home, settings: SandboxSettings) -> str:
    """Returns the runtime's description, or raises the reason why it does not work."""
    # An instance of its own, or a running daemon would sweep these sandboxes away as leftovers.
    runtime = create_runtime(f"check-{secrets.token_hex(4)}", settings)
    try:
        # In the home, because an engine may be able to reach some folders and not others.
        with explaining_sandbox_faults(), tempfile.TemporaryDirectory(dir=home.root) as scratch:
            description = await runtime.prepare()
            await _build_and_search(runtime, Path(scratch, "snapshot"), settings)
    finally:
        await runtime.close()
    return description


def find_working_runtime(home: Home, settings: SandboxSettings, tell: Tell) -> RuntimeName | None:
    """Checks each runtime that the settings allow, until one works. Tells how each did."""
    for name in allowed_runtimes(settings):
        try:
            description = asyncio.run(check_runtime(home, replace(settings, runtime=name)))
        except ReadroomError as error:
            tell(f"Tried {name}, which failed. {error.message}")
        else:
            tell(f"Tried {name}, which works: {description}")
            return name
    return None


def with_working_runtime(
    home: Home, settings: SandboxSettings, work: Callable[[RuntimeName], T], tell: Tell
) -> T:
    """For a single run, which should not wait: runtimes are checked only if `work` fails."""
    if (likely := choose_runtime(settings)) is None:
        raise UnavailableError("sandbox_unavailable", NO_RUNTIME)
    try:
        return work(likely)
    except UnavailableError as error:
        if error.code != "sandbox_unavailable" or allowed_runtimes(settings)[-1] == likely:
            raise
        working = find_working_runtime(home, settings, tell)
        if working is None or working == likely:
            raise
    return work(working)


async def _build_and_search(runtime: Runtime, folder: Path, limits: SandboxSettings) -> None:
    staging.create(folder)
    writable = (Mount(folder, STAGING_MOUNT, writable=True),)
    async with running(runtime, Spec("builder", writable, limits.builder_memory_mb, 1)) as builder:
        await builder.call(StartBuild(), START_SECONDS)
        await builder.call(AddFiles([SAMPLE]), START_SECONDS)
        await builder.call(FinishBuild(), START_SECONDS)
    async with running(runtime, Spec("worker", mounts_of(folder), limits.memory_mb, 1)) as worker:
        await worker.call(FindCode("examine"), START_SECONDS)

"""Sandboxes as bubblewrap namespaces, for Linux hosts without Docker."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from readroom_sandbox.host import bwrap_command, seccomp
from readroom_sandbox.host.cache import RootFilesystem, hold_tree
from readroom_sandbox.host.runtime import Channel, SandboxError, Spec, undone_if_cancelled
from readroom_sandbox.host.trial import TRIAL, require_success

READ_BYTES = 2**20


class _Info(msgspec.Struct, frozen=True, rename="kebab"):
    child_pid: int


class _BareSpec(Spec):
    @property
    def command(self) -> list[str]:
        return ["python3", "-S", "-c", ""]


class BubblewrapRuntime:
    """The `Runtime` that starts each sandbox as a `bwrap` process."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._tree: RootFilesystem | None = None
        self._holder = ExitStack()
        self._finding = asyncio.Lock()

    async def prepare(self) -> str:
        asked = await asyncio.create_subprocess_exec(
            bwrap_command.program(), "--version", stdout=PIPE, stderr=PIPE
        )
        version = await _output_of(asked)
        tree = await self._current_tree()
        # A real guest's errors may quote a file, so only a trial's are ever read.
        trial = await _start(tree, _BareSpec("builder", (), 256, 1), errors=PIPE)
        await _output_of(trial.process)
        return version

    async def launch(self, spec: Spec) -> Channel:
        return await undone_if_cancelled(_start(await self._current_tree(), spec, errors=DEVNULL))

    async def diagnose(self) -> bool:
        tree = await self._current_tree()
        await require_success(await undone_if_cancelled(_start(tree, TRIAL, errors=STDOUT)))
        return False

    async def sweep(self) -> None:
        """A sandbox is only its processes, which end with the daemon."""

    async def close(self) -> None:
        self._holder.close()

    async def _current_tree(self) -> RootFilesystem:
        async with self._finding:
            if self._tree is None or not self._tree.root.exists():  # Caches get emptied.
                self._holder.close()
                self._tree = await asyncio.to_thread(self._hold_tree)
            return self._tree

    def _hold_tree(self) -> RootFilesystem:
        try:
            return hold_tree(self._cache, self._holder)
        except OSError as error:
            raise SandboxError(
                f"Cannot assemble the sandbox's files in {self._cache} ({error}). Make "
                "room there, or set XDG_CACHE_HOME to a folder that this user can write."
            ) from error


class _Guest:
    """The `Channel` to one `bwrap` process."""

    def __init__(self, process: Process, init: int | None) -> None:
        assert process.stdin
        assert process.stdout
        self.process, self._input, self._output = process, process.stdin, process.stdout
        self._init = init
        self._removal: asyncio.Task[None] | None = None
        self._reading = asyncio.Lock()

    async def send(self, data: bytes) -> None:
        self._input.write(data)
        await self._input.drain()

    async def receive(self) -> bytes:
        async with self._reading:
            return await self._output.read(READ_BYTES)

    async def remove(self) -> None:
        self._removal = self._removal or asyncio.create_task(self._end())
        await asyncio.shield(self._removal)

    async def _end(self) -> None:
        """bubblewrap exits after the init process, which exits after all the rest."""
        if self._init is not None and self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self._init, signal.SIGKILL)
        self._input.close()
        while await self.receive():  # Unread output would hold the pipe open.
            pass
        await self.process.wait()


async def _output_of(bwrap: Process) -> str:
    output, complaint = await bwrap.communicate()
    if bwrap.returncode:
        raise SandboxError(
            "bubblewrap cannot start a sandbox. It must be version 0.8 or newer, and be "
            f"allowed to make user namespaces. ({complaint.decode(errors='replace').strip()})"
        )
    return output.decode().strip()


async def _start(tree: RootFilesystem, spec: Spec, errors: int) -> _Guest:
    try:
        with ExitStack() as ours:
            with ExitStack() as theirs:
                info, info_end = _pipe(ours, theirs)
                filter_end, filter_ = _pipe(theirs, theirs)
                filter_.write(seccomp.program())
                ends = {"--info-fd": info_end, "--seccomp": filter_end}
                process = await _spawn(tree, spec, ends, errors)
            told = await asyncio.to_thread(info.read)
    except OSError as error:
        raise SandboxError(f"Cannot start a sandbox with bubblewrap: {error.strerror}.") from error
    # bubblewrap tells nothing if it gave up before it made a sandbox.
    return _Guest(process, msgspec.json.decode(told, type=_Info).child_pid if told else None)


async def _spawn(
    tree: RootFilesystem, spec: Spec, ends: dict[str, BinaryIO], errors: int
) -> Process:
    options = [word for option, end in ends.items() for word in (option, str(end.fileno()))]
    return await asyncio.create_subprocess_exec(
        *bwrap_command.command(tree, spec, options),
        stdin=PIPE,
        stdout=PIPE,
        stderr=errors,
        # The interpreter that leaves root may need this to start. The guest never gets it.
        env={"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")},
        limit=READ_BYTES,
        pass_fds=[end.fileno() for end in ends.values()],
        start_new_session=True,  # Away from the daemon's terminal.
    )


def _pipe(reading: ExitStack, writing: ExitStack) -> tuple[BinaryIO, BinaryIO]:
    source, sink = os.pipe()
    return reading.enter_context(open(source, "rb", 0)), writing.enter_context(open(sink, "wb", 0))

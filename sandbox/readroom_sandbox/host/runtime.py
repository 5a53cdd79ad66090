"""The interface that Docker and bubblewrap both implement, and the types that it takes."""

import asyncio
import os
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

NOBODY = 65534
MAX_PROCESSES = 256
SCRATCH_BYTES = 64 * 2**20
START_SECONDS = 60


class SandboxError(Exception):
    """A sandbox could not start, or is no longer usable. The message quotes no guest output."""


@dataclass(frozen=True)
class Mount:
    """A host folder that a sandbox sees at `target`."""

    source: Path
    target: str
    writable: bool = False


@dataclass(frozen=True)
class Spec:
    """What sandbox to start: its role, its mounts and its limits."""

    role: Literal["worker", "builder", "history"]
    mounts: tuple[Mount, ...]
    memory_mb: int
    cpus: float

    @property
    def command(self) -> list[str]:
        return ["python3", "-m", "readroom_sandbox.guest", self.role]


class Channel(Protocol):
    """The standard input and output of one started sandbox."""

    async def send(self, data: bytes) -> None: ...

    async def receive(self) -> bytes:
        """Returns some output, or nothing once the guest has gone."""

    async def remove(self) -> None:
        """Ends the sandbox. Safe to repeat."""


class Runtime(Protocol):
    """A way to start sandboxes, such as Docker or bubblewrap."""

    async def prepare(self) -> str:
        """Gets ready to launch, and returns a line that describes the runtime."""

    async def launch(self, spec: Spec) -> Channel: ...

    async def diagnose(self) -> bool:
        """Call this after a failed start. Raises the reason if even an empty sandbox fails.

        Returns whether the runtime has found another way, so that a second try is worthwhile.
        """

    async def sweep(self) -> None:
        """Removes this instance's sandboxes that no open channel accounts for."""

    async def close(self) -> None: ...


async def undone_if_cancelled(start: Awaitable[Channel]) -> Channel:
    """Awaits a sandbox's start. If cancelled, lets it finish and then removes the sandbox."""
    starting = asyncio.ensure_future(start)
    try:
        return await asyncio.shield(starting)
    except asyncio.CancelledError:
        with suppress(SandboxError):
            await (await starting).remove()
        raise


def guest_ids() -> tuple[int, int]:
    """The user and group that guests run as: the daemon's own, but never root."""
    return (os.getuid(), os.getgid()) if os.getuid() else (NOBODY, NOBODY)

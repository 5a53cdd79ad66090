"""Keeps the index of a large snapshot in the kernel's page cache while it is in use.

A page counts against the memory limit of whoever reads it first. Left to itself, a sandbox whose
index is larger than its limit would evict its own pages, and read the disk for every search.
"""

import asyncio
import os
import shutil
from contextlib import suppress
from pathlib import Path

from readroom_daemon.core.tasks import cancel_all
from readroom_daemon.snapshots.snapshot import Snapshot

REFILL_SECONDS = 60


class PageCache:
    """Reads large indexes from the daemon, so that their pages are not charged to a sandbox."""

    def __init__(self, sandbox_memory_mb: int) -> None:
        machine_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        self._worthwhile = range(sandbox_memory_mb * 2**20, machine_bytes // 2)
        self._filling: dict[Path, asyncio.Task[None]] = {}

    def fill(self, snapshot: Snapshot) -> None:
        """Starts reading the index in the background, unless that was done recently."""
        if snapshot.summary.bytes in self._worthwhile and snapshot.folder not in self._filling:
            self._filling[snapshot.folder] = asyncio.create_task(self._fill(snapshot.folder))

    async def close(self) -> None:
        await cancel_all(self._filling.values())

    async def _fill(self, folder: Path) -> None:
        with suppress(OSError):  # The snapshot may be deleted meanwhile.
            for file in await asyncio.to_thread(_index_files, folder):
                await asyncio.to_thread(shutil.copyfile, file, os.devnull)
        await asyncio.sleep(REFILL_SECONDS)
        del self._filling[folder]


def _index_files(folder: Path) -> list[Path]:
    return [path for path in (folder / "index").rglob("*") if path.is_file()]

"""A published snapshot on disk. Only `repo/` and `index/` are ever mounted."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from readroom_daemon.core.reasons import Withdrawal
from readroom_policies.paths import PathRules


class SnapshotSummary(Struct, frozen=True, kw_only=True):
    """What a snapshot was built from and how large it is. It is stored as `summary.json`."""

    source: str
    rules: PathRules
    lineage: str
    """Shared by the snapshots of one source under equal rules, which may share files."""
    commit: str
    files: int
    left_out: dict[str, int]
    bytes: int
    base: str | None = None
    """The folder name of the snapshot that this one was built on, if any."""
    shared_bytes: int = 0
    """The part of `bytes` that is hard-linked from the base."""
    inherited: dict[str, str] = {}
    """Index files from earlier snapshots, each with the commit whose text it holds."""


class BuildProgress(Struct, frozen=True):
    """How many of its files a snapshot's build has processed so far."""

    files_done: int
    files_total: int


@dataclass(eq=False)
class Snapshot:
    """A built snapshot's folder and summary, and the cache's record of its use."""

    folder: Path
    summary: SnapshotSummary
    last_used: float
    holders: int = 0
    withdrawn: Withdrawal | None = None
    """Why nobody may use it any longer, if so."""
    outdated: bool = False
    """The source folder has been edited since, so this serves only as the next build's base."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        summary = msgspec.json.decode((folder / "summary.json").read_bytes(), type=SnapshotSummary)
        return cls(folder, summary, folder.stat().st_mtime)

    @property
    def commit(self) -> str:
        return self.summary.commit

    @property
    def commits(self) -> set[str]:
        """Its own commit, and the earlier ones whose text remains in inherited index files."""
        return {self.summary.commit, *self.summary.inherited.values()}

    def holds(self, path: str) -> bool:
        """False for a file that the builder left out, such as a binary one."""
        return os.path.exists(bytes(self.folder / "repo") + b"/" + path.encode())

    def digests(self) -> dict[str, str]:
        """Each source file that it was built from, with the digest of its content."""
        return msgspec.msgpack.decode((self.folder / "digests").read_bytes(), type=dict[str, str])


def disk_use(snapshots: Collection[Snapshot]) -> int:
    """Total bytes, with hard-linked files counted once.

    If a base has been deleted, its shared bytes are counted for the first snapshot built on it.
    """
    counted: set[str | None] = {each.folder.name for each in snapshots}
    size = 0
    for summary in (each.summary for each in snapshots):
        size += summary.bytes - summary.shared_bytes * (summary.base in counted)
        counted.add(summary.base)
    return size


def write_metadata(folder: Path, summary: SnapshotSummary, digests: dict[str, str]) -> None:
    (folder / "digests").write_bytes(msgspec.msgpack.encode(digests))
    (folder / "summary.json").write_bytes(msgspec.json.encode(summary))

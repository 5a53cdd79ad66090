"""A published snapshot on disk. Only `repo/` and `index/` are ever mounted."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from readroom_sandbox.host.runtime import Mount
from readroom_sandbox.protocol import INDEX_MOUNT, REPO_MOUNT


class Summary(Struct, frozen=True):
    lineage: str
    """Shared by the snapshots of one source under equal rules, which may share files."""
    commit: str
    files: int
    left_out: dict[str, int]
    bytes: int


class Progress(Struct, frozen=True):
    files_done: int
    files_total: int


@dataclass(eq=False)
class Snapshot:
    folder: Path
    summary: Summary
    last_used: float
    holders: int = 0

    @classmethod
    def load(cls, folder: Path) -> Self:
        summary = msgspec.json.decode((folder / "summary.json").read_bytes(), type=Summary)
        return cls(folder, summary, folder.stat().st_mtime)

    def digests(self) -> dict[str, str]:
        """Each source file that it was built from, with the digest of its content."""
        return msgspec.msgpack.decode((self.folder / "digests").read_bytes(), type=dict[str, str])


def mounts_of(folder: Path) -> tuple[Mount, ...]:
    return Mount(folder / "repo", REPO_MOUNT), Mount(folder / "index", INDEX_MOUNT)


def describe(folder: Path, summary: Summary, digests: dict[str, str]) -> None:
    (folder / "digests").write_bytes(msgspec.msgpack.encode(digests))
    (folder / "summary.json").write_bytes(msgspec.json.encode(summary))

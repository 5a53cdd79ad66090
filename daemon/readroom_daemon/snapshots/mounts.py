"""The folders of a snapshot that are mounted in a worker sandbox."""

from pathlib import Path

from readroom_sandbox.host.runtime import Mount
from readroom_sandbox.protocol.wire import INDEX_MOUNT, REPO_MOUNT


def mounts_of(folder: Path) -> tuple[Mount, ...]:
    return Mount(folder / "repo", REPO_MOUNT), Mount(folder / "index", INDEX_MOUNT)

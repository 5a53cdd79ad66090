"""Builds and opens snapshots in this process, playing the daemon's part with no sandbox."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from readroom_sandbox.guest import builder, worker
from readroom_sandbox.guest.serving import Handlers
from readroom_sandbox.protocol.build import (
    AddFiles,
    BuildReport,
    FinishBuild,
    SourceFile,
    StartBuild,
)
from readroom_sandbox.protocol.wire import Call

_BATCH_BYTES = 2 * 2**20


def build_snapshot(
    folder: Path,
    files: Mapping[str, str | bytes],
    base: Path | None = None,
    stale: Sequence[str] | None = None,
) -> Path:
    """With `base`, an earlier snapshot's folder, `files` holds only the new and changed files."""
    build_with_report(folder, files, base, stale)
    return folder


def build_with_report(
    folder: Path,
    files: Mapping[str, str | bytes],
    base: Path | None = None,
    stale: Sequence[str] | None = None,
    left_out: Mapping[str, str] | None = None,
) -> BuildReport:
    changed = sorted({*files, *(stale or ())})
    call = _caller(builder.handlers(folder, (base or folder) / "index"))
    call(StartBuild(changed if base else None))
    for batch in _batches(files):
        call(AddFiles(batch))
    report: BuildReport = call(FinishBuild(dict(left_out or {})))
    if base:
        earlier = (path for path in (base / "repo").rglob("*") if path.is_file())
        kept = {str(path.relative_to(base / "repo")) for path in earlier}.difference(changed)
        for name in [*(f"repo/{path}" for path in kept), *(f"index/{n}" for n in report.reused)]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            os.link(base / name, folder / name)
    return report


def open_snapshot(folder: Path) -> Callable[[Call[Any]], Any]:
    """A function that answers a call as a session's sandbox would, or raises `RefusedError`."""
    return _caller(worker.handlers(folder / "repo", folder / "index"))


def _caller(handlers: Handlers) -> Callable[[Call[Any]], Any]:
    return lambda call: handlers(call.tool_name()).run(call)


def _batches(files: Mapping[str, str | bytes]) -> Iterator[list[SourceFile]]:
    batch, size = [], 0
    for path in sorted(files):
        content = files[path]
        batch.append(SourceFile(path, content.encode() if isinstance(content, str) else content))
        size += len(batch[-1].content)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch

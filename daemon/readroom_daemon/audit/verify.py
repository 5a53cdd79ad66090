"""Checks the whole log against its key and its head, also while it is being written."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from readroom_daemon.audit import folder
from readroom_daemon.audit.chain import Chain
from readroom_daemon.audit.inspection import Inspection, LinePosition, LogProblem
from readroom_daemon.audit.key import has_begun, read_chain, read_head, wrong_key
from readroom_daemon.core.home import Home
from readroom_daemon.store.audit_head import Link


class Verification(Struct, frozen=True):
    """The result of checking the whole log."""

    ok: bool
    """True if there is no problem other than a crash's torn last line."""
    records: int
    problems: list[LogProblem]
    last_seq: int = 0
    last_mac: str | None = None


class _Extent(NamedTuple):
    """The log at one moment. Writers only add to it, or remove whole expired files."""

    sizes: dict[Path, int]
    head: Link | None
    torn_bytes: int


def verify(home: Home) -> Verification:
    with folder.explained("read"):
        while True:
            with folder.exclusive(folder.lock_path(home)):
                if (chain := read_chain(home)) is None:
                    return _without_key(home)
                extent = _measure(home, chain)
            try:
                return _inspect(home, chain, extent)
            except FileNotFoundError:  # Retention took a file meanwhile, and left a checkpoint.
                continue


def _without_key(home: Home) -> Verification:
    if not has_begun(home):
        return Verification(ok=True, records=0, problems=[])
    problem = LogProblem("key_lost", None, None, wrong_key().message)
    return Verification(ok=False, records=0, problems=[problem])


def _measure(home: Home, chain: Chain) -> _Extent:
    stored = read_head(home)
    head = stored.link if stored and chain.has_sealed(stored) else None
    files = folder.log_files(home)
    sizes = {path: path.stat().st_size for path in files}
    torn_bytes = folder.find_end(files, chain, head).torn_bytes if head else 0
    if torn_bytes:
        sizes[files[-1]] -= torn_bytes
    return _Extent(sizes, head, torn_bytes)


def _inspect(home: Home, chain: Chain, extent: _Extent) -> Verification:
    inspection = Inspection(chain, extent.head)
    end = LinePosition(None, None)
    for path, size in extent.sizes.items():
        name, number = path.name, 0
        for number, line in enumerate(_lines(path, size), start=1):
            inspection.read(line, name, number)
        end = LinePosition(name, number + 1)
    problems = [*inspection.finish(end), *_surroundings(home, extent, end)]
    ok = all(problem.kind == "torn" for problem in problems)
    return Verification(ok, inspection.records, problems, *inspection.last)


def _lines(path: Path, size: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        while line := file.readline(size):
            size -= len(line)
            yield line


def _surroundings(home: Home, extent: _Extent, end: LinePosition) -> Iterator[LogProblem]:
    for path in sorted(home.audit.glob("*.jsonl")):
        if not folder.is_log_file(path) and path.exists():
            yield LogProblem("inserted", path.name, 1, "Readroom did not write this file.")
    if extent.head is None:
        message = "The database holds no head made with audit.key, so the end cannot be checked."
        yield LogProblem("head_lost", None, None, message)
    if extent.torn_bytes:
        message = "A crash interrupted this write. It was never acknowledged, and will be dropped."
        yield LogProblem("torn", *end, message)

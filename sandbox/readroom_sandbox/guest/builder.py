"""The builder sandbox: turns a commit's permitted files into a snapshot's text and indexes."""

import os
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from readroom_policies.masking import mask
from readroom_sandbox.guest.catalog import write_catalog
from readroom_sandbox.guest.intake import LeftOutError, admit
from readroom_sandbox.guest.jobs import JobPool
from readroom_sandbox.guest.ranking.analysis import FileAnalysis, analyse
from readroom_sandbox.guest.ranking.roles import FileRole
from readroom_sandbox.guest.ranking.writer import RankingWriter
from readroom_sandbox.guest.search.postings import write_postings
from readroom_sandbox.guest.search.writer import SearchWriter
from readroom_sandbox.guest.serving import Handlers, handlers_for
from readroom_sandbox.guest.symbols.extract import parse_file
from readroom_sandbox.protocol.build import (
    AddFiles,
    BuildReport,
    FinishBuild,
    SourceFile,
    StartBuild,
)
from readroom_sandbox.protocol.wire import BASE_INDEX_MOUNT, STAGING_MOUNT, Result

# Less than this is not worth sending to another process.
JOB_BYTES = 2**19

# The order of a search's hits. Docs, settings and the like are tier 1.
_TIERS: dict[int, int] = {
    FileRole.SOURCE: 0,
    FileRole.HEADER: 0,
    FileRole.COPY: 2,
    FileRole.TEST: 3,
}

# Maps every path to the reason it was left out, or to None. The next build's report starts from it.
_LEDGER = "ledger"
_Ledger = dict[str, str | None]


class _Admitted(NamedTuple):
    path: str
    text: bytes
    facts: bytes
    analysis: FileAnalysis


class _LeftOut(NamedTuple):
    path: str
    reason: str


def handlers(staging: Path = Path(STAGING_MOUNT), base: Path = Path(BASE_INDEX_MOUNT)) -> Handlers:
    builds: list[_Build] = []

    def start(call: StartBuild) -> Result:
        builds.append(_Build(staging, None if call.stale is None else base, call.stale or []))
        return Result()

    def add(call: AddFiles) -> Result:
        return builds[-1].add(call.files)

    def finish(call: FinishBuild) -> BuildReport:
        return builds.pop().finish(call.left_out)

    return handlers_for(start, add, finish)


class _Build:
    def __init__(self, staging: Path, base: Path | None, stale: list[str]) -> None:
        self._repo, self._index = staging / "repo", staging / "index"
        for folder in (self._repo, self._index):
            folder.mkdir(parents=True, exist_ok=True)
        self._jobs = JobPool()
        self._unsent: list[SourceFile] = []
        self._ledger = _read_ledger(base, stale) if base else {}
        self._search = SearchWriter(
            folder=self._index / "search",
            base=base / "search" if base else None,
            stale=stale,
            on_written=self._index_segment,
        )
        self._ranking = RankingWriter(
            self._index / "ranking", base / "ranking" if base else None, stale
        )

    def add(self, files: list[SourceFile]) -> Result:
        self._unsent += files
        if _size(self._unsent) >= JOB_BYTES:
            self._jobs.start_processes()
            self._send()
            self._jobs.make_room()
        return Result()

    def finish(self, unsent: dict[str, str]) -> BuildReport:
        self._send()
        self._jobs.wait()
        reused = [f"search/{name}" for name in self._search.finish()]
        reused += [f"ranking/{name}" for name in self._ranking.finish()]
        self._jobs.close()
        (self._index / _LEDGER).write_bytes(msgspec.msgpack.encode(self._ledger))
        held = [path for path, reason in self._ledger.items() if not reason]
        left_out = unsent | {path: reason for path, reason in self._ledger.items() if reason}
        write_catalog(str(self._index), held, left_out)
        return BuildReport(len(held), dict(Counter(left_out.values())), reused)

    def _send(self) -> None:
        files, self._unsent = self._unsent, []
        self._jobs.run(partial(_take_in, self._repo, files), self._record, _size(files))

    def _record(self, outcomes: list[_Admitted | _LeftOut]) -> None:
        for outcome in outcomes:
            if isinstance(outcome, _LeftOut):
                self._ledger[outcome.path] = outcome.reason
            else:
                self._ledger[outcome.path] = None
                tier = _TIERS.get(outcome.analysis.role, 1)
                self._search.add(outcome.path, outcome.text, outcome.facts, tier)
                self._ranking.add(outcome.analysis)

    def _index_segment(self, segment: int) -> None:
        self._jobs.run(partial(write_postings, self._index / "search", segment))


def _take_in(repo: Path, files: list[SourceFile]) -> list[_Admitted | _LeftOut]:
    """Each step is done for all files before the next, so its tables stay near the processor."""
    texts, left_out = _admit_all(files)
    contents = {path: text.encode() for path, text in texts.items()}
    _write_all(repo, contents)
    parsed = {path: parse_file(path, text) for path, text in texts.items()}
    return left_out + [
        _Admitted(path, contents[path], each.facts, analyse(path, texts[path], each.symbols))
        for path, each in parsed.items()
    ]


def _admit_all(files: list[SourceFile]) -> tuple[dict[str, str], list[_LeftOut]]:
    texts, left_out = {}, []
    for file in files:
        try:
            texts[file.path] = _admit_link(file) if file.target else admit(file)
        except LeftOutError as error:
            left_out.append(_LeftOut(file.path, error.reason))
    return texts, left_out


def _write_all(repo: Path, contents: dict[str, bytes]) -> None:
    for folder in {os.path.dirname(path) for path in contents}:
        os.makedirs(f"{repo}/{folder}", exist_ok=True)
    for path, content in contents.items():
        with open(f"{repo}/{path}", "wb") as file:
            file.write(content)


def _admit_link(file: SourceFile) -> str:
    """What the target shows, less whatever is a secret under the link's own name."""
    text = admit(SourceFile(file.target, file.content))
    try:
        return mask(file.path, text)
    except Exception:
        raise LeftOutError("masking_failed") from None


def _read_ledger(base: Path, stale: list[str]) -> _Ledger:
    ledger = msgspec.msgpack.decode((base / _LEDGER).read_bytes(), type=_Ledger)
    for path in stale:
        ledger.pop(path, None)
    return ledger


def _size(files: list[SourceFile]) -> int:
    return sum(len(file.content) for file in files)

"""Searches and sums the log. It reads the files themselves, and leaves checking to `verify`."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import compress, islice
from typing import Any

import msgspec
from msgspec import Struct
from stringzilla import translate

from readroom_daemon.audit import conditions, folder, records
from readroom_daemon.audit.events import QuestionAsked, QuestionEnded, ToolCalled
from readroom_daemon.core.home import Home

Record = dict[str, Any]

_ASKED = records.tag(QuestionAsked)
_CALLED = records.tag(ToolCalled)
_ENDED = records.tag(QuestionEnded)
_LOWER_CASE = bytes(range(256)).lower()
# How many of the newest near misses a hint takes its suggestion from.
_HINT_LINES = 1000


class Filter(Struct, frozen=True):
    """What to search for. A record must meet every condition, in any letter case."""

    user: str | None = None
    repo: str | None = None
    path: str | None = None
    """A file or folder, from the repository's root, that was released or listed."""
    event: str | None = None
    """A whole name, or the part before the dot."""
    text: str | None = None
    """Words of the question."""
    since: datetime | None = None
    until: datetime | None = None
    """The first moment that is left out."""


class Matches(Struct, frozen=True, omit_defaults=True):
    """The records that a search found, and whether those are all of them."""

    records: list[Record]
    """Newest first."""
    complete: bool
    hint: str | None = None
    """Why nothing matched. It may name any user, repository or path in the log."""


class UsageRow(Struct):
    """What one user did in one repo on one day."""

    day: str
    user: str | None
    repo: str | None
    questions: int = 0
    tool_calls: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0
    model_seconds: float = 0


class _Summary(Struct, gc=False):
    """The fields that sums need. Skipping the others is most of the speed."""

    time: str = ""
    event: str = ""
    user: str | None = None
    repo: str | None = None
    prompt_tokens: int = 0
    output_tokens: int = 0
    model_seconds: float = 0


_summaries = msgspec.json.Decoder(_Summary)
_whole = msgspec.json.Decoder(Record)


def search(home: Home, wanted: Filter, limit: int) -> Matches:
    searching = _Search(wanted)
    with folder.explained("read"):
        found = list(islice(searching.matching(_blocks(home)), limit + 1))
    hint = None if found else searching.hint()
    return Matches(found[:limit], complete=len(found) <= limit, hint=hint)


def usage(home: Home, since: datetime | None = None) -> list[UsageRow]:
    """One row for each UTC day, user and repository, in that order."""
    start = records.timestamp(since) if since else ""
    rows: dict[tuple[str, str | None, str | None], UsageRow] = {}
    with folder.explained("read"):
        for block in _blocks(home):
            for record in _summarize(block):
                if record.time >= start and record.event in (_CALLED, _ASKED, _ENDED):
                    key = (record.time[:10], record.user, record.repo)
                    _add(rows.get(key) or rows.setdefault(key, UsageRow(*key)), record)
    for row in rows.values():
        row.model_seconds = round(row.model_seconds, 3)
    return sorted(rows.values(), key=lambda row: (row.day, row.user or "", row.repo or ""))


def _add(row: UsageRow, record: _Summary) -> None:
    if record.event == _CALLED:
        row.tool_calls += 1
    elif record.event == _ASKED:
        row.questions += 1
    else:
        row.prompt_tokens += record.prompt_tokens
        row.output_tokens += record.output_tokens
        row.model_seconds += record.model_seconds


def _blocks(home: Home) -> Iterator[bytes]:
    for path in reversed(folder.log_files(home)):
        with suppress(FileNotFoundError):  # It expired meanwhile.
            yield from folder.blocks_backwards(path)


def _summarize(block: bytes) -> list[_Summary]:
    try:
        return _summaries.decode_lines(block)
    except (msgspec.DecodeError, UnicodeDecodeError):
        lines = block.splitlines()
        return [row for line in lines for row in _summarize(line)] if len(lines) > 1 else []


def _conditions(wanted: Filter) -> Iterator[conditions.Condition]:
    """Cheapest first."""
    if wanted.since or wanted.until:
        yield conditions.between(wanted.since, wanted.until)
    for value, condition in (
        (wanted.user, conditions.by_user),
        (wanted.event, conditions.of_event),
        (wanted.repo, conditions.about_repo),
        (wanted.path, conditions.showing),
        (wanted.text, conditions.asking),
    ):
        if value:
            yield condition(value)


class _Search:
    """Notes on its way which condition turned everything down, so a hint needs no second pass."""

    def __init__(self, wanted: Filter) -> None:
        self._conditions = list(_conditions(wanted))
        self._most_met = 0
        self._near_misses: list[bytes] = []

    def matching(self, blocks: Iterable[bytes]) -> Iterator[Record]:
        for block in blocks:
            for line in reversed(self._sift(block)):
                with suppress(msgspec.DecodeError, UnicodeDecodeError):
                    yield _whole.decode(line)

    def hint(self) -> str:
        if self._most_met == len(self._conditions) or not self._near_misses:
            return "The audit log has no records to show."
        *met, unmet = self._conditions[: self._most_met + 1]
        if met:
            described = " and ".join(condition.description for condition in met)
            finding = f"There are records {described}, but none {unmet.description}."
        else:
            finding = f"There is no record {unmet.description}."
        return f"{finding} {unmet.advice(self._near_misses)}".rstrip()

    def _sift(self, block: bytes) -> list[bytes]:
        lowered_block = translate(block, _LOWER_CASE)
        # A block that fails one of these gives neither a match nor a near miss that is wanted.
        decisive = self._conditions[: self._most_met + (len(self._near_misses) >= _HINT_LINES)]
        if any(condition.rules_out(lowered_block) for condition in decisive):
            return []
        lines = lowered = _lines(lowered_block)
        for met, condition in enumerate(self._conditions):
            if not (kept := condition.keep(lines)):
                if met > self._most_met:
                    self._most_met, self._near_misses = met, []
                if met == self._most_met and len(self._near_misses) < _HINT_LINES:
                    self._near_misses += _as_written(lines, lowered, block)
                return []
            lines = kept
        self._most_met = len(self._conditions)
        return _as_written(lines, lowered, block)


def _lines(block: bytes) -> list[bytes]:
    return io.BytesIO(block).readlines()


def _as_written(chosen: list[bytes], lowered: list[bytes], block: bytes) -> list[bytes]:
    """The lines of the block whose lowered forms were chosen, in its order."""
    identities = set(map(id, chosen))  # Hashing every line would double the time.
    return list(compress(_lines(block), map(identities.__contains__, map(id, lowered))))

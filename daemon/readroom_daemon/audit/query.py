"""Searches and sums the log. It reads the files themselves, and leaves checking to `verify`."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct
from stringzilla import contains

from readroom_daemon.audit import folder, records
from readroom_daemon.audit.events import QuestionAsked, QuestionEnded, ToolCalled
from readroom_daemon.errors import InvalidError
from readroom_daemon.home import Home

Record = dict[str, Any]
_Sieve = Callable[[list[bytes]], list[bytes]]

_ASKED = records.tag(QuestionAsked)
_CALLED = records.tag(ToolCalled)
_ENDED = records.tag(QuestionEnded)


class Filter(Struct, frozen=True):
    """A record must meet every condition that is given."""

    user: str | None = None
    repo: str | None = None
    path: str | None = None
    """A file or folder, from the repository's root, that was released or listed."""
    event: str | None = None
    """A whole name, or the part before the dot."""
    text: str | None = None
    """Words of the question, in any case."""
    since: datetime | None = None
    until: datetime | None = None
    """The first moment that is left out."""


class Matches(Struct, frozen=True):
    records: list[Record]
    """Newest first."""
    complete: bool


class Usage(Struct):
    day: str
    user: str | None
    repo: str | None
    questions: int = 0
    tool_calls: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0
    model_seconds: float = 0


class _Summary(Struct, gc=False):
    """The fields that sums and text searches need. Skipping the others is most of the speed."""

    time: str = ""
    event: str = ""
    user: str | None = None
    repo: str | None = None
    question: str | None = None
    prompt_tokens: int = 0
    output_tokens: int = 0
    model_seconds: float = 0


_summaries = msgspec.json.Decoder(_Summary)
_whole = msgspec.json.Decoder(Record)


def search(home: Home, wanted: Filter, limit: int) -> Matches:
    with folder.explained("read"):
        found = list(islice(_matching(home, wanted), limit + 1))
    return Matches(found[:limit], complete=len(found) <= limit)


def usage(home: Home, since: datetime | None = None) -> list[Usage]:
    """One row for each UTC day, user and repository, in that order."""
    start = records.timestamp(since) if since else ""
    rows: dict[tuple[str, str | None, str | None], Usage] = {}
    with folder.explained("read"):
        for block in _blocks(home):
            for record in _summarize(block):
                if record.time >= start and record.event in (_CALLED, _ASKED, _ENDED):
                    key = (record.time[:10], record.user, record.repo)
                    _add(rows.get(key) or rows.setdefault(key, Usage(*key)), record)
    for row in rows.values():
        row.model_seconds = round(row.model_seconds, 3)
    return sorted(rows.values(), key=lambda row: (row.day, row.user or "", row.repo or ""))


def _add(row: Usage, record: _Summary) -> None:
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


def _matching(home: Home, wanted: Filter) -> Iterator[Record]:
    sieves = list(_sieves(wanted))
    for block in _blocks(home):
        lines = io.BytesIO(block).readlines()
        for sieve in sieves:
            lines = sieve(lines)
        for line in reversed(lines):
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                yield _whole.decode(line)


def _sieves(wanted: Filter) -> Iterator[_Sieve]:
    """Tests on a line's bytes, cheapest first. Only lines that pass them all are parsed."""
    if wanted.since or wanted.until:
        yield _between(wanted.since, wanted.until)
    if wanted.user:
        yield _by_user(wanted.user)
    if wanted.event:
        yield _holding(_event_prefix(wanted.event))
    if wanted.repo:
        yield _holding(records.member("repo", wanted.repo) + b",")
    if wanted.path:
        yield _showing(wanted.path)
    if wanted.text:
        yield _holding(records.member("event", _ASKED))
        yield _asking(wanted.text)


def _between(since: datetime | None, until: datetime | None) -> _Sieve:
    first = records.timestamp(since).encode() if since else b""
    stop = records.timestamp(until).encode() if until else b"~"
    return lambda lines: [line for line in lines if first <= line[records.TIME] < stop]


def _by_user(name: str) -> _Sieve:
    spelled = records.member("user", name).lower()  # Users' names ignore case.
    where = slice(records.USER_START, records.USER_START + len(spelled))
    return lambda lines: [line for line in lines if line[where].lower() == spelled]


def _holding(needle: bytes) -> _Sieve:
    return lambda lines: [line for line in lines if contains(line, needle)]


def _event_prefix(name: str) -> bytes:
    names = sorted(records.event_types())
    if name in names:
        return records.member("event", name)
    if any(known.startswith(f"{name}.") for known in names):
        return records.member("event", f"{name}.")[:-1]
    raise InvalidError("unknown_event", f"No event is named {name!r}. Use {', '.join(names)}.")


def _showing(path: str) -> _Sieve:
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if ".." in parts:
        raise InvalidError(
            "invalid_path", "Give the path from the repository's root, without '..'."
        )
    opening = records.to_json("/".join(parts))[:-1]
    entry = re.escape(opening) + (b'["/]' if parts else b"")
    string = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
    released = re.compile(rb'\{"path":' + entry).search
    listed = re.compile(rb'"listed":\[(?:%b,)*?%b' % (string, entry)).search
    holding = _holding(opening)
    return lambda lines: [line for line in holding(lines) if released(line) or listed(line)]


def _asking(text: str) -> _Sieve:
    words = text.casefold()
    return lambda lines: [
        line
        for line in lines
        if any(words in (row.question or "").casefold() for row in _summarize(line))
    ]

"""The conditions of a search, as tests on the log's lines. No I/O.

Lines arrive with their ASCII letters in lower case, so that ignoring case costs next to nothing.
Each condition tests bytes first, and parses only the lines that are left.
"""

import fnmatch
import functools
import os
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct
from stringzilla import contains

from readroom_daemon.audit import records
from readroom_daemon.audit.events import QuestionAsked
from readroom_daemon.core.errors import InvalidError
from readroom_policies import globs
from readroom_policies.errors import nearest

Sieve = Callable[[list[bytes]], list[bytes]]

_WILDCARD = re.compile(r"[*?[]")
# The parts of a pattern that a matching line may spell in another way.
_VARIABLE = re.compile(r"(?:\*\*/|\[.*\]|[*?\\]|[^ -~])+")


class _Place(Struct, gc=False):
    path: str


class _Fields(Struct, gc=False):
    user: str | None = None
    repo: str | None = None
    question: str | None = None
    released: tuple[_Place, ...] = ()
    listed: tuple[str, ...] = ()

    @property
    def paths(self) -> list[str]:
        return [*(place.path for place in self.released), *self.listed]


_decode = msgspec.json.Decoder(_Fields).decode


class Condition(NamedTuple):
    """One condition that a line must meet."""

    description: str
    """Follows the words "a record"."""
    needles: Sequence[bytes]
    """A line that meets it holds all of these, so a block that lacks one need not be split."""
    confirm: Sieve = list
    advice: Callable[[list[bytes]], str] = lambda _: ""
    """What to try instead, given some lines that it turned down."""

    def rules_out(self, block: bytes) -> bool:
        return not all(contains(block, needle) for needle in self.needles)

    def keep(self, lines: list[bytes]) -> list[bytes]:
        for needle in self.needles:
            lines = [line for line in lines if contains(line, needle)]
        return self.confirm(lines)


def between(since: datetime | None, until: datetime | None) -> Condition:
    first = records.timestamp(since).encode().lower() if since else b""
    stop = records.timestamp(until).encode().lower() if until else b"~"
    return Condition(
        "in that period",
        needles=(),
        confirm=lambda lines: [line for line in lines if first <= line[records.TIME] < stop],
        advice=lambda _: "Times are in UTC, unless they have an offset.",
    )


def by_user(name: str) -> Condition:
    return _named(f"of the user {name!r}", "user", name)


def about_repo(name: str) -> Condition:
    return _named(f"about the repo {name!r}", "repo", name)


def of_event(name: str) -> Condition:
    known, wanted = sorted(records.event_types()), name.lower()
    chosen = fnmatch.filter(known, wanted) or fnmatch.filter(known, f"{wanted}.*")
    if not chosen:
        raise InvalidError("unknown_event", f"No event is named {name!r}. Use {', '.join(known)}.")
    start = os.path.commonprefix(chosen)  # noqa: RUF071 - these are not paths
    return Condition(
        f"of the event {name!r}",
        needles=[records.member("event", start)[:-1]],
        confirm=_holding_any(*(records.member("event", each) for each in chosen)),
    )


def showing(path: str) -> Condition:
    parts = [part for part in globs.compose(path).split("/") if part not in ("", ".")]
    if ".." in parts:
        raise InvalidError(
            "invalid_path", "Give the path from the repository's root, without '..'."
        )
    wanted = "/".join(parts) or globs.EVERYTHING
    at_any_depth = "/" not in path.rstrip("/") and bool(_WILDCARD.search(path))
    matches, fixed = _path_matcher(wanted, at_any_depth), _fixed_parts(wanted)
    ending = _holding_any(fixed[-1] + b'"', fixed[-1] + b"/") if fixed[-1] else list
    return Condition(
        f"showing the path {path!r}",
        needles=list(filter(None, fixed)),
        confirm=lambda lines: [
            line for line in ending(lines) if any(map(matches, _parse(line).paths))
        ],
        advice=functools.partial(_path_advice, wanted),
    )


def asking(text: str) -> Condition:
    words = text.casefold()
    return Condition(
        f"with {text!r} in its question",
        needles=[records.member("event", records.tag(QuestionAsked))],
        confirm=lambda lines: [
            line for line in lines if words in (_parse(line).question or "").casefold()
        ],
    )


def _named(description: str, field: str, name: str) -> Condition:
    """The first member of that name in a line is the record's own."""
    value = re.compile(rb'"%b":(?:"([^"]*)|null)' % field.encode()).search
    pattern = fnmatch.translate(name.lower()).encode(errors="surrogatepass")
    matches = functools.cache(re.compile(pattern).match)
    start, *rest = _fixed_parts(name)
    return Condition(
        description,
        needles=[b'"%b":"%b%b' % (field.encode(), start, b"" if rest else b'"')],
        confirm=lambda lines: [
            line for line in lines if (found := value(line)) and found[1] and matches(found[1])
        ],
        advice=lambda lines: _suggestion(name, (getattr(_parse(line), field) for line in lines)),
    )


def _parse(line: bytes) -> _Fields:
    try:
        return _decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return _Fields()


def _holding_any(*needles: bytes) -> Sieve:
    """It may reorder and repeat lines."""
    return lambda lines: [line for needle in needles for line in lines if contains(line, needle)]


def _fixed_parts(pattern: str) -> list[bytes]:
    """What stands before, between and after its variable parts, as a line spells it."""
    return [records.to_json(part)[1:-1].lower() for part in _VARIABLE.split(pattern)]


def _path_matcher(wanted: str, at_any_depth: bool) -> Callable[[str], object]:
    pattern = re.sub(r"(?<![^/])\*\*(?=[^/])", "**/*", globs.fold(wanted))  # As in `**.py`.
    brackets_as_text = re.sub(r"[\[\\]", r"\\\g<0>", pattern)  # As in `app/[id]/`.
    readings = "|".join(map(globs.translate, (pattern, brackets_as_text)))
    regex = re.compile(rf"(?:{readings})(?:/|\Z)")
    find = regex.search if at_any_depth else regex.match
    return functools.lru_cache(2**14)(lambda path: find("/" + globs.fold(path)))


def _path_advice(wanted: str, lines: list[bytes]) -> str:
    files = {path.rstrip("/") for line in lines for path in _parse(line).paths}
    folders = {path[: slash.start()] for path in files for slash in re.finditer("/", path)}
    rule = "A path starts at the repository's root; write **/NAME for a name at any depth."
    return f"{_suggestion(wanted, files | folders)} {rule}".lstrip()


def _suggestion(wanted: str, known: Iterable[str | None]) -> str:
    meant = nearest(wanted, filter(None, known))
    return f"Did you mean {meant!r}?" if meant else ""

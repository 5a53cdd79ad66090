"""Decides whether some path patterns match every path that another one does.

Patterns must have been through `globs.clean`. The answers are conservative: a pattern is reported
as within others only if that holds for every path, but a true case may be missed.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from readroom_policies import denylist, globs

# A pattern split up: a path into its names, or a name into its characters and wildcards.
Parts = tuple[str, ...]
_ANY_NAMES, _ONE_NAME = "**", "*"
_ANY_LETTERS, _ONE_LETTER = "*", "?"


def paths_beyond(
    paths: Iterable[str], others: Sequence[str], exclude: Sequence[str] = ()
) -> Iterator[str]:
    """Those of `paths` that may grant a file which `others` do not and `exclude` does not deny."""
    for pattern in _not_plainly_within(paths, others):
        if not _is_within(_granted(pattern), (*map(_granted, others), *_denied(exclude))):
            yield pattern


def excludes_beyond(exclude: Iterable[str], others: Sequence[str]) -> Iterator[str]:
    """Those of `exclude` that may deny something which `others` do not."""
    for pattern in _not_plainly_within(exclude, others):
        denied = _denied(others)
        if not all(_is_within(_excluded(each), denied) for each in _needed_readings(pattern)):
            yield pattern


def common_paths(first: Sequence[str], second: Sequence[str]) -> set[str]:
    """Patterns that grant only what both lists do."""
    return {*first, *second} - {*paths_beyond(first, second), *paths_beyond(second, first)}


def _not_plainly_within(patterns: Iterable[str], others: Iterable[str]) -> Iterator[str]:
    """Drops the patterns whose text alone shows them to be within `others`, as most do."""
    wide = set(others)
    return (each for each in patterns if wide.isdisjoint({each, *globs.wider_than(each)}))


def _needed_readings(pattern: str) -> set[str]:
    """The readings of an exclude that have to be compared.

    Each path is also tried in lower case, so a reading with capitals seldom denies more. It can if
    it counts letters, or has a sigma, whose lower case depends on its neighbours.
    """
    readings = globs.readings(pattern)
    return readings if re.search(r"[?\[Σ]", pattern) else {each.lower() for each in readings}


def _denied(exclude: Sequence[str]) -> list[Parts]:
    return [parts for pattern in (*exclude, *denylist.FOLDERS) for parts in _all_excluded(pattern)]


@functools.lru_cache(maxsize=2**16)
def _all_excluded(pattern: str) -> list[Parts]:
    return [_excluded(reading) for reading in globs.readings(pattern)]


@functools.lru_cache(maxsize=2**16)
def _granted(pattern: str) -> Parts:
    inside = [_ONE_NAME] if pattern.endswith("/") else []
    return _normalized([*_names(pattern), *inside, _ANY_NAMES], _ANY_NAMES, _ONE_NAME)


def _excluded(reading: str) -> Parts:
    return _normalized([_ANY_NAMES, *_names(reading), _ANY_NAMES], _ANY_NAMES, _ONE_NAME)


def _names(pattern: str) -> list[str]:
    """As in `globs.translate`, '**' means any number of folders only before another name."""
    *folders, last = pattern.removesuffix("/").split("/")
    names = [name if name == _ANY_NAMES else re.sub(r"\A\*+\Z", "*", name) for name in folders]
    return [*names, re.sub(r"\A\*+\Z", "*", last)]


def _normalized(items: Iterable[str], many: str, one: str) -> Parts:
    """Rewrites runs of wildcards that differ only in order, such as `*?` and `?*`, alike."""
    parts: list[str] = []
    for _, group in itertools.groupby(items, lambda item: item in (many, one)):
        run = list(group)
        parts += [many, *[one, many] * run.count(one)] if many in run else run
    return tuple(parts)


def _is_within(inner: Parts, outers: Sequence[Parts]) -> bool:
    return inner in outers or any(
        _contains(each, inner, _ANY_NAMES, _name_contains) for each in outers
    )


@functools.lru_cache(maxsize=2**16)
def _name_contains(outer: str, inner: str) -> bool:
    wide, narrow = (_normalized(globs.pieces(n), _ANY_LETTERS, _ONE_LETTER) for n in (outer, inner))
    return _contains(wide, narrow, _ANY_LETTERS, _piece_contains)


def _piece_contains(outer: str, inner: str) -> bool:
    is_letter = inner != _ONE_LETTER and len(inner) <= 2
    fits = is_letter and re.fullmatch(globs.translate_piece(outer), inner[-1])
    return outer in (inner, _ONE_LETTER) or bool(fits)


def _contains(outer: Parts, inner: Parts, many: str, contains: Callable[[str, str], bool]) -> bool:
    """Matches `outer` against `inner` as if it were text. Only `many` can match `many`."""
    ends = {0}  # How much of `inner` the items so far can stand for.
    for item in outer:
        if item == many:
            ends = set(range(min(ends), len(inner) + 1))
            continue
        fitting = (at for at in ends if at < len(inner) and inner[at] != many)
        if not (ends := {at + 1 for at in fitting if contains(item, inner[at])}):
            return False
    return len(inner) in ends

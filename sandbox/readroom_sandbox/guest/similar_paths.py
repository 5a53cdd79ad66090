"""Guesses which real paths were meant by one that does not exist."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from readroom_sandbox.guest.unicode_forms import loosely
from readroom_sandbox.protocol.wire import Refusal, RefusedError

MOST_OFFERED = 5

# As compilers, tracebacks, test runners and code hosts give a place in a file.
_PLACE = re.compile(r"""(?::l?\d|::|#|\(\d+[,)]|["']?,? lines? \d)[^/]*\Z""")


def similar_paths(wanted: str, paths: Iterable[str]) -> list[str]:
    """The files and folders that share the longest ending with `wanted`. Folders end in a slash."""
    known = {path: loosely(path) for path in paths}
    for names, any_extension in _readings(wanted):
        shared = dict(_endings(names, known, any_extension))
        if longest := max(shared.values(), default=0):
            return sorted((path for path in shared if shared[path] == longest), key=_shallow_first)
    return []


def not_found(problem: str, similar: list[str], advice: str) -> RefusedError:
    """Offers the similar paths, or else the advice."""
    offered = similar[:MOST_OFFERED]
    more = f", or one of {len(similar) - len(offered):,} more" if similar != offered else ""
    advice = f"Did you mean {' or '.join(offered)}{more}?" if offered else advice
    return RefusedError(Refusal("not_found", f"{problem} {advice}", tuple(offered)))


def _readings(wanted: str) -> Iterator[tuple[list[str], bool]]:
    """The names in the path, and whether the last may lack its extension. Likeliest first."""
    path = _PLACE.sub("", loosely(wanted).replace("\\", "/")).strip(" \t\r\n\"'`@")
    if names := [name for name in path.split("/") if name not in ("", ".", "..")]:
        yield names, False
        yield names, True
        if len(names) == 1 and all(modules := path.split(".")):  # As in `flask.sessions`.
            yield from ((modules, any_extension) for any_extension in (True, False))


def _endings(
    names: list[str], known: dict[str, str], any_extension: bool
) -> Iterator[tuple[str, int]]:
    """Each file or folder with the last of the names, and how many of them it ends with."""
    for path, loose in known.items():
        if names[-1] not in loose:
            continue
        steps = loose.split("/")
        if any_extension:
            steps[-1] = steps[-1].rpartition(".")[0]
        for depth in range(len(steps) if any_extension else 1, len(steps) + 1):
            if shared := _shared_ending(names, steps[:depth]):
                yield "/".join(path.split("/")[:depth]) + "/" * (depth < len(steps)), shared


def _shared_ending(names: list[str], steps: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, reversed(names), reversed(steps))))


def _shallow_first(path: str) -> tuple[int, str]:
    return path.count("/"), path

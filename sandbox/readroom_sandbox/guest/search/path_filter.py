"""Turns a search's `path` into the blocks that it covers."""

import os
import re
from bisect import bisect_left

from pyroaring import BitMap

from readroom_sandbox.guest.files import Files
from readroom_sandbox.guest.search.regex import compile_regex
from readroom_sandbox.guest.search.segment import SearchSegment
from readroom_sandbox.guest.search.syntax import escape
from readroom_sandbox.protocol.paths import clean_path

_GLOB_TOKEN = re.compile(r"\*\*/|\*+|\?|\[[^\]/]+\]|\{[^{}]*\}|.", re.DOTALL)
_ANYTHING = r"[^\x00]*"
_WILDCARDS = {"**/": rf"(?:{_ANYTHING}/)?", "**": _ANYTHING, "*": r"[^/\x00]*", "?": r"[^/\x00]"}
_WITH_CONTENTS = rf"(?:/{_ANYTHING})?"


class PathFilter:
    """A folder, file, prefix or glob that limits a search. A bad glob raises `PatternError`."""

    def __init__(self, path: str, files: Files) -> None:
        # One match takes in a whole run of neighbouring files.
        self._runs = compile_regex(rb"(?:\xff(?u:%b)\x00)+" % _pattern(path, files).encode())
        self._blocks: dict[SearchSegment, BitMap] = {}

    def blocks(self, segment: SearchSegment) -> BitMap:
        if segment not in self._blocks:
            blocks = self._blocks[segment] = BitMap()
            for run in self._runs.finditer(segment.paths.tobytes()):
                first, end = (bisect_left(segment.path_starts, at) for at in run.span())
                blocks.add_range(segment.file_starts[first], segment.file_starts[end])
        return self._blocks[segment]


def _pattern(path: str, files: Files) -> str:
    clean = clean_path(path)
    if clean is None:
        return escape(path)  # No file is named so.
    if not clean:
        return _ANYTHING
    if os.path.exists(files.location(clean)):
        return escape(clean) + _WITH_CONTENTS
    if not set(clean) & set("*?[{"):
        return escape(clean) + (f"/{_ANYTHING}" if path.endswith("/") else _ANYTHING)
    return _glob(clean if "/" in path.rstrip("/") else f"**/{clean}") + _WITH_CONTENTS


def _glob(glob: str) -> str:
    return "".join(map(_glob_token, _GLOB_TOKEN.findall(glob)))


def _glob_token(token: str) -> str:
    if token.startswith(("*", "?")):
        return _WILDCARDS.get(token, _ANYTHING)
    if len(token) == 1:
        return escape(token)
    inside = token[1:-1]
    if token.startswith("{"):
        return f"(?:{'|'.join(map(_glob, inside.split(',')))})"
    negated = inside.startswith(("!", "^"))
    members = "-".join(map(escape, inside[negated:].split("-")))
    return rf"[[{'^' * negated}{members}]&&[^/\x00]]"

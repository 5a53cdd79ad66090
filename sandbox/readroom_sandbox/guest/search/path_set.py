"""A set of files, as regexes that run over many paths at once."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache

from pyroaring import BitMap

from readroom_sandbox.guest.catalog import joined
from readroom_sandbox.guest.search.layout import PATH_END, PATH_START
from readroom_sandbox.guest.search.regex import Regex, compile_regex
from readroom_sandbox.guest.search.segment import SearchSegment


def marked(joined_paths: bytes) -> bytes:
    """The paths as a segment lists them, each between its two marks."""
    return (PATH_START + joined_paths.replace(PATH_END, PATH_END + PATH_START))[:-1]


@lru_cache(maxsize=32)
def runs_of(*patterns: str) -> Regex:
    """One match takes in a whole run of neighbouring paths that any of the patterns matches."""
    return compile_regex(rb"(?:\xff(?u:%b)\x00)+" % "|".join(patterns).encode())


class PathSet:
    """The paths that every one of `required` matches and `excluded` does not."""

    def __init__(self, required: Sequence[Regex], excluded: Regex | None = None) -> None:
        self._required = required
        self._excluded = excluded
        self._blocks: dict[SearchSegment, BitMap] = {}

    @property
    def is_everything(self) -> bool:
        return not (self._required or self._excluded)

    def among(self, paths: Iterable[str]) -> list[str]:
        if self.is_everything:
            return list(paths)
        kept = self.kept(marked(joined(paths)))
        return kept.replace(PATH_START, b"").decode().split("\0")[:-1]

    def kept(self, paths: bytes) -> bytes:
        """Takes and returns `marked` paths."""
        for regex in self._required:
            paths = b"".join(regex.findall(paths))
        runs = self._excluded.finditer(paths) if self._excluded else ()
        cuts = [0, *(at for run in runs for at in run.span()), len(paths)]
        return b"".join(paths[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))

    def blocks(self, segment: SearchSegment) -> BitMap:
        if segment not in self._blocks:
            blocks = BitMap(range(segment.file_starts[-1]))
            for regex in self._required:
                blocks &= _blocks_of(regex, segment)
            if self._excluded:
                blocks -= _blocks_of(self._excluded, segment)
            self._blocks[segment] = blocks
        return self._blocks[segment]


EVERY_PATH = PathSet([])


def _blocks_of(regex: Regex, segment: SearchSegment) -> BitMap:
    blocks = BitMap()
    for run in regex.finditer(segment.paths.tobytes()):
        first, end = (bisect_left(segment.path_starts, at) for at in run.span())
        blocks.add_range(segment.file_starts[first], segment.file_starts[end])
    return blocks

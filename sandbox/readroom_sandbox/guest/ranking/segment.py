"""The ranking index on disk: how a segment is written, and how it is read through mmap."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from readroom_sandbox.guest.ranking.analysis import FileAnalysis, decode_symbols
from readroom_sandbox.guest.ranking.roles import FileRole
from readroom_sandbox.guest.ranking.terms import FIELD_SHIFT, PASSAGE_SHIFT, TermField, key_of
from readroom_sandbox.guest.segments import map_file
from readroom_sandbox.guest.symbols.symbol import Symbol

MAX_PASSAGES = 2**16
MANIFEST = "segments.json"

Array = NDArray[Any]

_FILE = np.dtype(
    [
        ("first_passage", "u8"),
        ("path_start", "u8"),
        ("symbols_start", "u8"),
        ("size", "u4"),
        ("name_words", "u4"),
        ("role", "u4"),
    ]
)
_COLUMNS: dict[str, Any] = {
    "keys": "u8",
    "key_starts": "u4",
    "passages": "u2",
    "counts": "u1",
    "passage_files": "u2",
    "passage_ends": "u4",
    "passage_sizes": "u4",
    "files": _FILE,  # One more row than there are files marks where the last one ends.
    "paths": "u1",
    "symbols": "u1",
}


class ManifestEntry(Struct, frozen=True):
    """A segment's entry in the manifest."""

    number: int
    dead: list[int] = []
    """Its files that have changed or gone since it was written."""

    @property
    def name(self) -> str:
        return f"{self.number}.segment"


class TermPostings(NamedTuple):
    """Where some terms occur and how often, as parallel arrays ordered by key and place.

    A place is the number of a passage, or after `RankingSegment.by_file`, of a file.
    """

    keys: Array
    """Indexes into the keys that were looked up."""
    places: Array
    counts: Array

    def within(self, span: slice) -> "TermPostings":
        """The postings in a range of places, renumbered from the start of that range."""
        kept = np.flatnonzero((self.places >= span.start) & (self.places < span.stop))
        return TermPostings(self.keys[kept], self.places[kept] - span.start, self.counts[kept])


class RankingSegment:
    """One segment of the ranking index. Its lookups skip the files listed as dead."""

    def __init__(self, folder: Path, entry: ManifestEntry) -> None:
        self.entry = entry
        data = map_file(folder / entry.name)
        layout = np.frombuffer(data, "u8", 2 * len(_COLUMNS)).reshape(-1, 2).tolist()
        self._columns: dict[str, Array] = {
            name: np.frombuffer(data, dtype, count, offset)
            for (name, dtype), (offset, count) in zip(_COLUMNS.items(), layout, strict=True)
        }
        self.files = self._columns["files"][:-1]
        self.first_passages = self._columns["files"]["first_passage"].view(np.int64)
        self.passage_files = self._columns["passage_files"]
        self.passage_ends = self._columns["passage_ends"]
        self.passage_sizes = self._columns["passage_sizes"]
        self.alive = np.ones(len(self.files), bool)
        self.alive[entry.dead] = False

    def live_passages(self) -> int:
        return int(np.diff(self.first_passages)[self.alive].sum())

    def passage_range(self, file: int) -> slice:
        return slice(*self.first_passages[file : file + 2].tolist())

    def path(self, file: int) -> str:
        return self._blob("paths", "path_start", file).decode()

    def paths(self) -> list[str]:
        """Every file's path, dead files included."""
        joined, starts = self._columns["paths"].tobytes(), self._columns["files"]["path_start"]
        return [joined[start:end].decode() for start, end in pairwise(starts.tolist())]

    def symbols(self, file: int) -> bytes:
        return self._blob("symbols", "symbols_start", file)

    def postings(self, keys: Array) -> TermPostings:
        """The passages of live files that hold each key."""
        known, starts = self._columns["keys"], self._columns["key_starts"]
        first, last = starts[known.searchsorted(keys)], starts[known.searchsorted(keys, "right")]
        runs = [slice(0, 0), *map(slice, first.tolist(), last.tolist())]
        found = TermPostings(
            np.arange(len(keys), dtype=np.uint16).repeat(last - first),
            np.concatenate([self._columns["passages"][run] for run in runs]),
            np.concatenate([self._columns["counts"][run] for run in runs]),
        )
        if not self.entry.dead:
            return found
        alive = self.alive[self.passage_files[found.places]]
        return TermPostings(*(column[alive] for column in found))

    def by_file(self, found: TermPostings) -> TermPostings:
        """Adds up the counts of each file's passages."""
        files = self.passage_files.take(found.places)
        is_first = np.ones(len(files), bool)
        is_first[1:] = (files[1:] != files[:-1]) | (found.keys[1:] != found.keys[:-1])
        firsts = np.flatnonzero(is_first)
        counts = np.add.reduceat(found.counts, firsts, dtype=np.float32)
        return TermPostings(found.keys[firsts], files[firsts], counts)

    def files_with(self, term: str, field: TermField) -> list[tuple[int, int]]:
        """Each live file that holds the term, with its count."""
        found = self.by_file(self.postings(np.array([key_of(term, field)], np.uint64)))
        return list(zip(found.places.tolist(), found.counts.astype(int).tolist(), strict=True))

    def file_at(self, path: str) -> int | None:
        files = (file for file, _ in self.files_with(path, TermField.PATH))
        return next((file for file in files if self.path(file) == path), None)

    def analyses(self) -> Iterator[FileAnalysis]:
        """Rebuilds each live file's analysis, so that it can be copied to a new segment."""
        passages = self._columns["passages"]
        files = self.passage_files[passages]
        postings = self._columns["keys"].repeat(np.diff(self._columns["key_starts"]))
        postings |= (passages - self.first_passages[files]).astype(np.uint64) << PASSAGE_SHIFT
        postings |= self._columns["counts"]
        ends = np.bincount(files, minlength=len(self.files)).cumsum()
        by_file = np.split(postings[files.argsort(kind="stable")], ends)
        for file in np.flatnonzero(self.alive).tolist():
            row, span = self.files[file], self.passage_range(file)
            yield FileAnalysis(
                path=self.path(file),
                role=int(row["role"]),
                name_words=int(row["name_words"]),
                postings=by_file[file],
                passage_ends=self.passage_ends[span],
                passage_sizes=self.passage_sizes[span],
                symbols=self.symbols(file),
            )

    def _blob(self, column: str, starts: str, file: int) -> bytes:
        start, end = self._columns["files"][starts][file : file + 2]
        return self._columns[column][start:end].tobytes()


class IndexedFile(NamedTuple):
    """A file, and where the index keeps it."""

    path: str
    segment: RankingSegment
    file: int
    role: FileRole

    @classmethod
    def at(cls, segment: RankingSegment, file: int) -> Self:
        return cls(segment.path(file), segment, file, FileRole(segment.files["role"][file]))

    def symbols(self, holding: str = "") -> list[Symbol]:
        return decode_symbols(self.segment.symbols(self.file), holding)


def open_segments(folder: Path) -> list[RankingSegment]:
    manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=list[ManifestEntry])
    return [RankingSegment(folder, entry) for entry in manifest]


def write_segment(target: Path, analyses: Sequence[FileAnalysis]) -> None:
    columns = _file_columns(analyses)
    columns |= _posting_columns(analyses, columns["files"]["first_passage"][:-1])
    arrays = [columns[name].astype(dtype, copy=False) for name, dtype in _COLUMNS.items()]
    # Each column starts on a multiple of 8 bytes, or numpy would copy it for every search.
    padded = (-(-array.nbytes // 8) * 8 for array in arrays)
    spans = list(pairwise(accumulate(padded, initial=16 * len(arrays))))
    layout = [(start, len(array)) for (start, _), array in zip(spans, arrays, strict=True)]
    with target.open("wb") as file:
        file.write(np.array(layout, "u8").tobytes())
        for (start, end), array in zip(spans, arrays, strict=True):
            file.write(array.tobytes().ljust(end - start, b"\0"))


def _file_columns(analyses: Sequence[FileAnalysis]) -> dict[str, Array]:
    paths = [each.path.encode() for each in analyses]
    passages = [len(each.passage_ends) for each in analyses]
    files = np.zeros(len(analyses) + 1, _FILE)
    files["first_passage"][1:] = np.cumsum(passages)
    files["path_start"][1:] = np.cumsum([len(path) for path in paths])
    files["symbols_start"][1:] = np.cumsum([len(each.symbols) for each in analyses])
    files["size"][:-1] = [each.passage_sizes.sum() for each in analyses]
    files["name_words"][:-1] = [each.name_words for each in analyses]
    files["role"][:-1] = [each.role for each in analyses]
    return {
        "files": files,
        "paths": np.frombuffer(b"".join(paths), "u1"),
        "symbols": np.frombuffer(b"".join(each.symbols for each in analyses), "u1"),
        "passage_files": np.arange(len(analyses)).repeat(passages),
        "passage_ends": np.concatenate([each.passage_ends for each in analyses]),
        "passage_sizes": np.concatenate([each.passage_sizes for each in analyses]),
    }


def _posting_columns(analyses: Sequence[FileAnalysis], first_passages: Array) -> dict[str, Array]:
    postings = np.concatenate([each.postings for each in analyses])
    postings += (first_passages << PASSAGE_SHIFT).repeat([len(each.postings) for each in analyses])
    postings.sort()
    keys = postings >> FIELD_SHIFT << FIELD_SHIFT
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]]))
    return {
        "keys": keys[starts[:-1]],
        "key_starts": starts,
        "passages": postings >> PASSAGE_SHIFT,
        "counts": postings,
    }

"""Measures how well the files and passages of an index match one question."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from readroom_sandbox.guest.ranking.query import RankingQuery
from readroom_sandbox.guest.ranking.segment import Array, IndexedFile, RankingSegment, TermPostings
from readroom_sandbox.guest.ranking.terms import TermField, key_of

SIGNALS = ("body", "passage", "symbol", "file_name", "name_share", "folder")
SHORTLIST = 200

# For picking the shortlist alone: a file's text counts for more than its path does.
_ROUGH_WEIGHTS = np.array([3, 5, 1, 1.5, 0.5, 0.5])
_SCOPE_WEIGHT = 0.25
_SYMBOL_WEIGHT = 0.2
_TERM_FIELDS = (TermField.BODY, TermField.SCOPE, TermField.FILE_NAME, TermField.FOLDER)


ChosenFiles = Mapping[RankingSegment, Array]
"""For each file of a segment, whether to rank it. A segment that is not there is ranked whole."""


class IndexStatistics(NamedTuple):
    """What BM25 needs: the number of live files, and mean terms per file and per passage."""

    files: int
    file: float
    passage: float

    @classmethod
    def of(cls, segments: Sequence[RankingSegment]) -> Self:
        files = sum(int(each.alive.sum()) for each in segments)
        terms = 1 + sum(int(each.files["size"][each.alive].sum()) for each in segments)
        passages = sum(each.live_passages() for each in segments)
        return cls(files, terms / (files or 1), terms / (passages or 1))


class MatchScorer:
    """Scores the index's files and passages against one query, with BM25 and name matches."""

    def __init__(
        self, segments: Sequence[RankingSegment], statistics: IndexStatistics, query: RankingQuery
    ) -> None:
        self._statistics = statistics
        self._terms = list(query.weights)
        self._is_own = np.arange(len(self._terms)) < len(query.terms)
        keys = {field: _keys(self._terms, field) for field in _TERM_FIELDS}
        keys[TermField.SYMBOL] = _keys(query.symbols, TermField.SYMBOL)
        self._found = {
            segment: {field: segment.postings(keys[field]) for field in keys}
            for segment in segments
        }
        self._bodies = {each: each.by_file(self._found[each][TermField.BODY]) for each in segments}
        self.holders = self._holders(self._bodies.values())
        """For each term, how many files hold it."""
        self.rarity = self._rarity(self.holders)
        weights = np.array(list(query.weights.values()))
        self._worth = self.rarity * weights
        in_names = self._holders(found[TermField.FILE_NAME] for found in self._found.values())
        self._name_worth = self._rarity(in_names) * weights
        rarity = dict(zip(self._terms, self.rarity, strict=True))
        self._symbol_worth = np.array([rarity[term] * w for term, w in query.symbols.values()])

    def shortlist(self, chosen: ChosenFiles) -> tuple[list[IndexedFile], Array]:
        """The files worth scoring in path order, and their signals as shares of the best."""
        signals = {segment: self._signals(segment) for segment in self._found}
        for segment, files in chosen.items():
            signals[segment][~files] = 0
        best = np.max([np.full(len(SIGNALS), 1e-9), *(each.max(0) for each in signals.values())], 0)
        totals = {
            # An empty file has nothing to show, however well its name matches.
            segment: (rows * (_ROUGH_WEIGHTS / best)).sum(1) * (segment.files["size"] > 0)
            for segment, rows in signals.items()
        }
        pooled = np.concatenate([np.zeros(SHORTLIST), *totals.values()])
        least = max(np.partition(pooled, -SHORTLIST)[-SHORTLIST], 1e-9)
        tied = [
            (-total[file], IndexedFile.at(segment, file))
            for segment, total in totals.items()
            for file in np.flatnonzero(total >= least).tolist()
        ]
        candidates = sorted(candidate for _, candidate in sorted(tied)[:SHORTLIST])
        rows = [signals[each.segment][each.file] for each in candidates]
        return candidates, np.reshape(rows, (-1, len(SIGNALS))) / best

    def passage_scores(self, segment: RankingSegment, span: slice) -> Array:
        """Scores a run of a segment's passages."""
        sizes = segment.passage_sizes[span] / self._statistics.passage
        found = [
            self._found[segment][field]
            for field in (TermField.BODY, TermField.SCOPE, TermField.SYMBOL)
        ]
        is_whole = len(sizes) == len(segment.passage_sizes)
        body, scope, symbol = found if is_whole else (each.within(span) for each in found)
        return (
            _bm25(body, self._worth, sizes, k=0.8, b=0.6)
            + _SCOPE_WEIGHT * _total(scope, self._worth, len(sizes))
            + _SYMBOL_WEIGHT * _total(symbol, self._symbol_worth, len(sizes), symbol.counts)
        )

    def _signals(self, segment: RankingSegment) -> Array:
        """A row for each file, and a column for each of SIGNALS."""
        files, sizes = len(segment.files), segment.files["size"] / self._statistics.file
        symbol, name, folder = (
            segment.by_file(self._found[segment][field])
            for field in (TermField.SYMBOL, TermField.FILE_NAME, TermField.FOLDER)
        )
        passages = self.passage_scores(segment, slice(0, len(segment.passage_sizes)))
        columns = (
            _bm25(self._bodies[segment], self._worth, sizes, k=5, b=0.8),
            np.maximum.reduceat(passages, segment.first_passages[:-1]),
            _total(symbol, self._symbol_worth, files, symbol.counts),
            _total(name, self._name_worth, files),
            np.minimum(_total(name, self._is_own, files) / segment.files["name_words"], 1),
            _total(folder, self._worth, files),
        )
        return np.array(columns, np.float32).T

    def _holders(self, found: Iterable[TermPostings]) -> Array:
        size = len(self._terms)
        return sum((np.bincount(each.keys, minlength=size) for each in found), np.zeros(size, int))

    def _rarity(self, holders: Array) -> Array:
        rarity: Array = np.log1p((self._statistics.files - holders + 0.5) / (holders + 0.5))
        return rarity


def _keys(terms: Iterable[str], field: TermField) -> Array:
    return np.array([key_of(term, field) for term in terms], np.uint64)


def _bm25(found: TermPostings, worth: Array, sizes: Array, k: float, b: float) -> Array:
    damping = (k * (1 - b + b * sizes)).take(found.places)
    return _total(found, worth, len(sizes), found.counts / (found.counts + damping))


def _total(found: TermPostings, worth: Array, size: int, shares: Array | int = 1) -> Array:
    """For each place, the worth of the keys found there."""
    return np.bincount(found.places, worth.take(found.keys) * shares, size)

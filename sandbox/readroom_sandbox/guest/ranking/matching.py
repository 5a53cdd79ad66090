"""Measures how well the files and passages of an index match one question."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from readroom_sandbox.guest.ranking.question import Question
from readroom_sandbox.guest.ranking.segment import Array, Postings, Segment

SIGNALS = (
    "body",
    "passage",
    "names",
    "scope",
    "file_name",
    "name_piece",
    "name_share",
    "folder",
    "identifier",
    "word_symbol",
    "coverage",
)
SHORTLIST = 200


class Sizes(NamedTuple):
    """Counts and means over the live files."""

    files: int
    file: float
    names: float
    passage: float

    @classmethod
    def of(cls, segments: Sequence[Segment]) -> "Sizes":
        files = sum(int(each.alive.sum()) for each in segments)
        terms = 1 + sum(int(each.files["size"][each.alive].sum()) for each in segments)
        names = 1 + sum(int(each.files["names_size"][each.alive].sum()) for each in segments)
        passages = sum(each.live_passages() for each in segments)
        return cls(files, terms / (files or 1), names / (files or 1), terms / (passages or 1))


class Candidate(NamedTuple):
    path: str
    segment: Segment
    file: int


class Matching:
    def __init__(self, segments: Sequence[Segment], sizes: Sizes, question: Question) -> None:
        self.question = question
        self._sizes = sizes
        self._found = {
            segment: {name: segment.postings(each.keys) for name, each in question.lookups.items()}
            for segment in segments
        }
        self._bodies = {each: each.by_file(self._found[each]["body"]) for each in segments}
        self.holders = np.zeros(len(question.terms), int)
        for body in self._bodies.values():
            self.holders += np.bincount(body.keys, minlength=len(question.terms))
        rarity = np.log1p((sizes.files - self.holders + 0.5) / (self.holders + 0.5))
        self.rarity = rarity.astype(np.float32)
        self._worth = self.rarity.copy()
        self._worth[question.own_terms :] *= 0.5

    def shortlist(self) -> tuple[list[Candidate], Array]:
        """The files worth scoring in path order, and their signals as shares of the best."""
        signals = {segment: self._signals(segment) for segment in self._found}
        best = np.max([np.full(len(SIGNALS), 1e-9), *(each.max(1) for each in signals.values())], 0)
        totals = {segment: (each / best[:, None]).sum(0) for segment, each in signals.items()}
        pooled = np.concatenate([np.zeros(SHORTLIST), *totals.values()])
        least = max(np.partition(pooled, -SHORTLIST)[-SHORTLIST], 1e-9)
        candidates = [
            Candidate(segment.path(file), segment, file)
            for segment, total in totals.items()
            for file in np.flatnonzero(total >= least).tolist()
        ]
        candidates.sort(key=lambda each: each.path)
        rows = [signals[each.segment][:, each.file] for each in candidates]
        return candidates, np.reshape(rows, (-1, len(SIGNALS))) / best

    def passage_scores(self, segment: Segment, file: int) -> Array:
        span = segment.passage_range(file)
        found = {}
        for name in ("body", "names", "scope", "symbol"):
            every = self._found[segment][name]
            kept = np.flatnonzero((every.places >= span.start) & (every.places < span.stop))
            found[name] = Postings(
                every.keys[kept], every.places[kept] - span.start, every.counts[kept]
            )
        sizes = segment.passage_sizes[span]
        symbol, lookup = found["symbol"], self.question.lookups["symbol"]
        defined = self._worth[lookup.terms] * (0.2 + lookup.weights)
        return (
            self._bm25(found["body"], sizes / self._sizes.passage, 0.5)
            + 0.3 * _total(found["names"], self._worth, len(sizes))
            + 0.4 * _total(found["scope"], self._worth, len(sizes))
            + _total(symbol, defined, len(sizes), symbol.counts / 4)
        )

    def _signals(self, segment: Segment) -> Array:
        found, lookups, worth = self._found[segment], self.question.lookups, self._worth
        files, firsts = segment.files, segment.first_passages[:-1]
        size, passages = len(files), len(segment.passage_sizes)
        by_file = {
            name: segment.by_file(found[name]) for name in found if name not in ("body", "scope")
        }
        body, symbol = self._bodies[segment], by_file["symbol"]
        passage = self._bm25(found["body"], segment.passage_sizes / self._sizes.passage, 0.5)
        scope = _total(found["scope"], worth, passages)
        prefix = worth[lookups["prefix"].terms] * lookups["prefix"].weights
        defined = worth[lookups["symbol"].terms]
        own = np.arange(len(worth)) < self.question.own_terms
        columns = (
            self._bm25(body, files["size"] / self._sizes.file, 0.75),
            np.maximum.reduceat(passage, firsts),
            self._bm25(by_file["names"], files["names_size"] / self._sizes.names, 0.5),
            np.maximum.reduceat(scope, firsts),
            _total(by_file["file_name"], worth, size),
            _total(by_file["piece"], worth, size) + _total(by_file["prefix"], prefix, size),
            np.minimum(_total(by_file["file_name"], own, size) / files["name_words"], 1),
            _total(by_file["folder"], worth, size),
            _total(symbol, defined * lookups["symbol"].weights, size, symbol.counts),
            _total(symbol, defined * (1 - lookups["symbol"].weights), size, symbol.counts),
            _total(body, worth, size),
        )
        return np.array(columns, np.float32)

    def _bm25(self, found: Postings, sizes: Array, b: float, k: float = 1.2) -> Array:
        damping = (k * (1 - b + b * sizes)).astype(np.float32)
        shares = found.counts / (found.counts + damping.take(found.places))
        return _total(found, self._worth, len(sizes), shares)


def _total(found: Postings, worth: Array, size: int, shares: Array | int = 1) -> Array:
    """For each place, the worth of the keys found there."""
    return np.bincount(found.places, worth.take(found.keys) * shares, size)

"""Answers `find_code` and `outline` from a snapshot's ranking index."""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from readroom_sandbox.guest.files import LINE_CHARS, Files, Folder, clip
from readroom_sandbox.guest.lines import LineReader
from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.ranking import model
from readroom_sandbox.guest.ranking.lookup import Located, locate
from readroom_sandbox.guest.ranking.matching import ChosenFiles, IndexStatistics, MatchScorer
from readroom_sandbox.guest.ranking.passages import USUAL_LINES
from readroom_sandbox.guest.ranking.query import RankingQuery
from readroom_sandbox.guest.ranking.roles import FileRole
from readroom_sandbox.guest.ranking.segment import Array, IndexedFile, RankingSegment, open_segments
from readroom_sandbox.guest.ranking.terms import parts_of
from readroom_sandbox.guest.search.path_set import EVERY_PATH, PathSet
from readroom_sandbox.guest.symbols.extract import MAX_SCANNED_CHARS
from readroom_sandbox.guest.symbols.plain import MAX_SYMBOLS
from readroom_sandbox.guest.symbols.symbol import Symbol
from readroom_sandbox.protocol.tools import (
    Definition,
    Definitions,
    FindCode,
    Outline,
    Passage,
    Passages,
)
from readroom_sandbox.protocol.wire import Span, invalid

FILE_PAGE = 200
SYMBOL_PAGE = 30
_SIGNATURE_CHARS = 200


class RankedFile(Struct, frozen=True):
    """A file on a query's shortlist, with the ranking model's score."""

    path: str
    score: float
    """Log-odds: a file that scores 1 more than another is e times as likely to be right."""
    role: FileRole


class Term(Struct, frozen=True):
    """One term of a query, and how rare it is in the snapshot."""

    text: str
    """As `terms.terms_in` spells it."""
    rarity: float
    files: int
    """How many files hold it."""


class ScoredSpan(Span, frozen=True):
    """The lines of one passage, and how well it matches a query."""

    score: float
    """Comparable between the files of one query, and 0 where no term matches."""


class RankedResults:
    """The best files for one query, and the scores of their passages."""

    def __init__(self, query: RankingQuery, scorer: MatchScorer, chosen: ChosenFiles) -> None:
        self._query = query
        self._scorer = scorer
        candidates, signals = scorer.shortlist(chosen)
        self._candidates = {each.path: each for each in candidates}
        self.features: dict[str, Array] = model.features(query, candidates, signals)
        """The model's inputs, with a row for each of `files` in path order."""
        files = [
            RankedFile(each.path, score, each.role)
            for each, score in zip(candidates, model.scores(self.features).tolist(), strict=True)
        ]
        self.files = sorted(files, key=lambda each: -each.score)
        """The best files, best first."""

    def terms(self) -> list[Term]:
        rarity, holders = self._scorer.rarity.tolist(), self._scorer.holders.tolist()
        return list(map(Term, self._query.terms, rarity, holders))

    def passages(self, path: str) -> list[ScoredSpan]:
        """All the passages of one of `files`, best first."""
        file = self._candidates[path]
        run = file.segment.passage_range(file.file)
        ends = file.segment.passage_ends[run].tolist()
        scores = self._scorer.passage_scores(file.segment, run).tolist()
        spans = [
            ScoredSpan(path, before + 1, end, score)
            for before, end, score in zip([0, *ends], ends, scores, strict=False)
            if end > before
        ]
        return sorted(spans, key=lambda each: -each.score)


class Ranking:
    """A snapshot's ranking index, open for queries and for looking up definitions."""

    def __init__(self, repo: Folder, index: Folder) -> None:
        self._files = Files(repo, Path(index).parent)
        self._lines = lru_cache(maxsize=16)(LineReader)
        self._segments = open_segments(Path(index))
        self._statistics = IndexStatistics.of(self._segments)
        self._chosen = lru_cache(maxsize=8)(self._files_in)

    @classmethod
    def open(cls, snapshot: MountedSnapshot) -> Self:
        return cls(snapshot.repo, f"{snapshot.index}/ranking")

    def find(self, call: FindCode, paths: PathSet = EVERY_PATH) -> Passages:
        """Each file's best passage, and then, if there is room, the other passages that match."""
        ranked = self.rank(call.query, paths=paths)
        files = [ranked.passages(each.path) for each in ranked.files[: call.max_results]]
        others = [span for spans in files for span in spans[1:] if span.score > 0]
        spans: list[Span] = [spans[0] for spans in files]
        spans += sorted(others, key=lambda each: -each.score)
        spans = self._led_by_definition(call.query.strip(), spans, paths)
        terms = [term.text for term in sorted(ranked.terms(), key=lambda term: -term.rarity)]
        hits = [self.passage(span, terms) for span in spans[: call.max_results]]
        return Passages(hits, complete=max(len(spans), len(ranked.files)) <= call.max_results)

    def outline(self, call: Outline) -> Definitions:
        path = self._files.resolve(call.path) if call.path else None
        if call.symbol.strip():
            return self._page(locate(self._segments, call.symbol, path), call.offset, SYMBOL_PAGE)
        if path is None:
            message = "Give a path to list its definitions, or a symbol to find its definition."
            raise invalid(message)
        symbols = self.symbols(path)
        page = self._page(((path, each) for each in symbols), call.offset, FILE_PAGE)
        size = os.path.getsize(self._files.location(path))
        is_whole = len(symbols) < MAX_SYMBOLS and size <= MAX_SCANNED_CHARS
        return replace(page, complete=page.complete and is_whole)

    def rank(self, query: str, *, paths: PathSet = EVERY_PATH) -> RankedResults:
        parsed = RankingQuery(query)
        scorer = MatchScorer(self._segments, self._statistics, parsed)
        return RankedResults(parsed, scorer, {} if paths.is_everything else self._chosen(paths))

    def passage(self, span: Span, terms: Sequence[str] = ()) -> Passage:
        """Any lines of a file. A long one is clipped around the first of `terms` that it holds."""
        lines = self.lines(span.path).between(span.start_line, span.end_line)
        text = "\n".join(_clipped(line.decode(errors="ignore"), terms) for line in lines)
        return Passage(span.path, span.start_line, span.end_line, text)

    def definitions(self, symbol: str, limit: int = SYMBOL_PAGE) -> list[Definition]:
        """Where `name` or `Owner.name` is defined, likeliest first. Constants and fields count."""
        return self._described(list(islice(locate(self._segments, symbol), limit)))

    def symbols(self, path: str) -> list[Symbol]:
        """A file's definitions in order, without reading the file."""
        for segment in self._segments:
            if (file := segment.file_at(path)) is not None:
                return IndexedFile.at(segment, file).symbols()
        return []

    def lines(self, path: str) -> LineReader:
        """The lines of an indexed file. The path is not checked."""
        return self._lines(self._files.location(path))

    def paths(self) -> dict[str, FileRole]:
        """Every file in path order, with its role."""
        found = (
            (path, FileRole(role))
            for each in self._segments
            for path, role, alive in zip(
                each.paths(), each.files["role"].tolist(), each.alive, strict=True
            )
            if alive
        )
        return dict(sorted(found))

    def _files_in(self, paths: PathSet) -> ChosenFiles:
        def chosen(segment: RankingSegment) -> Array:
            kept = set(paths.among(known := segment.paths()))
            return np.array([path in kept for path in known], bool)

        return {segment: chosen(segment) for segment in self._segments}

    def _led_by_definition(self, query: str, spans: Sequence[Span], paths: PathSet) -> list[Span]:
        """A query such as `parse_url` or `Cart.total` can only mean the symbol."""
        is_name = len(query.split()) == 1 and len(parts_of(query)) > 1
        places = locate(self._segments, query) if is_name else ()
        found = next((each for each in places if paths.among([each[0]])), None)
        if found is None:
            return list(spans)
        path, symbol = found
        holding = [
            span
            for span in spans
            if span.path == path and span.start_line <= symbol.line <= span.end_line
        ]
        head = Span(path, symbol.line, min(symbol.end_line, symbol.line + USUAL_LINES - 1))
        return [*(holding or [head]), *(span for span in spans if span not in holding)]

    def _page(self, found: Iterable[Located], offset: int, size: int) -> Definitions:
        shown = list(islice(found, offset, offset + size + 1))
        next_offset = offset + size if len(shown) > size else None
        return Definitions(self._described(shown[:size]), next_offset is None, next_offset)

    def _described(self, found: list[Located]) -> list[Definition]:
        return [
            Definition(
                path=path,
                start_line=each.start_line,
                end_line=each.end_line,
                name=each.name,
                kind=each.kind,
                line=each.line,
                signature=_signature(self.lines(path).at(each.line), each.name),
                depth=each.depth,
            )
            for path, each in found
        ]


def _signature(line: bytes, name: str) -> str:
    text = line.decode(errors="ignore").strip()
    return clip(text, around=text.find(name), limit=_SIGNATURE_CHARS)


def _clipped(line: str, terms: Sequence[str]) -> str:
    columns = map(line.lower().find, terms) if len(line) > LINE_CHARS else ()
    return clip(line, around=next((column for column in columns if column >= 0), 0))

"""Answers `find_code` and `outline` from a snapshot's ranking index."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from readroom_sandbox.guest.files import Files, clip
from readroom_sandbox.guest.ranking import model
from readroom_sandbox.guest.ranking.analysis import decode_symbols, strength_of
from readroom_sandbox.guest.ranking.matching import Candidate, Matching, Sizes
from readroom_sandbox.guest.ranking.question import Question
from readroom_sandbox.guest.ranking.roles import Role
from readroom_sandbox.guest.ranking.segment import Array, open_segments
from readroom_sandbox.guest.ranking.terms import Field, symbol_term
from readroom_sandbox.guest.symbols.plain import MAX_SYMBOLS
from readroom_sandbox.guest.symbols.symbol import MENTIONS, Symbol
from readroom_sandbox.protocol import (
    Definition,
    Definitions,
    FindCode,
    Outline,
    Passage,
    Passages,
    Refusal,
    RefusedError,
    Span,
)

FILE_PAGE = 200
SYMBOL_PAGE = 30
_SIGNATURE_CHARS = 200
_QUALIFIER = re.compile(r"::|->|[.#\\]")


class RankedFile(Struct, frozen=True):
    path: str
    score: float
    """Log-odds: a file that scores 1 more than another is e times as likely to be right."""
    role: Role


class Term(Struct, frozen=True):
    text: str
    """As `terms.terms_in` spells it."""
    rarity: float
    files: int
    """How many files hold it."""


class ScoredSpan(Span, frozen=True):
    score: float
    """Comparable between the files of one query, and 0 where no term matches."""


class Ranked:
    """What the index says about one query."""

    def __init__(self, matching: Matching) -> None:
        self._matching = matching
        candidates, signals = matching.shortlist()
        self._candidates = {each.path: each for each in candidates}
        self.features: dict[str, Array] = model.features(matching.question, candidates, signals)
        """The model's inputs, with a row for each of `files` in path order."""
        files = [
            RankedFile(each.path, score, _role(each))
            for each, score in zip(candidates, model.scores(self.features).tolist(), strict=True)
        ]
        self.files = sorted(files, key=lambda each: -each.score)
        """The best files, best first."""

    def terms(self) -> list[Term]:
        question = self._matching.question
        rarity, holders = self._matching.rarity.tolist(), self._matching.holders.tolist()
        return list(map(Term, question.terms[: question.own_terms], rarity, holders))

    def passages(self, path: str) -> list[ScoredSpan]:
        """All the passages of one of `files`, best first."""
        _, segment, file = self._candidates[path]
        ends = segment.passage_ends[segment.passage_range(file)].tolist()
        scores = self._matching.passage_scores(segment, file).tolist()
        spans = [
            ScoredSpan(path, before + 1, end, score)
            for before, end, score in zip([0, *ends], ends, scores, strict=False)
        ]
        return sorted(spans, key=lambda each: -each.score)


class Ranking:
    def __init__(self, repo: Path, folder: Path) -> None:
        self._files = Files(repo)
        self._segments = open_segments(folder)
        self._sizes = Sizes.of(self._segments)

    def find(self, call: FindCode) -> Passages:
        """Each file's best passage, and then, if there is room, the other passages that match."""
        ranked = self.rank(call.query)
        files = [ranked.passages(each.path) for each in ranked.files[: call.max_results]]
        others = [span for spans in files for span in spans[1:] if span.score > 0]
        spans = [spans[0] for spans in files] + sorted(others, key=lambda each: -each.score)
        hits = [self.passage(span) for span in spans[: call.max_results]]
        return Passages(hits, complete=max(len(spans), len(ranked.files)) <= call.max_results)

    def outline(self, call: Outline) -> Definitions:
        if call.symbol.strip():
            found, page = self._named(call.symbol, call.path), SYMBOL_PAGE
        elif call.path:
            path = self._files.resolve(call.path)
            found, page = ((path, each) for each in self.symbols(path)), FILE_PAGE
        else:
            message = (
                "Give a path to list its definitions, or a symbol to find where it is defined."
            )
            raise RefusedError(Refusal("invalid_arguments", message))
        start = min(call.offset, MAX_SYMBOLS)
        shown = list(islice(found, start, start + page + 1))
        next_offset = start + page if len(shown) > page else None
        complete = next_offset is None and start + len(shown) < MAX_SYMBOLS
        return Definitions(self._described(shown[:page]), complete, next_offset)

    def rank(self, query: str) -> Ranked:
        return Ranked(Matching(self._segments, self._sizes, Question(query)))

    def passage(self, span: Span) -> Passage:
        """The text of any lines of a file, with long lines clipped."""
        lines = self._files.text(span.path).split("\n", span.end_line)
        text = "\n".join(map(clip, lines[span.start_line - 1 : span.end_line]))
        return Passage(span.path, span.start_line, span.end_line, text)

    def definitions(self, symbol: str, limit: int = SYMBOL_PAGE) -> list[Definition]:
        """Where `name` or `Owner.name` is defined, likeliest first. Constants and fields count."""
        return self._described(list(islice(self._named(symbol), limit)))

    def symbols(self, path: str) -> list[Symbol]:
        """A file's definitions in order, without reading the file."""
        for segment in self._segments:
            if (file := segment.file_at(path)) is not None:
                return decode_symbols(segment.symbols(file))
        return []

    def paths(self) -> dict[str, Role]:
        """Every file in path order, with its role."""
        found = (
            (path, Role(role))
            for each in self._segments
            for path, role, alive in zip(
                each.paths(), each.files["role"].tolist(), each.alive, strict=True
            )
            if alive
        )
        return dict(sorted(found))

    def _named(self, symbol: str, within: str = "") -> Iterator[tuple[str, Symbol]]:
        *owners, name = _QUALIFIER.split(symbol.strip().removesuffix("()"))
        owner = symbol_term(owners[-1]) if owners else ""
        found = []
        for segment in self._segments:
            for file, _ in segment.files_with(symbol_term(name), Field.SYMBOL):
                holder = Candidate(segment.path(file), segment, file)
                for each in decode_symbols(segment.symbols(file)):
                    if (
                        symbol_term(each.name) == symbol_term(name)
                        and owner in ("", symbol_term(each.owner))
                        and holder.path.startswith(within)
                    ):
                        order = (
                            each.name != name,
                            each.kind in MENTIONS,
                            _role(holder) > Role.HEADER,
                            -strength_of(each),
                            holder.path,
                            each.line,
                        )
                        found.append((order, holder.path, each))
        return (each[1:] for each in sorted(found, key=lambda each: each[0]))

    def _described(self, found: list[tuple[str, Symbol]]) -> list[Definition]:
        lines = {path: self._files.text(path).split("\n") for path in {path for path, _ in found}}
        return [
            Definition(
                path=path,
                start_line=each.start_line,
                end_line=each.end_line,
                name=each.name,
                kind=each.kind,
                line=each.line,
                signature=clip(lines[path][each.line - 1].strip(), limit=_SIGNATURE_CHARS),
                depth=each.depth,
            )
            for path, each in found
        ]


def _role(candidate: Candidate) -> Role:
    return Role(candidate.segment.files["role"][candidate.file])

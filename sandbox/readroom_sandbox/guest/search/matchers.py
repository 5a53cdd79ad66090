"""Finds and counts the lines that match a search, as literal text or as a regex.

Every text given here consists of whole lines, and ends with a newline.
"""

import operator
from collections.abc import Iterator
from functools import cached_property
from itertools import repeat
from typing import Protocol

import stringzilla
from pyroaring import BitMap

from readroom_sandbox.guest import lazy
from readroom_sandbox.guest.search import syntax
from readroom_sandbox.guest.search.grams import GRAM_BYTES, fold, grams_of
from readroom_sandbox.guest.search.regex import Regex, compile_regex
from readroom_sandbox.guest.search.segment import SearchSegment

_ASCII_LOWER = bytes(range(256)).lower()
# The only characters outside ASCII that fold into it: the Kelvin sign and the long s.
_FOLDS_TO_ASCII = {"k": "\u212a".encode(), "s": "\u017f".encode()}
# Ending in a literal \n would lead the engine to search backwards from every line's end.
_REST_OF_LINE = rb"[^\n]*(?s:.)"
# Holds wherever a word boundary does, and looks only at ASCII.
_OUTSIDE_WORDS = r"(?-u:\b{start-half}|\b{end-half})"

# The start of each text decides how the rest is scanned.
_SAMPLE_BYTES = 2**13
# If more lines of the sample pass a prefilter, it costs more than it saves.
_MOST_PREFILTERED_LINES = 12
# One NumPy pass over the sample, of which each needle byte takes one, costs this many matches.
_MATCHES_PER_PASS = 12
_MOST_DENSE_BYTES = 2**22


class Matcher(Protocol):
    """A compiled search: which grams it needs from the index, and how to scan text for it."""

    gram: int | None
    """Set when the matching lines are exactly those that hold this gram."""
    is_worth_threads: bool
    """Set when counting spends its time outside the GIL."""

    def candidates(self, segment: SearchSegment, blocks: BitMap) -> BitMap:
        """Those of the blocks that the index cannot rule out. It may change `blocks`."""
        ...

    def count(self, text: bytes) -> int: ...

    def spans(self, text: bytes) -> Iterator[tuple[int, int]]:
        """For each matching line, where its first match starts, and a place in it from there on."""
        ...


class RegexMatcher:
    """Matches a regular expression, in time linear in the text."""

    gram: int | None = None

    def __init__(self, pattern: str, case_sensitive: bool) -> None:
        parsed = syntax.parse(pattern)
        self._needs = needs_of(parsed)
        self.is_worth_threads = not _required_texts(parsed)
        self._lines = _compile(parsed.pattern, case_sensitive)
        # A prefilter is a quicker pattern that finds every matching line and some others.
        self._by_text = _text_prefilter(parsed)
        self._by_boundary = _boundary_prefilter(parsed, case_sensitive)

    def candidates(self, segment: SearchSegment, blocks: BitMap) -> BitMap:
        for choices in self._needs:
            if blocks:
                blocks &= blocks_with_any(segment, choices)
        return blocks

    def count(self, text: bytes) -> int:
        if prefilter := self._prefilter_for(text):
            return sum(
                self._lines.is_match(text[start:end])
                for start, end in _candidate_lines(prefilter, text)
            )
        return len(self._lines.findall(text))

    def spans(self, text: bytes) -> Iterator[tuple[int, int]]:
        prefilter = self._prefilter_for(text)
        for start, end in _candidate_lines(prefilter, text) if prefilter else [(0, len(text))]:
            for match in self._lines.finditer(text[start:end]):
                yield start + match.start(), start + match.start()

    def _prefilter_for(self, text: bytes) -> Regex | None:
        prefilters, most = [self._by_text], _MOST_PREFILTERED_LINES
        # Outside ASCII, a word boundary puts the engine on a path that is ten times slower.
        if self._by_boundary and not text.isascii():
            prefilters, most = [self._by_text, self._by_boundary], 10 * most
        sample = text[:_SAMPLE_BYTES]
        return next(
            (each for each in prefilters if each and len(each.findall(sample)) <= most), None
        )


def needs_of(parsed: syntax.ParsedPattern) -> list[list[list[int]]]:
    """A match has, for each item, all the grams of one of that item's lists."""
    return [[grams_of(text) for text in clause] for clause in dict.fromkeys(parsed.clauses)]


def blocks_with_any(segment: SearchSegment, choices: list[list[int]]) -> BitMap:
    return BitMap.union(*map(segment.blocks_with, choices))


def _candidate_lines(prefilter: Regex, text: bytes) -> list[tuple[int, int]]:
    """The byte ranges of the lines that pass the prefilter. No other line can match."""
    spans = map(operator.methodcaller("span"), prefilter.finditer(text))
    return [(text.rfind(b"\n", 0, start) + 1, end) for start, end in spans]


def _compile(pattern: str, case_sensitive: bool) -> Regex:
    """Each match runs on through its line's end, so a line matches once at most."""
    flags = b"u" if case_sensitive else b"iu"
    return compile_regex(b"(?%b:%b)%b" % (flags, pattern.encode(), _REST_OF_LINE))


def _required_texts(parsed: syntax.ParsedPattern) -> syntax.Clause:
    """Texts of which a matching line must hold one, or none if they are too short to help."""
    clause = syntax.best(parsed.clauses) if parsed.clauses else ()
    return clause if all(len(text) > 1 for text in clause) else ()


def _text_prefilter(parsed: syntax.ParsedPattern) -> Regex | None:
    opening = parsed.pattern.removeprefix(syntax.WORD_BOUNDARY).removeprefix("(?:")
    texts = [text for clause in parsed.clauses for text in clause if len(text) > 1]
    if opening.startswith(tuple(map(syntax.escape, texts))):
        return None  # The engine skips ahead to a leading text by itself.
    required = "|".join(map(syntax.escape, _required_texts(parsed)))
    return _compile(required, case_sensitive=False) if required else None


def _boundary_prefilter(parsed: syntax.ParsedPattern, case_sensitive: bool) -> Regex | None:
    loose = parsed.pattern.replace(syntax.WORD_BOUNDARY, _OUTSIDE_WORDS)
    return None if loose == parsed.pattern else _compile(loose, case_sensitive)


class LiteralMatcher:
    """Matches exact text by comparing bytes. Case folding beyond ASCII falls back to a regex."""

    is_worth_threads = False

    def __init__(self, query: str, case_sensitive: bool) -> None:
        grams = grams_of(query)
        caseless = query.isascii() and query.lower() == query.upper()
        is_gram = len(fold(query)) <= GRAM_BYTES and (caseless or not case_sensitive)
        self._grams = grams
        self.gram = grams[0] if is_gram else None
        self._query = query
        self._exact = case_sensitive or caseless
        self._needle = query.encode() if self._exact else fold(query)
        self._non_ascii_forms = [
            sign for letter, sign in _FOLDS_TO_ASCII.items() if letter in query.lower()
        ]

    def candidates(self, segment: SearchSegment, blocks: BitMap) -> BitMap:
        return blocks and blocks & segment.blocks_with(self._grams)

    def count(self, text: bytes) -> int:
        comparable = self._comparable(text)
        if comparable is None:
            return self._regex.count(text)
        if self._is_dense(comparable):
            return lazy.dense_line_counter()(comparable, self._needle)
        after_matches = stringzilla.split_iter(comparable, self._needle)
        next(after_matches)
        # A line's last match is the one with a line end before the next match.
        return sum(map(operator.contains, after_matches, repeat(b"\n")))

    def spans(self, text: bytes) -> Iterator[tuple[int, int]]:
        comparable = self._comparable(text)
        if comparable is None:
            yield from self._regex.spans(text)
            return
        start = 0
        while (position := stringzilla.find(comparable, self._needle, start)) >= 0:
            start = comparable.index(b"\n", position)
            yield position, start

    def _comparable(self, text: bytes) -> bytes | None:
        if self._exact:
            return text
        if not self._query.isascii() or any(
            stringzilla.contains(text, s) for s in self._non_ascii_forms
        ):
            return None
        lowered: bytes = stringzilla.translate(text, _ASCII_LOWER)
        return lowered

    def _is_dense(self, text: bytes) -> bool:
        if not _SAMPLE_BYTES <= len(text) <= _MOST_DENSE_BYTES:
            return False
        matches: int = stringzilla.count(text, self._needle, 0, _SAMPLE_BYTES)
        return matches > _MATCHES_PER_PASS * (len(self._needle) + 4)

    @cached_property
    def _regex(self) -> RegexMatcher:
        return RegexMatcher(syntax.quote(self._query), case_sensitive=False)

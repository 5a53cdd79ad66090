"""Reads a query: its terms, the symbols that it may name, and the kind of file that it asks for."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from math import log, sqrt
from unicodedata import normalize

from readroom_sandbox.guest.ranking.roles import FileRole
from readroom_sandbox.guest.ranking.terms import (
    parts_of,
    stem,
    symbol_term,
    terms_in,
    terms_of,
    words_in,
)

MAX_TERMS = 64

# The weights of these terms, where a plain word of the query has 1.
_VAGUE_WEIGHT = 0.4
_JOINED_WEIGHT = 0.4
_ABBREVIATION_WEIGHT = 0.5
_PLAIN_SYMBOL_WEIGHT = 0.2

# Words that name a kind of file, and words that only hint at one.
_NAMING = {
    FileRole.TEST: "test unittest",
    FileRole.EXAMPLE: "example sample demo benchmark tutorial",
    FileRole.DOCS: "docs documented guide guideline readme tutorial manual faq install "
    "instructions contribute license licence",
    FileRole.SETTINGS: "ci workflow lint linter makefile cmake docker maven gradle cargo npm",
    FileRole.CHANGES: "changelog",
}
_HINTING = {
    FileRole.TEST: "spec fixture",
    FileRole.DOCS: "policy steps release upgrade",
    FileRole.SETTINGS: "pipeline job build dependency package version config configured "
    "setting target",
    FileRole.CHANGES: "changed release history",
}
# Words that people use of any code at all.
_VAGUE = (
    "work implement implementation handle logic internals code use support happen mechanism "
    "purpose ensure define function method class responsible"
)
# How code shortens the words that people write in full.
_ABBREVIATIONS = (
    "address:addr allocate:alloc application:app argument:arg asynchronous:async attribute:attr "
    "authentication:auth authorization:auth buffer:buf certificate:cert character:char "
    "command:cmd configuration:config configuration:conf connection:conn context:ctx database:db "
    "delete:del directory:dir environment:env error:err execute:exec expression:expr "
    "information:info initialise:init initialize:init length:len library:lib maximum:max "
    "memory:mem message:msg minimum:min number:num option:opt parameter:param password:passwd "
    "previous:prev receive:recv reference:ref repository:repo request:req response:resp "
    "source:src statistics:stats synchronize:sync temporary:tmp temporary:temp utility:util "
    "variable:var"
)
_ADVICE = re.compile(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur)\b(?!/)")
_MARKED_AS_CODE = re.compile(r"(?<=`)\w+|\b\w+(?=\()")
_WORKINGS = re.compile(
    r"^(?:how|why|where)\b(?! (?:to|should|(?:do|can) (?:I|we|you))\b)"
    r"|implement|\blogic\b|internals",
    re.IGNORECASE,
)


class RankingQuery:
    """A query's text, parsed into weighted terms and cues for the ranking model."""

    def __init__(self, text: str) -> None:
        self._text = normalize("NFC", text).strip()
        self._words = words_in(text)
        said = Counter(terms_in(text) or map(stem, self._words))
        self.terms = _both_ends(list(said))
        self.length = min(1.0, max(0.0, log(max(len(said), 1) / 4, 4)))
        """From 0 for four terms or fewer to 1 for sixteen or more."""
        self.asks_how_it_works = bool(_WORKINGS.search(self._text))
        self.named_roles = self._roles(_NAMING) | (
            {FileRole.DOCS} if _ADVICE.search(text) else set()
        )
        hinted = set() if self.asks_how_it_works else self._roles(_HINTING)
        self.hinted_roles = hinted | self.named_roles
        self.weights = self._weights(said)
        """The terms, and after them other spellings that code may use for them."""
        self.symbols = self._symbols()
        """The names to look for among definitions, each with its term and its weight."""

    def _roles(self, cues: dict[FileRole, str]) -> set[FileRole]:
        said = set(map(stem, self._words))
        return {role for role in cues if _stems(cues[role]) & said}

    def _weights(self, said: Counter[str]) -> dict[str, float]:
        weights = {
            term: sqrt(said[term]) * (_VAGUE_WEIGHT if term in _stems(_VAGUE) else 1)
            for term in self.terms
        }
        for name in self._joined():
            weights.setdefault(stem(name), _JOINED_WEIGHT)
        for term, short in _abbreviations():
            if term in self.terms:
                weights.setdefault(short, _ABBREVIATION_WEIGHT * weights[term])
        return weights

    def _symbols(self) -> dict[str, tuple[str, float]]:
        plain = [*self._joined(), *map(symbol_term, self._words)]
        names = dict.fromkeys(plain, _PLAIN_SYMBOL_WEIGHT)
        for word in self._identifiers():
            names[word] = names[symbol_term(word)] = 1
        terms = {name: stem(symbol_term(name) or "_") for name in names}
        return {name: (term, names[name]) for name, term in terms.items() if term in self.weights}

    def _joined(self) -> list[str]:
        """Neighbouring words as one name, since `content type` is often `contentType`."""
        pairs = (pair for pair in pairwise(self._words) if all(map(terms_of, pair)))
        return [symbol_term(left + right) for left, right in pairs][:MAX_TERMS]

    def _identifiers(self) -> list[str]:
        if len(self._text.split()) == 1:
            return self._words
        marked = set(_MARKED_AS_CODE.findall(self._text))
        return [
            word
            for word in self._words
            if word in marked
            or "_" in word
            or len(parts_of(word)) > 1
            or (word.istitle() and not self._text.startswith(word))
        ]


def _both_ends(terms: list[str]) -> list[str]:
    """A long question is mostly pasted text, with what is asked before or after it."""
    half = MAX_TERMS // 2
    return terms[:half] + terms[half:][-half:]


@cache
def _stems(words: str) -> frozenset[str]:
    return frozenset(terms_in(words))


@cache
def _abbreviations() -> list[list[str]]:
    return [terms_in(pair) for pair in _ABBREVIATIONS.split()]

"""Reads a query: its terms, the symbols that it may name, and the kind of file that it asks for."""

import re
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from readroom_sandbox.guest.ranking.analysis import MIN_PIECE
from readroom_sandbox.guest.ranking.roles import Role
from readroom_sandbox.guest.ranking.terms import (
    Field,
    key_of,
    parts_of,
    stem,
    symbol_term,
    terms_in,
    terms_of,
    words_in,
)

MAX_TERMS = 64

_CUES = {
    Role.TEST: "test spec fixture unittest",
    Role.EXAMPLE: "example sample demo benchmark tutorial",
    Role.DOCS: "doc documentation documented guide readme tutorial manual faq install contribute "
    "policy license licence",
    Role.SETTINGS: "ci workflow pipeline job build dependency package version lint linter config "
    "configured setting makefile cmake docker target",
    Role.CHANGES: "changelog changed release history",
}
_FIRST_PERSON = re.compile(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur|you)\b(?!/)")


class Lookup:
    """Keys to look up, each with the term that it stands for and how much it counts."""

    def __init__(self, field: Field, entries: list[tuple[str, int, float]]) -> None:
        self.keys = np.array([key_of(text, field) for text, _, _ in entries], np.uint64)
        self.terms = np.array([term for _, term, _ in entries], np.intp)
        self.weights: NDArray[np.float32] = np.array([each[2] for each in entries], np.float32)


class Question:
    def __init__(self, text: str) -> None:
        words = words_in(text)
        own = list(dict.fromkeys(terms_in(text)))[:MAX_TERMS]
        if not own:
            own = list(dict.fromkeys(map(stem, words)))[:MAX_TERMS]
        pairs = [pair for pair in pairwise(words) if terms_of(pair[0]) and terms_of(pair[1])]
        joined = {stem(symbol_term(a + b)): symbol_term(a + b) for a, b in pairs[:MAX_TERMS]}
        self.own_terms = len(own)
        self.terms = list(dict.fromkeys([*own, *joined]))
        self.length = float(np.clip(np.log(max(len(own), 1) / 4) / np.log(4), 0, 1))
        self.is_name = len(text.split()) == 1
        self.asked = {role for role, cues in _CUES.items() if set(terms_in(cues)) & set(own)}
        if _FIRST_PERSON.search(text):
            self.asked.add(Role.DOCS)
        every = [(term, index, 1.0) for index, term in enumerate(self.terms)]
        prefixes = [
            (term[:end], index, end / len(term))
            for index, term in enumerate(own)
            for end in range(MIN_PIECE, min(len(term), 12))
        ]
        index_of = {term: index for index, term in enumerate(self.terms)}
        symbols = {
            symbol_term(word): (index_of[whole], 1.0 if self._is_identifier(word, text) else 0.0)
            for word in words
            if (whole := stem(symbol_term(word) or word)) in index_of
        }
        symbols = {name: (index_of[term], 0.0) for term, name in joined.items()} | symbols
        self.lookups = {
            "body": Lookup(Field.BODY, every),
            "names": Lookup(Field.NAMES, every),
            "scope": Lookup(Field.SCOPE, every),
            "file_name": Lookup(Field.FILE_NAME, every),
            "folder": Lookup(Field.FOLDER, every),
            "piece": Lookup(Field.NAME_PIECE, every[: len(own)]),
            "prefix": Lookup(Field.FILE_NAME, prefixes),
            "symbol": Lookup(Field.SYMBOL, [(name, *entry) for name, entry in symbols.items()]),
        }

    def _is_identifier(self, word: str, text: str) -> bool:
        if self.is_name or "_" in word or len(parts_of(word)) > 1:
            return True
        return (
            (word.istitle() and not text.startswith(word))
            or f"{word}(" in text
            or f"`{word}" in text
        )

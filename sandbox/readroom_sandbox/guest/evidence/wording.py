"""What a question's words suggest about the lines that answer it."""

import re
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from readroom_sandbox.guest.ranking.reader import Term
from readroom_sandbox.guest.ranking.terms import terms_in, terms_of, words_in

# How code spells what people say in full.
_SPELLINGS = {
    "maximum most largest longest highest biggest limit cap exceed upper": "max maximum limit",
    "minimum least smallest shortest lowest oldest lower": "min minimum",
    "length long longest characters": "len length",
    "environment": "env environ getenv",
    "exception error": "err error exception raise throw",
    "raise throw thrown": "raise throw",
    "constructor": "init construct new",
    "directory folder": "dir",
    "message": "msg",
    "parameter argument": "param arg",
    "configuration": "conf config",
    "temporary": "tmp temp",
    "buffer": "buf",
    "number many": "num count max limit",
    "depend require": "depend require",
    "deep": "depth",
}
# The kind of thing that is asked for, and how a line that holds one looks.
_SHAPES = {
    r"\bhow (?:many|much|long|old|big|large|deep|often)\b|\b(?:what|which)\b.{0,30}"
    r"(?:size|limit|threshold|timeout|length|\b(?:cap|port|id|max\w*|min\w*|\w+est))\b": (
        r"(?:[=:(,<>]|define\s+\w+)\s*\(?(?:[2-9]|\d\d|\d\.\d)|MAX|LIMIT"
    ),
    r"\b(?:what|which)\b.{0,50}\b(?:version|bound)\b": r"\d\.\d",
    r"\b(?:what|which) env": r"(?i:env).*\b[A-Z]+_[A-Z_]+\b|(?i:env\w*)\W+[A-Z]{4}",
    r"\b(?:what|which) (?:exception|error)|\b(?:raise|throw)": r"(?i)\braise |throw|\bErr\(",
}
_ASKS_FOR_DEFINITION = re.compile(
    r"\b(?:what|which) (?:\w+ ){0,2}(?:function|method|helper|class|routine|type|macro)\b"
    r"|\bwhere\b.*\b(?:defined|implemented)\b",
    re.IGNORECASE,
)
_SPELLING_SHARE = 0.7

Shares = NDArray[np.float64]


class Wording:
    def __init__(self, question: str, terms: list[Term]) -> None:
        rarities = np.array([term.rarity for term in terms])
        self.weights: Shares = rarities / (rarities.sum() or 1)
        """How much each term tells. They add up to 1."""
        self.wants_definition = bool(_ASKS_FOR_DEFINITION.search(question))
        shapes = [line for asked, line in _SHAPES.items() if re.search(asked, question, re.I)]
        self._shapes = [re.compile(shape) for shape in shapes]
        self._columns: dict[str, list[tuple[int, float]]] = {}
        for column, term in enumerate(terms):
            spellings = dict.fromkeys(_spellings().get(term.text, []), _SPELLING_SHARE)
            for spelling, share in (spellings | {term.text: 1}).items():
                self._columns.setdefault(spelling, []).append((column, share))

    def matches(self, texts: list[str]) -> Shares:
        """A row for each text and a column for each term, from 0 (absent) to 1."""
        found = np.zeros((len(texts), len(self.weights)))
        for row, text in enumerate(texts):
            for word in words_in(text):
                for term in _terms_of(word):
                    for column, share in self._columns.get(term, ()):
                        found[row, column] = max(found[row, column], share)
        return found

    def has_shape(self, line: str) -> bool:
        return any(shape.search(line) for shape in self._shapes)


_terms_of = lru_cache(maxsize=2**15)(terms_of)


@cache
def _spellings() -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for said, written in _SPELLINGS.items():
        for term in terms_in(said):
            spellings.setdefault(term, []).extend(terms_in(written))
    return spellings

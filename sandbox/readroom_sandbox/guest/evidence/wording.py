"""What a question's words suggest about the lines that answer it."""

import re
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from readroom_sandbox.guest.evidence.files import is_comment
from readroom_sandbox.guest.evidence.intent import general_terms
from readroom_sandbox.guest.ranking.reader import Term
from readroom_sandbox.guest.ranking.roles import FileRole
from readroom_sandbox.guest.ranking.terms import terms_in, terms_of, words_in
from readroom_sandbox.guest.symbols.symbol import FUNCTIONS, TYPES, VALUES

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
    "depend require need": "depend require",
    "deep": "depth",
}
_SPELLING_SHARE = 0.7
# Words that frame a question, and say nothing of its subject.
_FRAMING = "variable function method helper many much use before after above below give get"
_FRAMING_SHARE = 0.3
FOREIGN_SHARE = 0.65
_ABOUT_TESTS = re.compile(r"\b(?:which|what|a|any|the) (?:unit )?tests?\b|\btested\b|test_", re.I)


class QuestionKind(NamedTuple):
    """A kind of thing that questions ask for, and what the line that holds one is like."""

    asked: str
    shape: str = "(?!)"
    defines: frozenset[str] = frozenset()
    roles: frozenset[FileRole] = frozenset({FileRole.SOURCE, FileRole.HEADER})


_KINDS = (
    QuestionKind(
        r"\b(?:what|which)\b.{0,50}\b(?:version|bound)\b",
        shape=r"\d\.\d",
        roles=frozenset({FileRole.SETTINGS}),
    ),
    QuestionKind(
        r"\b(?:what|which) env", shape=r"(?i:env).*\b[A-Z]+_[A-Z_]+\b|(?i:env\w*)\W+[A-Z]{4}"
    ),
    QuestionKind(
        r"\b(?:what|which) (?:\w+ ){0,2}(?:function|method|helper|class|routine|type|macro)\b"
        r"|\bwhere\b.{0,80}\b(?:defined|implemented)\b",
        defines=FUNCTIONS | TYPES,
    ),
    QuestionKind(
        r"\b(?:what|which) (?:exception|error)|\b(?:raise|throw)",
        shape=r"\braise [\w.:]*[A-Z]|\bthrow (?:new |[\w:]+[({])|THROW\w*\("
        r"|\bErr\(|(?:Error|errors\.New|Errorf)\(",
    ),
    QuestionKind(
        r"\bhow (?:many|much|long|old|big|large|deep|often)\b|\b(?:what|which)\b(?! happens)"
        r".{0,30}(?:size|limit|threshold|timeout|length|\b(?:cap|port|max\w*|min(?:imum)?"
        r"|(?:larg|long|high|bigg|small|short|low)est))\b",
        shape=r"(?:[=:(,<>]|define\s+\w+)\s*\(?(?:[2-9]|\d[\d_]|\d\.\d)|MAX|LIMIT",
        defines=VALUES,
    ),
    QuestionKind("", roles=frozenset(FileRole)),
)

Shares = NDArray[np.float64]


class QuestionWording:
    """Weighs a question's terms, and tells which lines and files are likely to answer it."""

    def __init__(self, question: str, terms: list[Term]) -> None:
        rarities = np.array([_worth(term) for term in terms])
        self.weights: Shares = rarities / (rarities.sum() or 1)
        """Each term's importance. They add up to 1."""
        kind = next(kind for kind in _KINDS if re.search(kind.asked, question, re.IGNORECASE))
        self.seeks_one_line = bool(kind.asked)
        self.seeks_value = kind.defines == VALUES
        self.kinds = kind.defines
        self._roles = kind.roles
        self._about_tests = bool(_ABOUT_TESTS.search(question))
        self._shape = re.compile(kind.shape)
        self._columns: dict[str, list[tuple[int, float]]] = {}
        for column, term in enumerate(terms):
            spellings = dict.fromkeys(_spellings().get(term.text, []), _SPELLING_SHARE)
            for spelling, share in (spellings | {term.text: 1}).items():
                self._columns.setdefault(spelling, []).append((column, share))
        self._shares = cache(partial(_shares_of, self._columns))

    def matches(self, texts: list[str]) -> Shares:
        """A row for each text and a column for each term, from 0 (absent) to 1."""
        found = np.zeros((len(texts), len(self.weights)))
        for row, text in enumerate(texts):
            for word in words_in(text):
                for column, share in self._shares(word):
                    found[row, column] = max(found[row, column], share)
        return found

    def unlikeness(self, role: FileRole) -> int:
        """A penalty from 0 to 2. Tests and copies match many questions but seldom answer them."""
        if role is FileRole.TEST and self._about_tests:
            return 0
        return (role not in self._roles) + (role in (FileRole.TEST, FileRole.COPY))

    def has_shape(self, line: str) -> bool:
        return bool(self._shape.search(line)) and not is_comment(line)


def _shares_of(columns: dict[str, list[tuple[int, float]]], word: str) -> list[tuple[int, float]]:
    return [share for term in _terms_of(word) for share in columns.get(term, ())]


def _worth(term: Term) -> float:
    if not term.files and term.text not in _spellings():
        return 0
    return term.rarity * (_FRAMING_SHARE if term.text in _framing() else 1)


def is_foreign(question: str, terms: list[Term]) -> bool:
    """Whether most of the question's rare terms are missing from the repo.

    Words outside ASCII are ignored, and one identifier that the repo holds makes the answer no.
    """
    present = {term.text for term in terms if term.files}
    identifiers = (word for word in words_in(question) if len(terms_of(word)) > 1)
    if any(terms_of(word)[-1] in present for word in identifiers if word.isascii()):
        return False
    counted = [term for term in terms if term.text.isascii() and term.text not in _spellings()]
    absent = sum(
        term.rarity for term in counted if not (term.files or term.text in general_terms())
    )
    return absent > FOREIGN_SHARE * sum(term.rarity for term in counted)


_terms_of = lru_cache(maxsize=2**15)(terms_of)


@cache
def _framing() -> frozenset[str]:
    return frozenset(terms_in(_FRAMING))


@cache
def _spellings() -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for said, written in _SPELLINGS.items():
        for term in terms_in(said):
            spellings.setdefault(term, []).extend(terms_in(written))
    return spellings

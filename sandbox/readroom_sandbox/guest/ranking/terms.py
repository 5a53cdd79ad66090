"""Turns words into terms, and terms into the numeric keys that the index holds."""

import re
from enum import IntEnum
from itertools import filterfalse
from unicodedata import normalize

import stringzilla
from Stemmer import Stemmer

# A posting is 64 bits: a term's hash (37), a field (3), a passage (16) and a count (8).
FIELD_SHIFT = 24
PASSAGE_SHIFT = 8
MAX_COUNT = 255

MAX_WORD_CHARS = 80
_STEMMER = Stemmer("english", maxCacheSize=0)  # Its cache is slower than stemming again.
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_UNSPACED = re.compile(r"([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
_WORD = re.compile(r"\w+")
_STOP_WORDS = frozenset(
    """a an the and or but nor of to in on at by for from with as into is are was were be been being
    it its this that these those there their they them i we you my our your me us do does did doing
    has have had how what which who whom whose why where when can could should would will shall may
    might must if then than so such not also about between through during while whether rather both
    each via s t""".split()  # noqa: SIM905 (a list would take a line for each word)
)


class TermField(IntEnum):
    """Where in a file a term was found."""

    BODY = 0
    SCOPE = 1
    """Among the words of the names of the definitions that a passage holds or lies within."""
    SYMBOL = 2
    """As the whole of a defined name."""
    FILE_NAME = 3
    FOLDER = 4
    PATH = 5


def key_of(term: str, field: TermField = TermField.BODY) -> int:
    hashed: int = stringzilla.hash(term.encode("utf-8", "replace"))
    return (hashed >> 27 << 3 | field) << FIELD_SHIFT


def words_in(text: str) -> list[str]:
    """Composed first: an accent that is stored apart from its letter would end the word."""
    return _WORD.findall(normalize("NFC", text))


def parts_of(word: str) -> list[str]:
    """`parseHTTP_url` has the parts parse, http and url."""
    if word.isascii():
        return list(map(str.lower, _PART.findall(word)))
    parts = []
    for index, run in enumerate(_UNSPACED.split(word)):
        if index % 2:  # Pairs of characters stand in for words in scripts that have no spaces.
            parts += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
        else:
            for each in words_in(run.replace("_", " ")):
                parts += parts_of(each) if each.isascii() else [each.casefold()]
    return parts


def spellings_of(word: str) -> list[str]:
    """A word's parts and the whole, so that `getUser` matches `get_user` best."""
    is_ascii = word.isascii()
    if is_ascii and len(word) > MAX_WORD_CHARS:
        return []
    parts = [word] if is_ascii and word[0].isdigit() else parts_of(word)
    spellings = list(filterfalse(_STOP_WORDS.__contains__, parts))
    if is_ascii and len(parts) > 1:
        spellings.append("".join(parts))
    return spellings


def terms_of(word: str) -> list[str]:
    return list(map(stem, spellings_of(word)))


def terms_in(text: str) -> list[str]:
    return [term for word in words_in(text) for term in terms_of(word)]


def symbol_term(name: str) -> str:
    """A name as it is looked up, whatever its case, underscores and composition."""
    return normalize("NFC", name).replace("_", "").casefold()


def stem(word: str) -> str:
    stemmed: str = _STEMMER.stemWord(word.lower())
    return stemmed

"""Works out everything that the index keeps about one file."""

import struct
import zlib
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import AnyStr

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from readroom_sandbox.guest.ranking.passages import passage_starts
from readroom_sandbox.guest.ranking.roles import is_machine_made, role_of, topics_of
from readroom_sandbox.guest.ranking.terms import (
    FIELD_SHIFT,
    MAX_COUNT,
    MAX_WORD_CHARS,
    PASSAGE_SHIFT,
    TermField,
    key_of,
    parts_of,
    stem,
    symbol_term,
    terms_in,
    terms_of,
    words_in,
)
from readroom_sandbox.guest.symbols.formats import extension_of
from readroom_sandbox.guest.symbols.symbol import MENTIONS, TYPES, VALUES, Symbol

MAX_CHARS = 8 * 2**20
MAX_LINES = 180_000  # A passage has 3 lines or more, so a file's passages fit in 16 bits.
MAX_MACHINE_MADE_CHARS = 2**18

_SPACED = bytes(b if b > 127 or chr(b).isalnum() or b == ord("_") else 32 for b in range(256))
_STRENGTHS = dict.fromkeys(MENTIONS, 1) | dict.fromkeys(VALUES, 2) | dict.fromkeys(TYPES, 4)
_FUNCTION_STRENGTH = 3
_MEMO_ENTRIES = 200_000


class FileAnalysis(Struct, frozen=True):
    """One file's terms, passages and symbols, ready to be written to a segment."""

    path: str
    role: int
    name_words: int
    postings: NDArray[np.uint64]
    """Their passages are counted from the file's first."""
    passage_ends: NDArray[np.uint32]
    passage_sizes: NDArray[np.uint32]
    symbols: bytes


class _Memo(dict[AnyStr, bytes]):
    """A cache whose hits are plain dict lookups, which are much faster than function calls."""

    def __init__(self, compute: Callable[[AnyStr], bytes]) -> None:
        self._compute: Callable[[AnyStr], bytes] = compute

    def __missing__(self, word: AnyStr) -> bytes:
        if len(self) > _MEMO_ENTRIES:
            self.clear()
        packed = self._compute(word)
        if len(word) <= MAX_WORD_CHARS:
            self[word] = packed
        return packed


def _pack_word(word: bytes) -> bytes:
    terms = terms_of(word.decode()) if word.isascii() else terms_in(word.decode())
    return b"".join(map(_TERM_KEYS.__getitem__, terms))


_TERM_KEYS: _Memo[str] = _Memo(lambda term: struct.pack("Q", key_of(term)))
_WORD_KEYS: _Memo[bytes] = _Memo(_pack_word)


def analyse(path: str, text: str, symbols: Sequence[Symbol]) -> FileAnalysis:
    lines = _indexed_lines(text)
    starts = passage_starts(lines, symbols)
    if any(symbol.line > len(lines) for symbol in symbols):
        starts.append(len(lines))  # An empty passage holds the names defined further on.
    bodies = [_packed_keys(b" ".join(lines[start:end])) for start, end in pairwise(starts)]
    found = [
        _placed(TermField.BODY, bodies),
        _placed(TermField.SCOPE, _scopes(symbols, starts)),
        _symbol_keys(symbols, starts),
        _path_keys(path),
    ]
    keys, counts = np.unique(np.concatenate(found), return_counts=True)
    return FileAnalysis(
        path=path,
        role=role_of(path, text, symbols),
        name_words=len(_name_parts(path)),
        postings=keys | np.minimum(counts, MAX_COUNT).astype(np.uint64),
        passage_ends=np.array(starts[1:], np.uint32),
        passage_sizes=np.array([len(body) // 8 for body in bodies], np.uint32),
        symbols=zlib.compress(msgspec.msgpack.encode(symbols), 1),
    )


def decode_symbols(packed: bytes, holding: str = "") -> list[Symbol]:
    """With `holding`, it gives none, and sooner, if no symbol has that name."""
    encoded = zlib.decompress(packed)
    is_wanted = not holding or msgspec.msgpack.encode(holding) in encoded
    return msgspec.msgpack.decode(encoded, type=list[Symbol]) if is_wanted else []


def strength_of(symbol: Symbol) -> int:
    """How surely someone who names the symbol means this definition, from 1 to 4."""
    return _STRENGTHS.get(symbol.kind, _FUNCTION_STRENGTH)


def _indexed_lines(text: str) -> list[bytes]:
    limit = MAX_MACHINE_MADE_CHARS if is_machine_made(text) else MAX_CHARS
    return text[:limit].removesuffix("\n").encode().split(b"\n", MAX_LINES)[:MAX_LINES]


def _scopes(symbols: Sequence[Symbol], starts: list[int]) -> list[bytes]:
    scopes: list[set[str]] = [set() for _ in starts[1:]]
    for symbol in symbols:
        if symbol.line <= starts[-1] and symbol.kind != "namespace":
            first = bisect_right(starts, symbol.line - 1) - 1
            for scope in scopes[first : bisect_right(starts, symbol.end_line - 1)]:
                scope.update((symbol.name, symbol.owner))
    return [_packed_keys(" ".join(scope).encode()) for scope in scopes]


def _packed_keys(text: bytes) -> bytes:
    """Eight bytes for each term."""
    return b"".join(map(_WORD_KEYS.__getitem__, text.translate(_SPACED).split()))


def _placed(field: TermField, passages: list[bytes]) -> NDArray[np.uint64]:
    places = np.arange(len(passages)) << PASSAGE_SHIFT | int(field) << FIELD_SHIFT
    sizes = [len(keys) // 8 for keys in passages]
    keys = places.astype(np.uint64).repeat(sizes)
    keys |= np.frombuffer(b"".join(passages), np.uint64)
    return keys


def _symbol_keys(symbols: Sequence[Symbol], starts: list[int]) -> NDArray[np.uint64]:
    """Postings for the defined names. Each is at its strongest definition, counted by strength."""
    weakest_first = sorted(symbols, key=lambda each: (strength_of(each), -each.line))
    best = {symbol_term(each.name): each for each in weakest_first}
    # Types and functions are also kept as spelled, so that `Depends` outranks `depends`.
    best |= {each.name: each for each in best.values() if strength_of(each) >= _FUNCTION_STRENGTH}
    keys = np.array([key_of(term, TermField.SYMBOL) for term in best], np.uint64)
    places = np.searchsorted(starts[1:-1], [each.line for each in best.values()])
    keys |= places.astype(np.uint64) << PASSAGE_SHIFT
    return keys.repeat([strength_of(each) for each in best.values()])


def _path_keys(path: str) -> NDArray[np.uint64]:
    folder, extension = path.rpartition("/")[0], extension_of(path)
    fields = {
        TermField.FILE_NAME: {*terms_in(_title(path)), stem("".join(_name_parts(path)))},
        TermField.FOLDER: set(terms_in(f"{folder} {extension} {topics_of(path)}")),
        TermField.PATH: {path},
    }
    return np.array([key_of(term, field) for field in fields for term in fields[field]], np.uint64)


def _title(path: str) -> str:
    """A file's name without its extension, or its folder's if it is the folder's entry point."""
    *folders, name = path.split("/")
    title = name.rpartition(".")[0] or name
    return folders[-1] if folders and title in ("__init__", "index", "mod") else title


def _name_parts(path: str) -> list[str]:
    return [part for word in words_in(_title(path)) for part in parts_of(word)] or ["_"]

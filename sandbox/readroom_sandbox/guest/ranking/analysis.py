"""Works out everything that the index keeps about one file."""

import struct
import zlib
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise, repeat
from operator import attrgetter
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
    spellings_of,
    stem,
    symbol_term,
    terms_in,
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
_WEAK_KINDS = MENTIONS | VALUES
_EDGE = np.ones(1, np.bool_)
_MEMO_ENTRIES = 200_000
_PACK = struct.Struct("Q").pack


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


def _pack_spelling(spelling: str) -> bytes:
    return _PACK(key_of(stem(spelling)))


def _pack_word(word: bytes) -> bytes:
    text = word.decode()
    if not text.isascii():
        return b"".join(
            [_PART_KEYS[part] for each in words_in(text) for part in spellings_of(each)]
        )
    parts = spellings_of(text)
    whole = _pack_spelling(parts.pop()) if parts else b""  # As new as the word, so not cached.
    return b"".join(map(_PART_KEYS.__getitem__, parts)) + whole


_PART_KEYS: _Memo[str] = _Memo(_pack_spelling)
_WORD_KEYS: _Memo[bytes] = _Memo(_pack_word)


def analyse(path: str, text: str, symbols: Sequence[Symbol]) -> FileAnalysis:
    lines = _indexed_lines(text)
    starts = passage_starts(lines, symbols)
    if any(symbol.line > len(lines) for symbol in symbols):
        starts.append(len(lines))  # An empty passage holds the names defined further on.
    bodies = [_packed_keys(b" ".join(lines[start:end])) for start, end in pairwise(starts)]
    name_parts = _name_parts(path)
    found = [
        _placed(TermField.BODY, bodies),
        _placed(TermField.SCOPE, _scopes(symbols, starts)),
        _symbol_keys(symbols, starts),
        _path_keys(path, name_parts),
    ]
    return FileAnalysis(
        path=path,
        role=role_of(path, text, symbols),
        name_words=len(name_parts),
        postings=_counted(np.concatenate(found)),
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


def _counted(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Each key once, with its count. `np.unique` would take longer than a small file's words."""
    keys.sort()
    edges = np.concatenate((_EDGE, keys[1:] != keys[:-1], _EDGE)).nonzero()[0]
    postings = keys.take(edges[:-1])
    postings |= np.minimum(edges[1:] - edges[:-1], MAX_COUNT).astype(np.uint64)
    return postings


def _symbol_keys(symbols: Sequence[Symbol], starts: list[int]) -> NDArray[np.uint64]:
    """Postings for the defined names. Each is at its strongest definition, counted by strength."""
    if not symbols:
        return np.empty(0, np.uint64)
    weakest_first = sorted(sorted(symbols, key=attrgetter("line"), reverse=True), key=strength_of)
    best = {symbol_term(each.name): each for each in weakest_first}
    # Types and functions are also kept as spelled, so that `Depends` outranks `depends`.
    best |= {each.name: each for each in best.values() if each.kind not in _WEAK_KINDS}
    keys = np.fromiter(map(key_of, best, repeat(TermField.SYMBOL)), np.uint64)
    places = np.searchsorted(starts[1:-1], [each.line for each in best.values()])
    keys |= places.astype(np.uint64) << PASSAGE_SHIFT
    return keys.repeat([strength_of(each) for each in best.values()])


def _path_keys(path: str, name_parts: list[str]) -> NDArray[np.uint64]:
    folder, extension = path.rpartition("/")[0], extension_of(path)
    name_terms = {*terms_in(_title(path)), stem("".join(name_parts))}
    keys = [key_of(term, TermField.FILE_NAME) for term in name_terms]
    keys += _folder_keys(f"{folder} {extension} {topics_of(path)}")
    return np.array([*keys, key_of(path, TermField.PATH)], np.uint64)


@lru_cache(maxsize=64)
def _folder_keys(words: str) -> list[int]:
    return [key_of(term, TermField.FOLDER) for term in set(terms_in(words))]


def _title(path: str) -> str:
    """A file's name without its extension, or its folder's if it is the folder's entry point."""
    *folders, name = path.split("/")
    title = name.rpartition(".")[0] or name
    return folders[-1] if folders and title in ("__init__", "index", "mod") else title


def _name_parts(path: str) -> list[str]:
    return [part for word in words_in(_title(path)) for part in parts_of(word)] or ["_"]

"""Works out everything that the index keeps about one file."""

import struct
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from readroom_sandbox.guest.ranking.cutting import passage_starts
from readroom_sandbox.guest.ranking.roles import Role, is_machine_made, role_of, topics_of
from readroom_sandbox.guest.ranking.terms import (
    FIELD_SHIFT,
    MAX_COUNT,
    PASSAGE_SHIFT,
    Field,
    key_of,
    parts_of,
    stem,
    symbol_term,
    terms_in,
    terms_of,
    words_in,
)
from readroom_sandbox.guest.symbols.extract import symbols_of
from readroom_sandbox.guest.symbols.symbol import MENTIONS, TYPES, VALUES, Symbol

MAX_CHARS = 8 * 2**20
MAX_LINES = 180_000  # A passage has 3 lines or more, so a file's passages fit in 16 bits.
MAX_MACHINE_MADE_CHARS = 2**18
MIN_PIECE = 3

_SPACED = bytes(b if b > 127 or chr(b).isalnum() or b == ord("_") else 32 for b in range(256))
_STRENGTHS = dict.fromkeys(MENTIONS, 1) | dict.fromkeys(VALUES, 2) | dict.fromkeys(TYPES, 4)
_FUNCTION_STRENGTH = 3


class Analysis(Struct, frozen=True):
    path: str
    role: int
    name_words: int
    postings: NDArray[np.uint64]
    """Their passages are counted from the file's first."""
    passage_ends: NDArray[np.uint32]
    passage_sizes: NDArray[np.uint32]
    symbols: bytes


class _PackedKeys(dict[bytes, bytes]):
    """Remembers each word's keys, since most words recur from file to file."""

    def __missing__(self, word: bytes) -> bytes:
        if len(self) > 300_000:
            self.clear()
        terms = terms_in(word.decode()) if word[0] > 127 else terms_of(word.decode())
        self[word] = b"".join(map(_TERM_KEYS.__getitem__, terms))
        return self[word]

    def of(self, text: bytes) -> bytes:
        return b"".join(map(self.__getitem__, text.translate(_SPACED).split()))


class _TermKeys(dict[str, bytes]):
    def __missing__(self, term: str) -> bytes:
        if len(self) > 300_000:
            self.clear()
        self[term] = struct.pack("Q", key_of(term))
        return self[term]


_KEYS = _PackedKeys()
_TERM_KEYS = _TermKeys()


def analyse(path: str, text: str) -> Analysis:
    symbols = symbols_of(path, text)
    lines = _indexed_lines(text)
    starts = passage_starts(lines, symbols)
    bodies = [_KEYS.of(b" ".join(lines[start:end])) for start, end in pairwise(starts)]
    names, scopes = _names_and_scopes(symbols, starts)
    found = [
        _placed(Field.BODY, bodies),
        _placed(Field.NAMES, names),
        _placed(Field.SCOPE, scopes),
        _symbol_keys(symbols, starts),
        _path_keys(path),
    ]
    keys, counts = np.unique(np.concatenate(found), return_counts=True)
    return Analysis(
        path=path,
        role=role_of(path, text) if text.strip() else Role.COPY,
        name_words=len(_name_parts(path)),
        postings=keys | np.minimum(counts, MAX_COUNT).astype(np.uint64),
        passage_ends=np.array(starts[1:], np.uint32),
        passage_sizes=np.array([len(body) // 8 for body in bodies], np.uint32),
        symbols=zlib.compress(msgspec.msgpack.encode(symbols), 1),
    )


def decode_symbols(packed: bytes) -> list[Symbol]:
    return msgspec.msgpack.decode(zlib.decompress(packed), type=list[Symbol])


def strength_of(symbol: Symbol) -> int:
    """How surely someone who names the symbol means this definition, from 1 to 4."""
    return _STRENGTHS.get(symbol.kind, _FUNCTION_STRENGTH)


def _indexed_lines(text: str) -> list[bytes]:
    limit = MAX_MACHINE_MADE_CHARS if is_machine_made(text) else MAX_CHARS
    return text[:limit].removesuffix("\n").encode().split(b"\n", MAX_LINES)[:MAX_LINES]


def _names_and_scopes(
    symbols: Sequence[Symbol], starts: list[int]
) -> tuple[list[bytes], list[bytes]]:
    names: list[list[str]] = [[] for _ in starts[1:]]
    scopes: list[dict[str, None]] = [{} for _ in starts[1:]]
    for symbol in symbols:
        if symbol.line > starts[-1]:
            break
        first = bisect_right(starts, symbol.line - 1) - 1
        names[first].append(symbol.name)
        if symbol.kind != "namespace":
            for scope in scopes[first : bisect_right(starts, symbol.end_line - 1)]:
                scope[symbol.name] = scope[symbol.owner] = None
    return _packed(names), _packed(scopes)


def _packed(passages: Iterable[Iterable[str]]) -> list[bytes]:
    return [_KEYS.of(" ".join(names).encode()) for names in passages]


def _placed(field: Field, passages: list[bytes]) -> NDArray[np.uint64]:
    places = np.arange(len(passages), dtype=np.uint64) << PASSAGE_SHIFT | int(field) << FIELD_SHIFT
    sizes = [len(keys) // 8 for keys in passages]
    return np.frombuffer(b"".join(passages), np.uint64) | places.repeat(sizes)


def _symbol_keys(symbols: Sequence[Symbol], starts: list[int]) -> NDArray[np.uint64]:
    """Each name occurs as often as its strongest definition is strong, in that one's passage."""
    best = {symbol_term(each.name): each for each in sorted(symbols[::-1], key=strength_of)}
    keys = np.array([key_of(term, Field.SYMBOL) for term in best], np.uint64)
    places = np.searchsorted(starts[1:-1], [each.line for each in best.values()])
    keys |= places.astype(np.uint64) << PASSAGE_SHIFT
    return keys.repeat([strength_of(each) for each in best.values()])


def _path_keys(path: str) -> NDArray[np.uint64]:
    parts = _name_parts(path)
    folder, _, name = path.rpartition("/")
    pieces = {part[:end] for part in parts for end in range(MIN_PIECE, len(part))}
    pieces |= {stem(part[start:]) for part in parts for start in range(1, len(part) - MIN_PIECE)}
    fields = {
        Field.FILE_NAME: {
            *terms_in(" ".join(parts)),
            *terms_in(_title(path)),
            stem("".join(parts)),
        },
        Field.NAME_PIECE: pieces,
        Field.FOLDER: set(terms_in(f"{folder} {name.rpartition('.')[2]} {topics_of(path)}")),
        Field.PATH: {path},
    }
    return np.array([key_of(term, field) for field in fields for term in fields[field]], np.uint64)


def _title(path: str) -> str:
    """A file's name without its extension, or its folder's if it is the folder's entry point."""
    *folders, name = path.split("/")
    title = name.rpartition(".")[0] or name
    return folders[-1] if folders and title in ("__init__", "index", "mod") else title


def _name_parts(path: str) -> list[str]:
    return [part for word in words_in(_title(path)) for part in parts_of(word)] or ["_"]

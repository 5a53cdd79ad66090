"""Finds where a symbol is defined."""

import re
from collections.abc import Iterable, Iterator, Sequence

from readroom_sandbox.guest.ranking.analysis import strength_of
from readroom_sandbox.guest.ranking.roles import Role
from readroom_sandbox.guest.ranking.segment import Candidate, Segment
from readroom_sandbox.guest.ranking.terms import Field, symbol_term, terms_in
from readroom_sandbox.guest.symbols.symbol import MENTIONS, Symbol

Located = tuple[str, Symbol]

_QUALIFIER = re.compile(r"::|->|[.#\\]")
_TIERS = {Role.SOURCE: 0, Role.HEADER: 0, Role.TEST: 2, Role.COPY: 3}


def locate(segments: Sequence[Segment], symbol: str, path: str | None = None) -> Iterator[Located]:
    """Likeliest first. Files are decoded only as needed, since a name may have thousands."""
    whole = symbol.strip().removesuffix("()")
    *owners, name = _QUALIFIER.split(whole)
    if not owners:
        return _ordered(_named(_holders(segments, name, path), name), name)
    # A heading or a setting may have a dot in its own name.
    dotted = _named(_holders(segments, whole, path), whole)
    members = _members(_holders(segments, name, path), owners[-1], name)
    return (each for found in (members, dotted) for each in _ordered(found, name))


def _holders(segments: Sequence[Segment], name: str, path: str | None) -> list[Candidate]:
    found = [
        (Candidate.at(segment, file), strength)
        for segment in segments
        for file, strength in segment.files_with(symbol_term(name), Field.SYMBOL)
    ]
    found.sort(key=lambda each: (_TIERS.get(each[0].role, 1), -each[1], each[0].path))
    return [file for file, _ in found if path in (None, file.path)]


def _named(files: Iterable[Candidate], name: str) -> Iterator[Located]:
    term = symbol_term(name)
    for file in files:
        symbols = (each for each in file.symbols() if symbol_term(each.name) == term)
        yield from ((file.path, each) for each in sorted(symbols, key=strength_of, reverse=True))


def _members(files: list[Candidate], owner: str, name: str) -> list[Located]:
    """The owner is a type, or failing that a module, which is a file or a folder."""
    mentions = {
        (segment, file)
        for segment in {each.segment for each in files}
        for term in terms_in(owner)[-1:]
        for file, _ in segment.files_with(term, Field.BODY)
    }
    likely = (each for each in files if not mentions or (each.segment, each.file) in mentions)
    owned = [
        each for each in _named(likely, name) if symbol_term(each[1].owner) == symbol_term(owner)
    ]
    modules = (each for each in files if owner in re.split(r"[/.]", each.path))
    return owned or list(_named(modules, name))


def _ordered(found: Iterable[Located], name: str) -> Iterator[Located]:
    """Declarations follow definitions. Other spellings count only if this one is not found."""
    declarations, respelled, is_found = [], [], False
    for path, symbol in found:
        is_found |= symbol.name == name
        if symbol.name != name:
            respelled.append((path, symbol))
        elif symbol.kind in MENTIONS:
            declarations.append((path, symbol))
        else:
            yield path, symbol
    yield from (
        declarations if is_found else sorted(respelled, key=lambda each: each[1].kind in MENTIONS)
    )

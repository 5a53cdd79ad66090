"""Finds where a symbol is defined, given `name` or `Owner.name`."""

import re
from collections.abc import Iterable, Iterator, Sequence

from readroom_sandbox.guest.ranking.analysis import strength_of
from readroom_sandbox.guest.ranking.roles import FileRole
from readroom_sandbox.guest.ranking.segment import IndexedFile, RankingSegment
from readroom_sandbox.guest.ranking.terms import TermField, symbol_term, terms_in
from readroom_sandbox.guest.symbols.symbol import MENTIONS, Symbol

Located = tuple[str, Symbol]

_QUALIFIER = re.compile(r"::|->|[.#\\]")
_QUOTES = re.compile(r'["`\[\]]')
# Owners that a use spells otherwise than the definition: Terraform's, and SQL's default schemas.
_ALSO_WRITTEN = {"var": "variable", "local": "locals", "public": "", "dbo": ""}
_STEPS = re.compile(r"[/.]")
_TIERS = {FileRole.SOURCE: 0, FileRole.HEADER: 0, FileRole.TEST: 2, FileRole.COPY: 3}


def locate(
    segments: Sequence[RankingSegment], symbol: str, path: str | None = None
) -> Iterator[Located]:
    """Likeliest first. Files are decoded only as needed, since a name may have thousands."""
    whole = symbol.strip().removesuffix("()")
    *owners, name = _QUALIFIER.split(_QUOTES.sub("", whole))
    if owners:
        yield from _members(_holders(segments, name, path), owners[-1], name)
    elif name != whole and not _holders(segments, whole, path):
        whole = name  # It was quoted, as SQL's names may be.
    # A heading or a setting may have a dot in its own name.
    yield from _named(_holders(segments, whole, path), whole)


def _holders(segments: Sequence[RankingSegment], name: str, path: str | None) -> list[IndexedFile]:
    found = [
        (IndexedFile.at(segment, file), strength)
        for segment in segments
        for file, strength in segment.files_with(symbol_term(name), TermField.SYMBOL)
    ]
    found.sort(key=lambda each: (_TIERS.get(each[0].role, 1), -each[1], each[0].path))
    return [file for file, _ in found if path in (None, file.path)]


def _members(files: list[IndexedFile], owner: str, name: str) -> Iterable[Located]:
    """The owner is a type, or failing that a module, which is a file or a folder."""
    spellings = {symbol_term(owner), _ALSO_WRITTEN.get(owner, symbol_term(owner))}
    mentions = {
        (segment, file)
        for segment in {each.segment for each in files}
        for term in terms_in(owner)[-1:]
        if len(spellings) == 1
        for file, _ in segment.files_with(term, TermField.BODY)
    }
    likely = (each for each in files if not mentions or (each.segment, each.file) in mentions)
    owned = [
        each for each in _in_any_spelling(likely, name) if symbol_term(each[1].owner) in spellings
    ]
    modules = [each for each in files if owner in each.path and owner in _STEPS.split(each.path)]
    return [each for each in owned if each[1].name == name] or owned or _named(modules, name)


def _named(files: list[IndexedFile], name: str) -> Iterator[Located]:
    """Other spellings count only if this one is not found."""
    exact = _ordered(
        (file, [each for each in file.symbols(holding=name) if each.name == name]) for file in files
    )
    if first := next(exact, None):
        yield first
    yield from exact if first else _in_any_spelling(files, name)


def _in_any_spelling(files: Iterable[IndexedFile], name: str) -> Iterator[Located]:
    term = symbol_term(name)
    return _ordered(
        (file, [each for each in file.symbols() if symbol_term(each.name) == term])
        for file in files
    )


def _ordered(found: Iterable[tuple[IndexedFile, list[Symbol]]]) -> Iterator[Located]:
    """A file's strongest come first, and all declarations follow all definitions."""
    declarations = []
    for file, symbols in found:
        for symbol in sorted(symbols, key=strength_of, reverse=True):
            if symbol.kind in MENTIONS:
                declarations.append((file.path, symbol))
            else:
                yield file.path, symbol
    yield from declarations

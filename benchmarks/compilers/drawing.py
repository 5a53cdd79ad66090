"""Draws symbols from a compiler's facts, and says what is true of each."""

import random
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from benchmarks.compilers.facts import Definition, Facts, reachable
from benchmarks.reference_scores import Line

SYMBOLS = 200
EXTRA_TYPES = 50


def draw(facts: Facts, seed: int) -> Iterator[dict[str, Any]]:
    order = sorted(facts.definitions.values())
    random.Random(seed).shuffle(order)
    drawn = list(islice((each for each in order if references(facts, each)), SYMBOLS))
    yield from (describe(facts, each) for each in drawn)
    bases = (each for each in order if implementations(facts, each) and each not in drawn)
    for each in islice(bases, EXTRA_TYPES):
        yield describe(facts, each) | {"only": "implementations"}


def references(facts: Facts, symbol: Definition) -> set[Line]:
    facts.resolve(symbol.name)
    return facts.uses[symbol.id] - facts.declarations[symbol.id]


def implementations(facts: Facts, symbol: Definition) -> set[Line]:
    lines = set()
    for subtype in reachable(facts.subtypes, symbol.id):
        found = facts.definitions.get(subtype)  # Local and anonymous types are only declared.
        lines |= {(found.path, found.line)} if found else facts.declarations[subtype]
    return lines


def mentions(facts: Facts, symbols: Iterable[str]) -> set[Line]:
    return {line for each in symbols for line in facts.uses[each] | facts.declarations[each]}


def describe(facts: Facts, symbol: Definition) -> dict[str, Any]:
    true = references(facts, symbol)
    family = reachable(facts.overridden, symbol.id) | reachable(facts.overriders, symbol.id)
    twins = mentions(facts, facts.twins[symbol.id])
    undecided = facts.undecided[symbol.id] | facts.undecided["*"]
    unjudged = facts.unknown[symbol.name] | facts.declarations[symbol.id] | twins
    return {
        "symbol": symbol.name,
        "kind": symbol.kind,
        "path": symbol.path,
        "line": symbol.line,
        "references": sorted(true),
        "related": sorted(mentions(facts, family) - true),
        "unjudged": sorted(unjudged - true),
        "implementations": sorted(implementations(facts, symbol)),
        "unjudged_implementations": sorted(undecided) if symbol.kind == "type" else [],
    }

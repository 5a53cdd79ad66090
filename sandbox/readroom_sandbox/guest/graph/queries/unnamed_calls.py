"""Finds calls that do not name what they call, such as `cls()`, `super(1)` or Ruby's `super`."""

import re
from collections.abc import Iterator

from readroom_sandbox.guest.graph.facts import Key
from readroom_sandbox.guest.graph.languages import RUBY
from readroom_sandbox.guest.graph.queries.found import Found
from readroom_sandbox.guest.graph.queries.judge import Judge
from readroom_sandbox.guest.graph.reading.entities import CodeType, Def
from readroom_sandbox.guest.graph.resolving.resolver import Resolver


def constructor_calls(resolver: Resolver, made: Def) -> Iterator[Found]:
    """Those in the type's own body, and in its direct subtypes'."""
    hierarchy, language = resolver.hierarchy, made.file.language
    own = hierarchy.defined_by(made)
    yield from _in_type(resolver, own, language.makes_self)
    for clause in resolver.files.keyed(Key.SUBTYPE_OF, made.binding.name):
        if language.makes_base and own in hierarchy.named_by(clause):
            subtype = hierarchy.with_scope(clause.file, clause.binding.scope)
            yield from _in_type(resolver, subtype, language.makes_base)


def bare_supers(resolver: Resolver, judge: Judge, name: str) -> Iterator[Found]:
    if any(each.file.language is RUBY for each in judge.targets):
        for each in filter(judge.of_override, resolver.files.defining(name)):
            yield from _matches(resolver, each, rb"\bsuper\b")


def _in_type(resolver: Resolver, of: CodeType, pattern: bytes) -> Iterator[Found]:
    for file, scopes in list(resolver.hierarchy.scopes_of(of).items()) if pattern else ():
        for opener in filter(None, map(file.opener, sorted(scopes))):
            yield from _matches(resolver, Def(file, opener), pattern)


def _matches(resolver: Resolver, within: Def, pattern: bytes) -> Iterator[Found]:
    file, binding = within.file, within.binding
    for match in re.compile(pattern).finditer(file.text, binding.start, binding.end):
        if file.is_code(match.start()):
            yield Found(resolver.files.stored_as(file), match.start(), "call", certain=False)

"""One parsed file as a query sees it: its text and its facts, read in place."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter

import msgspec

from readroom_sandbox.guest.graph.c_text import locals_named
from readroom_sandbox.guest.graph.facts import EXTENSION, Binding, Range, ScopeKind, hash_of
from readroom_sandbox.guest.graph.languages import LANGUAGES
from readroom_sandbox.guest.graph.storage import decode_facts

_decode_binding = msgspec.msgpack.Decoder(Binding).decode
_END, _PARENT, _KIND, _BINDING, _SCOPE_FIELDS = range(5)


class CodeFile:
    """A file in one of the graph's languages. Each of its bindings is decoded at most once."""

    def __init__(self, path: str, text: memoryview, encoded: memoryview) -> None:
        self.path = path
        self.text = text
        self._facts = facts = decode_facts(encoded)
        self.language = LANGUAGES[facts.language]
        self.package = facts.package
        self.comments = facts.comments.cast("I")
        self.strings = facts.strings.cast("I")
        self._hashes = facts.name_hashes.cast("I")
        self._starts = facts.binding_starts.cast("I")
        self._scope_starts = facts.scope_starts.cast("I")
        self._scopes = facts.scopes.cast("I")
        self.openings: dict[int, int | None] = {}
        """What `expressions.opening_before` has found so far."""
        self._bindings: dict[int, Binding] = {}
        self._c_locals: dict[tuple[int, str], list[Binding]] = {}
        self._by_scope: dict[str, dict[int, list[Binding]]] = {}
        self._named: dict[str, list[Binding]] = {}

    def binding(self, number: int) -> Binding:
        if number not in self._bindings:
            record = self._facts.bindings[self._starts[number] : self._starts[number + 1]]
            self._bindings[number] = _decode_binding(record)
        return self._bindings[number]

    def bindings(self) -> Iterator[Binding]:
        return map(self.binding, range(len(self._hashes)))

    def named(self, name: str) -> list[Binding]:
        """In all scopes, in the order of the text."""
        if name not in self._named:
            first = bisect_left(self._hashes, wanted := hash_of(name))
            found = map(self.binding, range(first, bisect_right(self._hashes, wanted, first)))
            self._named[name] = [each for each in found if each.name == name]
        return self._named[name]

    def named_in(self, scope: int, name: str) -> list[Binding]:
        """A file can bind a name such as `err` thousands of times, so they are grouped once."""
        if name not in self._by_scope:
            by_scope = self._by_scope.setdefault(name, {})
            for each in self.named(name):
                by_scope.setdefault(each.scope, []).append(each)
        return self._by_scope[name].get(scope, [])

    def named_at(self, at: int, name: str) -> Binding | None:
        """The binding that this very place makes, if it makes one."""
        named = self.named(name)
        place = bisect_left(named, at, key=attrgetter("at"))
        return named[place] if place < len(named) and named[place].at == at else None

    def c_locals(self, scope: int, name: str) -> list[Binding]:
        """A C function's parameters and variables of one name, which are not among the facts."""
        if (scope, name) not in self._c_locals:
            function = self.opener(scope) if self.kind(scope) == ScopeKind.FUNCTION else None
            found = locals_named(self.text, name, function) if function else ()
            self._c_locals[scope, name] = list(found)
        return self._c_locals[scope, name]

    def scope_at(self, at: int) -> int:
        scope = bisect_right(self._scope_starts, at) - 1
        while scope and self._scopes[scope * _SCOPE_FIELDS + _END] <= at:
            scope = self.parent(scope)
        return scope

    def parent(self, scope: int) -> int:
        return self._scopes[scope * _SCOPE_FIELDS + _PARENT]

    def kind(self, scope: int) -> int:
        return self._scopes[scope * _SCOPE_FIELDS + _KIND]

    def opener(self, scope: int) -> Binding | None:
        """The definition whose body the scope is."""
        number = self._scopes[scope * _SCOPE_FIELDS + _BINDING]
        return self.binding(number - 1) if number else None

    def outward(self, scope: int) -> Iterator[int]:
        """The scope and each one around it, ending with the file's."""
        while scope:
            yield scope
            scope = self._scopes[scope * _SCOPE_FIELDS + _PARENT]
        yield 0

    def holds_members(self, scope: int) -> bool:
        return self.kind(scope) in (ScopeKind.TYPE, ScopeKind.EXTENSION)

    def title(self, scope: int) -> list[str]:
        """The names of the definitions around a scope, and its own, from the outside in."""
        openers = filter(None, map(self.opener, self.outward(scope)))
        return [each.original if each.kind == EXTENSION else each.name for each in openers][::-1]

    def is_code(self, at: int) -> bool:
        return not (bisect_right(self.comments, at) | bisect_right(self.strings, at)) & 1

    def is_in_import(self, at: int) -> bool:
        return bool(bisect_right(self._facts.imports.cast("I"), at) & 1)

    def read(self, start: int, end: int) -> bytes:
        return self.text[max(0, start) : end].tobytes()


def span_around(edges: memoryview, at: int) -> Range | None:
    """The comment or string that holds a place, given the edges of them all."""
    place = bisect_right(edges, at)
    return (edges[place - 1], edges[place]) if place & 1 else None

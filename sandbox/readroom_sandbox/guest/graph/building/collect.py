"""Turns what a grammar's queries captured into a file's facts. It runs in the parser process."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, chain

import msgspec

from readroom_sandbox.guest.graph import c_text, facts
from readroom_sandbox.guest.graph.building.import_bindings import (
    import_bindings,
    last_word,
    text_of,
)
from readroom_sandbox.guest.graph.building.keys import FileKeys
from readroom_sandbox.guest.graph.facts import Binding, FileFacts, Key, Range, ScopeKind, hash_of
from readroom_sandbox.guest.graph.languages import JAVA, RUBY, C, Language
from readroom_sandbox.guest.symbols.captures import Named, ParsedMatches

_BODIES = {
    **dict.fromkeys(facts.TYPE_KINDS, ScopeKind.TYPE),
    **dict.fromkeys(facts.CALLABLE_KINDS | {"macro"}, ScopeKind.FUNCTION),
    facts.EXTENSION: ScopeKind.EXTENSION,
    "namespace": ScopeKind.NAMESPACE,
}
_PLACED_APART = facts.CALLABLE_KINDS | facts.TAG_KINDS | {facts.BASE, "macro", "constant"}
_EXPORTS = (b"exports", b"module.exports")
_ENCODER = msgspec.msgpack.Encoder()


class _Scope(msgspec.Struct, gc=False):
    start: int
    end: int
    kind: int
    binding: Binding | None = None
    parent: int = 0


def collect_facts(language: Language, path: str, source: bytes, matches: ParsedMatches) -> bytes:
    return _ENCODER.encode(_Collector(language, path, source).collect(matches))


class _Collector:
    def __init__(self, language: Language, path: str, source: bytes) -> None:
        self._language = language
        self._path = path
        self._source = source
        self._bindings: list[Binding] = []
        self._hoisted: list[Binding] = []
        self._scopes: list[_Scope] = []
        self._imports: set[Range] = set()

    def collect(self, matches: ParsedMatches) -> FileFacts:
        self._bindings += import_bindings(self._language, matches)
        self._imports = {(each.start, each.end) for each in self._bindings if each.module}
        imported = {each.at for each in self._bindings}  # `const a = require(…)` is no variable.
        for named in matches.named:
            if named.at not in imported:
                self._bind(named)
        for start, end in matches.ranges("base"):
            self._refer(facts.BASE, "", start, end)
        for (path,) in (each["include"] for each in matches.of("include")):
            self._refer(facts.INCLUDE, facts.INCLUDES, *path.byte_range).module = text_of(path)
        self._scopes += [_Scope(*each, ScopeKind.BLOCK) for each in matches.ranges("scope")]
        self._scopes += [_Scope(*each, ScopeKind.TYPE) for each in matches.ranges("record")]
        self._nest_scopes()
        self._derive(matches.ranges("derived"))
        if self._language is JAVA:
            self._adjust_java()
        self._place_bindings()
        return self._pack(matches)

    def _bind(self, named: Named) -> None:
        kind, (start, end) = named.role, named.whole[0].byte_range
        if kind in ("impl", "extension"):
            return self._extend(named.span, start, end)
        binding = Binding(named.name, kind, named.at, start, end, 0, 0, *named.details)
        if self._language is RUBY:
            binding.name = binding.name.removesuffix("=")
        self._bindings.append(binding)
        if kind == "alias":
            binding.kind = "variable"
        elif kind in ("attribute", "member"):
            # A Java record's component is both a field and a method.
            binding.kind = "component" if self._language is JAVA else "field"
            self._hoisted.append(binding)
        elif kind == "namespace" and not self._language.files_are_modules:
            binding.declared = named.span
        if named.owner:
            self._own(binding, named.owner)
        # Most macros are only a number, and millions of scopes for those would be a waste.
        if kind in _BODIES and (kind != "macro" or self._source.find(b"(", start, end) > 0):
            self._scopes.append(_Scope(start, end, _BODIES[kind], binding))

    def _own(self, binding: Binding, owner: Range) -> None:
        """A member that names its type is wrapped in an extension, as if in a Rust `impl`."""
        text = self._source[owner[0] : owner[1]]
        if text == b"this":
            self._hoisted.append(binding)
        elif text not in _EXPORTS:
            owner = (owner[0], owner[0] + len(text.removesuffix(b".prototype")))
            self._extend(owner, binding.start, binding.end)

    def _extend(self, owner: Range, start: int, end: int) -> None:
        binding = self._refer(facts.EXTENSION, Key.EXTENSION_OF, *owner)
        binding.start, binding.end = start, end
        self._scopes.append(_Scope(start, end, ScopeKind.EXTENSION, binding))

    def _refer(self, kind: str, name: str, start: int, end: int) -> Binding:
        """Adds a binding that only mentions something else."""
        original = last_word(self._source[start:end])
        binding = Binding(name, kind, start, start, end, 0, 0, (start, end), original=original)
        self._bindings.append(binding)
        return binding

    def _nest_scopes(self) -> None:
        found = sorted(self._scopes, key=_outermost_first)
        self._scopes = scopes = [_Scope(0, len(self._source) + 1, ScopeKind.NAMESPACE)]
        parent = 0
        for scope in found:
            while scopes[parent].end < scope.end:
                parent = scopes[parent].parent
            if scope.binding:
                scope.binding.scope, scope.binding.body = parent, len(scopes)
            elif self._is_part_of(scope, scopes[parent]):
                continue
            scope.parent, parent = parent, len(scopes)
            scopes.append(scope)

    def _is_part_of(self, body: _Scope, parent: _Scope) -> bool:
        """True of a type's or a namespace's own body, and of an unnamed member of a C struct."""
        if body.kind == ScopeKind.BLOCK:
            return parent.kind == ScopeKind.NAMESPACE and body.end == parent.end
        is_unnamed = self._language.family == "c" and self._source.startswith(b";", body.end)
        return parent.kind == ScopeKind.TYPE and (body.end == parent.end or is_unnamed)

    def _derive(self, traits: list[Range]) -> None:
        """Each trait in Rust's `#[derive(…)]` is a base of the next type."""
        starts = (
            [each.start for each in self._scopes if each.kind == ScopeKind.TYPE] if traits else []
        )
        for start, end in traits:
            if following := starts[bisect_right(starts, start) :][:1]:
                self._refer(facts.BASE, "", start, end).at = following[0]

    def _adjust_java(self) -> None:
        """An enum constant's body is a subclass, and an annotation's elements are methods."""
        for scope in self._scopes:
            enum = self._scopes[scope.parent].binding
            if enum and enum.kind == "enum" and self._source[scope.start] == ord("{"):
                base = self._refer(facts.BASE, "", enum.at, enum.at + len(enum.name.encode()))
                base.at = scope.start
        for binding in self._bindings:
            if binding.kind == "field" and self._source.startswith(
                b"(", binding.at + len(binding.name)
            ):
                binding.kind = "declaration"

    def _place_bindings(self) -> None:
        scopes, starts = self._scopes, [scope.start for scope in self._scopes]
        for binding in self._bindings:
            is_export = binding.kind == facts.IMPORT and not binding.module
            if not binding.body and not is_export:
                scope = bisect_right(starts, binding.at) - 1
                while scopes[scope].end <= binding.at:
                    scope = scopes[scope].parent
                binding.scope = scope
            if binding.kind in _PLACED_APART:
                self._place_apart(binding)
        for binding in self._hoisted:
            binding.scope = self._type_around(binding.scope) or binding.scope

    def _place_apart(self, binding: Binding) -> None:
        scope = self._scopes[binding.scope]
        if binding.kind == facts.BASE:
            binding.scope = self._type_around(binding.scope)
            binding.name = facts.bases_name(binding.scope)
        elif binding.kind in facts.CALLABLE_KINDS:
            owner = scope.binding
            if owner and self._language.overloads and binding.name in (owner.name, owner.original):
                binding.kind = facts.CONSTRUCTOR
        elif self._language.family == "c":
            # These names leak out of the struct, the enum or the function that declares them.
            if binding.kind == "macro" or (self._language is C and scope.kind == ScopeKind.TYPE):
                binding.scope = 0
            elif binding.kind == "constant":
                binding.scope = scope.parent

    def _type_around(self, scope: int) -> int:
        while scope and self._scopes[scope].kind not in (ScopeKind.TYPE, ScopeKind.EXTENSION):
            scope = self._scopes[scope].parent
        return scope

    def _pack(self, matches: ParsedMatches) -> FileFacts:
        bindings = sorted(self._bindings, key=lambda each: hash_of(each.name) << 32 | each.at)
        records = list(map(_ENCODER.encode, bindings))
        numbers = {each.body: number for number, each in enumerate(bindings, 1) if each.body}
        if self._language.family == "c":
            comments, strings = c_text.comments_and_strings(self._source)
        else:
            comments, strings = matches.ranges("comment"), matches.ranges("string")
        keys = FileKeys(self._language, self._path, self._source)
        return FileFacts(
            language=self._language.name,
            package=next((text_of(each["package"][0]) for each in matches.of("package")), ""),
            name_hashes=_packed([hash_of(each.name) for each in bindings]),
            binding_starts=_packed(accumulate(map(len, records), initial=0)),
            bindings=memoryview(b"".join(records)),
            scope_starts=_packed([scope.start for scope in self._scopes]),
            scopes=_flat(
                (scope.end, scope.parent, scope.kind, numbers.get(number, 0))
                for number, scope in enumerate(self._scopes)
            ),
            comments=_edges(comments),
            strings=_edges(strings),
            imports=_edges(self._imports),
            keys=_flat(
                (hash_of(key), number)
                for number, binding in enumerate(bindings)
                if binding.kind != facts.LOCAL
                for key in keys.of(binding, self._scopes[binding.scope].kind)
            ),
        )


def _outermost_first(scope: _Scope) -> tuple[int, int, bool, int]:
    """Where extents are equal, an extension holds its member, which holds its block."""
    return scope.start, -scope.end, scope.kind != ScopeKind.EXTENSION, not scope.binding


def _edges(spans: Iterable[Range]) -> memoryview:
    """Leaves out any span that lies within another."""
    edges = [0]
    for start, end in sorted(spans):
        if start >= edges[-1]:
            edges += start, end
    return _packed(edges[1:])


def _flat(rows: Iterable[tuple[int, ...]]) -> memoryview:
    return _packed(list(chain.from_iterable(rows)))


def _packed(numbers: Iterable[int]) -> memoryview:
    return memoryview(array("I", numbers))

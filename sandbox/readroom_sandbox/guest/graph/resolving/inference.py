"""Works out the type of a definition or an expression, from declared types and first values."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import ScopeKind
from readroom_sandbox.guest.graph.languages import ECMASCRIPT, GO
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.entities import (
    DEEPEST,
    STANDARD,
    UNKNOWN,
    Collection,
    Def,
    Entity,
    Holder,
    Module,
    Namespace,
    built_in,
)
from readroom_sandbox.guest.graph.reading.expressions import Use, chain_before, opening_before
from readroom_sandbox.guest.graph.reading.type_text import WrittenType, written_types

if TYPE_CHECKING:
    from readroom_sandbox.guest.graph.resolving.resolver import Resolver

_INFERRED = re.compile(rb"(?:var|auto)\Z")
_NOTHING = re.compile(rb"(?:None|null|nil|undefined)\Z")
_PREFIX = re.compile(rb"(?:[\s&*]|(?:new|await|try[?!]?|mut|clone)\s)*+")
_CAST = re.compile(rb"\(([\w\s.:*<>,?]+)\)\s*(?=[\w(&*])")
_AS = re.compile(rb"\sas[?!]?\s+([\w.:*<>\[\]]+)\Z")
_CAST_CALL = re.compile(rb"(?:\w+\.)?cast\(([^,]+),|(?:std::)?(?:\w+_cast|make_\w+)<(.+?)>\(")
_RECORD = re.compile(rb"[\w\s:*]{0,40}\{")
_RETURN = re.compile(rb"return ([^\n;]+)")
_MOST_RETURNS = 8


class Inference:
    """The types that one query has worked out. A class and its instances count as one type."""

    def __init__(self, resolver: "Resolver") -> None:
        self._resolver = resolver
        self._known: dict[Def, list[Holder]] = {}
        self._depth = 0

    def holders(self, entities: list[Entity]) -> list[Holder]:
        """Where to look for the members of these, or of what they return."""
        found: list[Holder] = []
        for each in entities:
            found += self._of_definition(each) if isinstance(each, Def) else [each]
        return list(dict.fromkeys(found)) if len(found) > 1 else found

    def items_of(self, holders: list[Holder]) -> list[Holder]:
        collections = [each for each in holders if isinstance(each, Collection)]
        found = [item for each in collections for item in self.of_type(each.file, *each.item)]
        return found or [UNKNOWN]

    def of_type(
        self, file: CodeFile, start: int, end: int, scope: int | None = None
    ) -> list[Holder]:
        """`scope` is where to look its names up, if not where it is written."""
        if record := _RECORD.match(file.text, start, end):
            return self._record_at(file, record.end() - 1)
        return [
            holder
            for written in written_types(file, start, end)
            for holder in self._of_written(file, written, scope)
        ]

    def type_names(self, file: CodeFile, start: int, end: int, scope: int) -> list[Entity]:
        written = next(written_types(file, start, end), None)
        return self._named(file, written, scope) if written and written.name else []

    def of_value(self, file: CodeFile, start: int, end: int) -> list[Holder]:
        start = _PREFIX.match(file.text, start, end).end()  # type: ignore[union-attr]
        if _NOTHING.match(file.text, start, end):
            return []
        if cast := self._cast(file, start, end):
            return self.of_type(file, *cast.span(cast.lastindex or 0))
        if file.read(end - 1, end) == b"}" and (opening := opening_before(file, end - 1)):
            if file.language is GO:
                return self.of_type(file, start, opening)
            if file.kind(file.scope_at(opening)) == ScopeKind.TYPE:
                return self._record_at(file, opening)
            end = opening - (file.read(opening - 1, opening) == b" ")
        steps, first = chain_before(file, end)
        # Anything before the chain is an operator, or a string's first quote.
        if first > start and file.is_code(first - 2):
            return [UNKNOWN]
        found = self._resolver.resolve(file, steps)
        if STANDARD in found and steps[-1].use is Use.CALL:  # As `copy(cart)` does.
            return [UNKNOWN]
        return self.holders(found)

    def _cast(self, file: CodeFile, start: int, end: int) -> re.Match[bytes] | None:
        return (
            _CAST.match(file.text, start, end)
            or _CAST_CALL.match(file.text, start, end)
            or _AS.search(file.text, max(start, end - 100), end)
        )

    def _record_at(self, file: CodeFile, at: int) -> list[Holder]:
        owner = self._resolver.hierarchy.around(file, at)
        return [owner or UNKNOWN]

    def _of_written(self, file: CodeFile, written: WrittenType, scope: int | None) -> list[Holder]:
        name, arguments = written.name.rpartition(".")[2].rpartition(":")[2], written.arguments
        if arguments and (name == "Union" or name in file.language.wrappers):
            chosen = arguments if name == "Union" else arguments[:1]
            return [each for one in chosen for each in self.of_type(file, *one, scope)]
        found = self.holders(self._named(file, written, scope) if name else [built_in(file)])
        if name and name not in file.language.builtins:
            # The repository's own class may stand in for an interface from elsewhere.
            found = [UNKNOWN if _is_foreign(each) else each for each in found]
        if found == [UNKNOWN]:
            found = [self._resolver.hierarchy.extended_from_outside(file, name) or UNKNOWN]
        return [*found, Collection(file, arguments[-1])] if arguments else found

    def _named(self, file: CodeFile, written: WrittenType, scope: int | None) -> list[Entity]:
        use = Use.TAG if written.is_tag else Use.TYPE
        return self._resolver.resolve_path(file, written.name, written.at, use, scope)

    def _of_definition(self, definition: Def) -> list[Holder]:
        if self._depth > DEEPEST:
            return [UNKNOWN]
        if definition not in self._known:
            self._known[definition] = []  # `a = a.next` adds nothing to what else `a` is.
            self._depth += 1
            self._known[definition] = list(self._infer(definition))
            self._depth -= 1
        return self._known[definition]

    def _infer(self, definition: Def) -> Iterator[Holder]:
        file, binding, hierarchy = definition.file, definition.binding, self._resolver.hierarchy
        if binding.kind == "namespace":
            outer = Module(file, binding.scope)
            yield self._resolver.modules.child(outer, binding.name) or Module(file, binding.body)
        elif binding.kind == facts.UNPACKED:
            yield from self.holders(self._resolver.imports.follow(definition))
        elif binding.kind in facts.TYPE_KINDS:
            yield hierarchy.defined_by(definition)
            yield from self.of_type(file, *binding.declared) if binding.declared else ()
        elif file.language is ECMASCRIPT and hierarchy.scopes_of(hierarchy.defined_by(definition)):
            yield hierarchy.defined_by(definition)  # Any object can be given methods.
            yield from self._of_variable(definition) if binding.value else ()
        else:
            yield from self._of_variable(definition)

    def _of_variable(self, definition: Def) -> list[Holder]:
        file, binding = definition.file, definition.binding
        if binding.declared and not _INFERRED.match(file.text, *binding.declared):
            return self.of_type(file, *binding.declared) or [UNKNOWN]
        if binding.value:
            return self.of_value(file, *binding.value)
        if binding.items:
            return self.items_of(self.of_value(file, *binding.items))
        if binding.kind in facts.CALLABLE_KINDS and file.language.hoists:
            return self._returned(definition)
        is_variant = binding.kind == "constant" and self._resolver.hierarchy.owner_of(definition)
        return [is_variant or UNKNOWN]

    def _returned(self, function: Def) -> list[Holder]:
        """What a function with no declared type returns, where that fits on one line."""
        file, binding = function.file, function.binding
        returns = [
            match.span(1)
            for match in _RETURN.finditer(file.text, binding.at, binding.end)
            if file.is_code(match.start()) and _function_at(file, match.start()) == binding.body
        ]
        if not 0 < len(returns) <= _MOST_RETURNS:
            return [UNKNOWN]
        return [each for value in returns for each in self.of_value(file, *value)] or [UNKNOWN]


def _function_at(file: CodeFile, at: int) -> int:
    scopes = file.outward(file.scope_at(at))
    return next((each for each in scopes if file.kind(each) == ScopeKind.FUNCTION), 0)


def _is_foreign(holder: Holder) -> bool:
    return holder is STANDARD or isinstance(holder, Namespace)

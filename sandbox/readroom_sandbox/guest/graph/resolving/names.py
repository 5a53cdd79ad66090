"""Looks up the first name of a chain, from its own scope outwards."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import Binding, Key, ScopeKind
from readroom_sandbox.guest.graph.languages import C_SHARP, ECMASCRIPT, PHP, RUST
from readroom_sandbox.guest.graph.reading import expressions
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.entities import (
    STANDARD,
    UNKNOWN,
    Def,
    Entity,
    Namespace,
    built_in,
)
from readroom_sandbox.guest.graph.reading.expressions import Step
from readroom_sandbox.guest.graph.resolving.scopes import bound_in

if TYPE_CHECKING:
    from readroom_sandbox.guest.graph.resolving.resolver import Resolver

ATTRIBUTE = "Attribute"
"""C# lets `[Api]` stand for `ApiAttribute`."""
_RUST_PRELUDE = ("Box", "Option", "Result", "String", "Vec")


class Names:
    """The part of the resolver that goes by scopes, and not by members."""

    def __init__(self, resolver: "Resolver") -> None:
        self._resolver = resolver

    def resolve(self, file: CodeFile, step: Step, scope: int, has_members: bool) -> list[Entity]:
        language, name = file.language, step.name
        if name == expressions.LITERAL:
            return [built_in(file)]
        if name == expressions.GROUP:
            return [*self._resolver.inference.of_value(file, step.at + 1, step.bracket)]
        if name == expressions.ROOT:
            return [Namespace(language.family, "")]
        if language is RUST and (module := self._resolver.imports.rust_keyword(file, step, scope)):
            return [module]
        if language is ECMASCRIPT and step.bracket and name in ("require", "import"):
            return self._resolver.imports.called(file, step)
        if name in language.selves or name in language.supers:
            return self._self(file, step)
        return self._bare(file, step, scope) or self._unbound(file, step, scope, has_members)

    def _self(self, file: CodeFile, step: Step) -> list[Entity]:
        own = self._resolver.hierarchy.around(file, step.at)
        if own is None or step.name in file.language.selves:
            return [own or UNKNOWN]
        return [self._resolver.hierarchy.super_of(own)]

    def _bare(self, file: CodeFile, step: Step, scope: int) -> list[Entity]:
        is_deferred = False
        for each in file.outward(scope):
            if found := self._in_scope(file, each, step, is_deferred):
                return found
            is_deferred = is_deferred or file.kind(each) != ScopeKind.BLOCK
        return []

    def _in_scope(self, file: CodeFile, scope: int, step: Step, is_deferred: bool) -> list[Entity]:
        language, kind = file.language, file.kind(scope)
        bound = bound_in(file, scope, step, is_deferred)
        if kind == ScopeKind.NAMESPACE and not language.files_are_modules:
            found = self._in_namespace(file, scope, step, bound)
        elif bound:
            return self._resolver.follow(file, bound, step)
        elif language.implicit_self and file.holds_members(scope):
            found = self._resolver.member(
                [self._resolver.hierarchy.with_scope(file, scope)], file, step
            )
            # In `Color Color;` the first is a type, and in `f = f()` the second is a function.
            found = [each for each in found if is_deferred or not _is_around(each, file, step)]
            if not found and kind == ScopeKind.EXTENSION and language.family in ("c", "ruby"):
                found = self._in_namespace(file, scope, step, [])
        else:
            found = []
        return found or self._resolver.imports.through_wildcards(file, scope, step)

    def _in_namespace(
        self, file: CodeFile, scope: int, step: Step, bound: list[Binding]
    ) -> list[Entity]:
        if imported := [each for each in bound if each.kind == facts.IMPORT]:
            return self._resolver.follow(file, imported, step)
        own = [Def(file, each) for each in bound if each.kind != "namespace"]
        if not file.language.overloads and (defined := _without_declarations(own)):
            return [*defined]
        for namespace in self._resolver.namespaces.visible_from(file, scope):
            found = self._resolver.namespaces.members(namespace, step.name, file)
            if chosen := self._resolver.choose(found, file, step):
                return chosen
        return []

    def _unbound(self, file: CodeFile, step: Step, scope: int, has_members: bool) -> list[Entity]:
        language, name = file.language, step.name
        if name in language.builtins:
            return [STANDARD]
        if language is RUST:
            return self._unbound_in_rust(file, name, has_members)
        if has_members and name in language.standard and not language.files_are_modules:
            return [Namespace(language.family, name)]
        if language is C_SHARP and not has_members and not name.endswith(ATTRIBUTE):
            return self._bare(file, replace(step, name=name + ATTRIBUTE, bracket=0), scope)
        is_qualifier = has_members and not name.startswith("$")
        if is_qualifier and (language.overloads or language is PHP):
            return [*self._resolver.namespaces.named(file, name, scope)]
        return []

    def _unbound_in_rust(self, file: CodeFile, name: str, has_members: bool) -> list[Entity]:
        """A crate, or a macro, which needs no import."""
        if not has_members:
            found = self._resolver.files.keyed(Key.TOP_LEVEL, name)
            return [each for each in found if each.binding.kind == "macro"]
        if name in RUST.standard or name in _RUST_PRELUDE:
            return [STANDARD]
        return [crate] if (crate := self._resolver.modules.rust_root(file, name)) else []


def _without_declarations(found: list[Def]) -> list[Def]:
    return [each for each in found if each.binding.kind != "declaration"]


def _is_around(found: Entity, file: CodeFile, step: Step) -> bool:
    if not isinstance(found, Def) or found.file is not file:
        return False
    binding = found.binding
    return binding.kind in facts.VARIABLE_KINDS and binding.start <= step.at < binding.end

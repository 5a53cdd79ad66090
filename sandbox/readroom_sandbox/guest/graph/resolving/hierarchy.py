"""Types: which scopes make each one up, what it inherits from, and which members it has."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import Key, ScopeKind
from readroom_sandbox.guest.graph.languages import KOTLIN, RUBY, SWIFT
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.entities import DEEPEST, CodeType, Def, Holder

if TYPE_CHECKING:
    from readroom_sandbox.guest.graph.resolving.resolver import Resolver

_FEW = 30
_NOT_MEMBERS = frozenset({facts.LOCAL, facts.RENAMED, facts.CONSTRUCTOR, facts.OUTER})


class Hierarchy:
    """The types that one query has met."""

    def __init__(self, resolver: "Resolver") -> None:
        self._resolver = resolver
        self._defined: dict[object, CodeType] = {}
        self._around: dict[tuple[CodeFile, int], CodeType] = {}
        self._lineages: dict[CodeType, list[CodeType]] = {}
        self._extended: set[CodeType] = set()

    def defined_by(self, definition: Def) -> CodeType:
        identity = self._resolver.identity(definition)
        if identity not in self._defined:
            self._defined[identity] = made = CodeType(definition)
            if definition.binding.kind in facts.TYPE_KINDS:
                made.scopes[definition.file] = {definition.binding.body}
        return self._defined[identity]

    def with_scope(self, file: CodeFile, scope: int) -> CodeType:
        """The type whose members the scope holds. It may have no name, or be from elsewhere."""
        if (file, scope) not in self._around:
            self._around[file, scope] = made = CodeType(None)
            made.scopes[file] = {scope}
            if shared := self._type_with(file, scope):
                self._around[file, scope] = shared
                shared.scopes.setdefault(file, set()).add(scope)
        return self._around[file, scope]

    def extended_from_outside(self, file: CodeFile, name: str) -> CodeType | None:
        """A library's type, such as `String`, with the members that Kotlin or Swift code adds."""
        parts = self._resolver.files.keyed(Key.EXTENSION_OF, name)
        if file.language not in (KOTLIN, SWIFT) or not parts:
            return None
        for part in parts:
            self.with_scope(part.file, part.binding.body)
        return self._defined.get((file.language, name))

    def descendants(self, of: CodeType) -> list[CodeType]:
        """The first few. Those that name an ancestor by an alias are not looked for."""
        found = [of]
        for each in found:
            name = each.definition.binding.name if each.definition else ""
            for clause in self._resolver.files.keyed(Key.SUBTYPE_OF, name)[:_FEW]:
                subtype = self.with_scope(clause.file, clause.binding.scope)
                if len(found) <= _FEW and subtype not in found and each in self.named_by(clause):
                    found.append(subtype)
        return found[1:]

    def owner_of(self, member: Def) -> CodeType | None:
        return self.with_scope(member.file, member.binding.scope) if member.is_member else None

    def around(self, file: CodeFile, at: int) -> CodeType | None:
        """The type of `this` at a place."""
        scopes = filter(file.holds_members, file.outward(file.scope_at(at)))
        return next((self.with_scope(file, scope) for scope in scopes), None)

    def scopes_of(self, of: CodeType) -> dict[CodeFile, set[int]]:
        """Its own body and all its extensions, which are looked for when first needed."""
        if of.definition and of not in self._extended:
            self._extended.add(of)
            for part in self._resolver.files.keyed(Key.EXTENSION_OF, of.definition.binding.name):
                if self._resolver.namespaces.may_extend(part.file, of.definition):
                    self.with_scope(part.file, part.binding.body)
        return of.scopes

    def own_members(self, of: CodeType, name: str) -> list[Def]:
        return [
            Def(file, each)
            for file, scopes in self.scopes_of(of).items()
            for each in file.named(name)
            if each.scope in scopes and each.kind not in _NOT_MEMBERS
        ]

    def base_clauses(self, of: CodeType) -> Iterator[Def]:
        for file, scopes in list(self.scopes_of(of).items()):
            for scope in sorted(scopes):
                yield from (Def(file, each) for each in file.named(facts.bases_name(scope)))

    def named_by(self, clause: Def) -> list[Holder]:
        """What a base clause names. Only Ruby's `include` sees the names inside its own type."""
        file, binding = clause.file, clause.binding
        outside = binding.scope if file.language is RUBY else file.parent(binding.scope)
        assert binding.declared
        return self._resolver.inference.of_type(file, *binding.declared, outside)

    def lineage(self, of: CodeType, depth: int = 0) -> list[CodeType]:
        """The type and then its ancestors, in the order that members are looked up."""
        if depth > DEEPEST:
            return [of]
        if of not in self._lineages:
            self._lineages[of] = [of]  # A type that inherits from itself finds this.
            found = [each for base in self._bases(of) for each in self.lineage(base, depth + 1)]
            # An ancestor that is reached twice comes after all that inherit from it.
            last_first = dict.fromkeys(each for each in reversed(found) if each is not of)
            self._lineages[of] = [of, *reversed(last_first)]
        return self._lineages[of]

    def may_inherit(self, of: CodeType, base: CodeType) -> bool:
        """Whether an ancestor has a base of that name which could not be followed."""
        name = base.definition and base.definition.binding.name
        clauses = (clause for each in self.lineage(of) for clause in self.base_clauses(each))
        return any(
            not any(isinstance(each, CodeType) for each in self.named_by(clause))
            for clause in clauses
            if clause.binding.original == name
        )

    def super_of(self, of: CodeType) -> CodeType:
        """A type that has only what the given one inherits."""
        self._lineages[made := CodeType(None)] = self.lineage(of)[1:]
        return made

    def embedded(self, holders: list[Holder], name: str) -> list[CodeType]:
        """In Go, an embedded type is also a field of its own name."""
        return [
            each
            for holder in holders
            if isinstance(holder, CodeType)
            for each in self.lineage(holder)
            if each.definition and each.definition.binding.name == name
        ]

    def enum_constants(self, holders: list[Holder], name: str) -> list[Def]:
        """A C++ enum's constants are bound outside it, where they can also be used."""
        enums = [each.definition for each in holders if isinstance(each, CodeType)]
        return [
            Def(enum.file, each)
            for enum in filter(None, enums)
            for each in enum.file.named(name)
            if enum.binding.start < each.at < enum.binding.end
        ]

    def _bases(self, of: CodeType) -> Iterator[CodeType]:
        for clause in self.base_clauses(of):
            yield from (each for each in self.named_by(clause) if isinstance(each, CodeType))

    def _type_with(self, file: CodeFile, scope: int) -> CodeType | None:
        opener = file.opener(scope)
        if opener is None or file.kind(scope) == ScopeKind.TYPE:
            return self.defined_by(Def(file, opener)) if opener else None
        assert opener.declared
        for each in self._resolver.inference.type_names(file, *opener.declared, opener.scope):
            if isinstance(each, Def) and each.binding.kind != facts.LOCAL:
                return self.defined_by(each)
        is_shared = file.language in (KOTLIN, SWIFT)
        key = (file.language, opener.original)
        return self._defined.setdefault(key, CodeType(None)) if is_shared else None

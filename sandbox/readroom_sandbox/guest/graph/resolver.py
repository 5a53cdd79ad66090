"""Resolves a chain of names to what it stands for, through scopes, imports and members."""

from collections.abc import Hashable
from itertools import pairwise

from readroom_sandbox.guest.graph import expressions, facts
from readroom_sandbox.guest.graph.choosing import Chooser
from readroom_sandbox.guest.graph.code_file import CodeFile
from readroom_sandbox.guest.graph.code_files import CodeFiles
from readroom_sandbox.guest.graph.entities import (
    DEEPEST,
    STANDARD,
    UNKNOWN,
    CodeType,
    Def,
    Entity,
    Folder,
    Holder,
    Module,
    Namespace,
    built_in,
)
from readroom_sandbox.guest.graph.expressions import Step, Use, chain_before
from readroom_sandbox.guest.graph.facts import Binding, Key, ScopeKind
from readroom_sandbox.guest.graph.hierarchy import Hierarchy
from readroom_sandbox.guest.graph.imports import Imports
from readroom_sandbox.guest.graph.inference import Inference
from readroom_sandbox.guest.graph.languages import CPP, GO, PHP, RUST
from readroom_sandbox.guest.graph.modules import Modules
from readroom_sandbox.guest.graph.namespaces import SEPARATOR, Namespaces, is_private
from readroom_sandbox.guest.graph.scopes import bound_in


class Resolver:
    """All that one query has resolved. A result lists each thing that the name may stand for."""

    def __init__(self, files: CodeFiles) -> None:
        self.files = files
        self.modules = Modules(files)
        self.namespaces = Namespaces(files, self.modules)
        self.imports = Imports(self)
        self.hierarchy = Hierarchy(self)
        self.inference = Inference(self)
        self.chooser = Chooser(self)
        self._depth = 0

    def resolve(self, file: CodeFile, steps: list[Step], scope: int | None = None) -> list[Entity]:
        if self._depth > DEEPEST:
            return [UNKNOWN]
        self._depth += 1
        scope = file.scope_at(steps[0].at) if scope is None else scope
        found = self.walk(self._root(file, steps[0], scope, len(steps) > 1), file, steps)
        self._depth -= 1
        return found

    def walk(self, found: list[Entity], file: CodeFile, steps: list[Step]) -> list[Entity]:
        """Takes each step after the first, which stands for `found`."""
        for before, step in pairwise(steps):
            holders = self.inference.holders(
                _one_sort(found, file, is_module=step.separator == "::")
            )
            if step.name == expressions.GROUP:  # Go's `x.(T)`
                found = [*self.inference.of_type(file, step.at + 1, step.bracket)]
            elif step.name == expressions.INDEX:
                items = self.inference.items_of(holders)
                found = [
                    *(holders if file.language.family == "c" and items == [UNKNOWN] else items)
                ]
            elif STANDARD in found and before.use is Use.CALL:
                return [UNKNOWN]
            else:
                found = self.member(holders, file, step) or self._not_member(holders, file, step)
        return _one_sort(found, file, is_module=steps[-1].use is Use.TYPE) or [UNKNOWN]

    def resolve_path(
        self, file: CodeFile, path: str, at: int, use: Use, scope: int | None = None
    ) -> list[Entity]:
        """For a dotted name that has no calls in it."""
        *outer, last = SEPARATOR.split(path)
        steps = [Step(name or expressions.ROOT, at, Use.TYPE, "::") for name in outer]
        return self.resolve(file, [*steps, Step(last, at, use, "::" * bool(outer))], scope)

    def resolve_text(self, file: CodeFile, start: int, end: int) -> list[Entity]:
        steps, first = chain_before(file, end)
        return self.resolve(file, steps) if first == start else [UNKNOWN]

    def member(self, holders: list[Holder], file: CodeFile, step: Step) -> list[Entity]:
        """Empty if none of the holders has it."""
        found = [each for holder in holders for each in self._member(holder, file, step)]
        return list(dict.fromkeys(found)) if len(found) > 1 else found

    def follow(self, file: CodeFile, bindings: list[Binding], step: Step) -> list[Entity]:
        """What the bindings stand for, at the end of any imports."""
        found: list[Entity] = []
        for each in bindings:
            if each.kind in (facts.IMPORT, facts.RENAMED):
                found += self.imports.follow(Def(file, each), step)
            elif each.kind == facts.UNPACKED:
                found += self.imports.unpacked(Def(file, each))
            else:
                found.append(Def(file, each))
        return found

    def identity(self, definition: Def) -> Hashable:
        """The same for all the bindings of one thing, such as the assignments to a variable."""
        file, binding = definition.file, definition.binding
        language, kind = file.language, binding.kind
        if language.reopens and kind in facts.TYPE_KINDS:
            return language.family, self.namespaces.name_of(file, binding.body)
        if language is GO and not binding.scope:  # Build tags choose one of several files.
            return self.namespaces.name_of(file, 0), binding.name
        if language.overloads and kind in facts.CALLABLE_KINDS:
            return file, binding.at
        is_apart = kind in (facts.TAG_KINDS if language.family == "c" else facts.CALLABLE_KINDS)
        return file, binding.scope, binding.name, is_apart and not language.hoists

    def _root(self, file: CodeFile, step: Step, scope: int, has_members: bool) -> list[Entity]:
        language, name = file.language, step.name
        if name == expressions.LITERAL:
            return [built_in(file)]
        if name == expressions.GROUP:
            return [*self.inference.of_value(file, step.at + 1, step.bracket)]
        if name == expressions.ROOT:
            return [Namespace(language.family, "")]
        if language is RUST and (module := self.imports.rust_keyword(file, step, scope)):
            return [module]
        if name in language.selves or name in language.supers:
            return self._self(file, step)
        return self._bare(file, step, scope) or self._unbound(file, step, scope, has_members)

    def _self(self, file: CodeFile, step: Step) -> list[Entity]:
        own = self.hierarchy.around(file, step.at)
        if own is None or step.name in file.language.selves:
            return [own or UNKNOWN]
        return [self.hierarchy.super_of(own)]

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
            return self.follow(file, bound, step)
        elif language.implicit_self and file.holds_members(scope):
            found = self._member(self.hierarchy.with_scope(file, scope), file, step)
            # In `Color Color;` the first is a type, and in `f = f()` the second is a function.
            found = [each for each in found if is_deferred or not _is_around(each, file, step)]
            if not found and kind == ScopeKind.EXTENSION and language.family in ("c", "ruby"):
                found = self._in_namespace(file, scope, step, [])
        else:
            found = []
        return found or self.imports.through_wildcards(file, scope, step)

    def _in_namespace(
        self, file: CodeFile, scope: int, step: Step, bound: list[Binding]
    ) -> list[Entity]:
        if imported := [each for each in bound if each.kind == facts.IMPORT]:
            return self.follow(file, imported, step)
        own = [Def(file, each) for each in bound if each.kind != "namespace"]
        if not file.language.overloads and (defined := _without_declarations(own)):
            return [*defined]
        for namespace in self.namespaces.visible_from(file, scope):
            found = [*filter(is_private, own), *self.namespaces.members(namespace, step.name)]
            if chosen := self.choose(found, file, step):
                return chosen
        return []

    def _unbound(self, file: CodeFile, step: Step, scope: int, has_members: bool) -> list[Entity]:
        language, name = file.language, step.name
        if name in language.builtins or (
            has_members and language is RUST and name in RUST.standard
        ):
            return [STANDARD]
        if language is RUST:
            if crate := self.modules.rust_root(file, name) if has_members else None:
                return [crate]
            return [each for each in self.files.keyed(Key.TOP_LEVEL, name) if _is_macro(each, name)]
        if has_members and language.overloads | (language is PHP) and name[0] != "$":
            return [*self.namespaces.named(file, name, scope)]
        return []

    def _member(self, holder: Holder, file: CodeFile, step: Step) -> list[Entity]:
        if isinstance(holder, CodeType):
            return self._type_member(holder, file, step)
        if isinstance(holder, Namespace):
            return self.choose(self.namespaces.members(holder, step.name), file, step)
        if isinstance(holder, Module):
            return self.imports.exported(holder, step)
        if isinstance(holder, Folder):
            return [child] if (child := self.modules.child(holder, step.name)) else []
        return [holder] if holder is UNKNOWN or holder is STANDARD else []

    def _type_member(self, holder: CodeType, file: CodeFile, step: Step) -> list[Entity]:
        name = step.name.lstrip("$") if step.separator == "::" else step.name
        found: list[Def] = []
        for each in self.hierarchy.lineage(holder):
            own = self.chooser.fitting(self.hierarchy.own_members(each, name), file, step)
            found += self.chooser.not_overridden(own, found) if found else own
            # Only where overloads are inherited can an ancestor have a better one.
            if found and not (step.bracket and file.language.family in ("jvm", "c_sharp")):
                break
        return [*self.chooser.best(found, file, step)]

    def _not_member(self, holders: list[Holder], file: CodeFile, step: Step) -> list[Entity]:
        language = file.language
        if step.name in language.passes:
            return [*holders]
        if language is GO:
            return [*self.hierarchy.embedded(holders, step.name)]
        if language is CPP and (constants := self.hierarchy.enum_constants(holders, step.name)):
            return [*constants]
        return [
            Namespace(each.family, f"{each.name}.{step.name}".lstrip("."))
            for each in holders
            if isinstance(each, Namespace)
        ]

    def choose(self, found: list[Def], file: CodeFile, step: Step) -> list[Entity]:
        return [*self.chooser.best(self.chooser.fitting(found, file, step), file, step)]


def _one_sort(found: list[Entity], file: CodeFile, is_module: bool) -> list[Entity]:
    """In Rust, a function often has the name of the module that it is in."""
    if len(found) < 2 or file.language is not RUST:
        return found
    unwanted = "function" if is_module else "namespace"
    return [e for e in found if not isinstance(e, Def) or e.binding.kind != unwanted] or found


def _without_declarations(found: list[Def]) -> list[Def]:
    return [each for each in found if each.binding.kind != "declaration"]


def _is_macro(definition: Def, name: str) -> bool:
    return (definition.binding.kind, definition.binding.name) == ("macro", name)


def _is_around(found: Entity, file: CodeFile, step: Step) -> bool:
    if not isinstance(found, Def) or found.file is not file:
        return False
    binding = found.binding
    return binding.kind in facts.VARIABLE_KINDS and binding.start <= step.at < binding.end

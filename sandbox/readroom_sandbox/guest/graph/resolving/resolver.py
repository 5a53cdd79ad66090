"""Resolves a chain of names to what it stands for, through scopes, imports and members."""

from collections.abc import Hashable
from itertools import pairwise

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import Binding
from readroom_sandbox.guest.graph.languages import CPP, GO, RUST
from readroom_sandbox.guest.graph.reading import expressions
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.code_files import CodeFiles
from readroom_sandbox.guest.graph.reading.entities import (
    STANDARD,
    UNKNOWN,
    CodeType,
    Def,
    Entity,
    Folder,
    Holder,
    Module,
    Namespace,
)
from readroom_sandbox.guest.graph.reading.expressions import Step, Use, chain_before
from readroom_sandbox.guest.graph.resolving.choosing import Chooser
from readroom_sandbox.guest.graph.resolving.hierarchy import Hierarchy
from readroom_sandbox.guest.graph.resolving.imports import Imports
from readroom_sandbox.guest.graph.resolving.inference import Inference
from readroom_sandbox.guest.graph.resolving.modules import Modules
from readroom_sandbox.guest.graph.resolving.names import Names
from readroom_sandbox.guest.graph.resolving.namespaces import SEPARATOR, Namespaces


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
        self.names = Names(self)

    def resolve(self, file: CodeFile, steps: list[Step], scope: int | None = None) -> list[Entity]:
        scope = file.scope_at(steps[0].at) if scope is None else scope
        return self.walk(self.names.resolve(file, steps[0], scope, len(steps) > 1), file, steps)

    def walk(self, found: list[Entity], file: CodeFile, steps: list[Step]) -> list[Entity]:
        """Takes each step after the first, which stands for `found`."""
        for before, step in pairwise(steps):
            found = _one_sort(found, file, is_module=step.separator == "::")
            holders = self.inference.holders(found)
            if step.name == expressions.GROUP:  # Go's `x.(T)`
                found = [*self.inference.of_type(file, step.at + 1, step.bracket)]
            elif step.name == expressions.INDEX:
                items = self.inference.items_of(holders)
                # C indexes a pointer, and Go gives a function its type arguments in brackets.
                is_same = file.language.family == "c" or any(map(_is_function, found))
                found = [*(holders if is_same and items == [UNKNOWN] else items)]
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

    def _member(self, holder: Holder, file: CodeFile, step: Step) -> list[Entity]:
        if isinstance(holder, CodeType):
            return self._type_member(holder, file, step)
        if isinstance(holder, Namespace):
            return self.choose(self.namespaces.members(holder, step.name, file), file, step)
        if isinstance(holder, Module):
            return self.imports.exported(holder, step)
        if isinstance(holder, Folder):
            return self.imports.child(holder, step)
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


def _is_function(found: Entity) -> bool:
    return isinstance(found, Def) and found.is_callable and found.file.language is GO

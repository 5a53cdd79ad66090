"""Follows imports, aliases and re-exports to what they name."""

import re
from typing import TYPE_CHECKING

from msgspec.structs import replace

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import Key, ScopeKind
from readroom_sandbox.guest.graph.languages import C_SHARP, CPP, GO, RUST
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.entities import (
    DEEPEST,
    STANDARD,
    UNKNOWN,
    Def,
    Entity,
    Folder,
    Holder,
    Module,
    Namespace,
)
from readroom_sandbox.guest.graph.reading.expressions import Step, Use
from readroom_sandbox.guest.graph.resolving.namespaces import SEPARATOR
from readroom_sandbox.guest.graph.resolving.scopes import fits

if TYPE_CHECKING:
    from readroom_sandbox.guest.graph.resolving.resolver import Resolver

_QUOTED = re.compile(rb"""\(\s*["']([^"'\n]+)["']\s*\)""")


class Imports:
    """The imports that one query has followed. One that leads back to itself gives nothing."""

    def __init__(self, resolver: "Resolver") -> None:
        self._resolver = resolver
        self._followed: dict[Def, list[Entity]] = {}
        self._exported: dict[tuple[Module, str], list[Entity]] = {}
        self._open: set[object] = set()
        self._fruitless: set[object] = set()
        """Searched in vain on the way round a circle, so not settled, but not worth a retry."""

    def follow(self, imported: Def, step: Step | None = None) -> list[Entity]:
        """With `step`, a use of the name, it chooses among the overloads that were imported."""
        if imported in self._open:
            return []
        if len(self._open) > DEEPEST:
            return [UNKNOWN]
        if imported not in self._followed:
            self._open.add(imported)
            self._followed[imported] = self._follow(imported) or [UNKNOWN]
            self._open.remove(imported)
        found = self._followed[imported]
        if step and len(found) > 1 and imported.file.language.overloads:
            definitions = [each for each in found if isinstance(each, Def)]
            return self._resolver.choose(definitions, imported.file, step) or found
        return found

    def unpacked(self, variable: Def) -> list[Entity]:
        """`const { a } = b` imports `a` if `b` is a module. From an object, it makes a copy."""
        found = self.follow(variable)
        is_copy = any(isinstance(e, Def) and e.is_member for e in found)
        return [variable] if is_copy or variable.file.language is RUST else found

    def exported(self, module: Module, step: Step) -> list[Entity]:
        key = (module, step.name)
        if key in self._open:
            return self.child(module, step)
        if len(self._open) > DEEPEST:
            return [UNKNOWN]
        if key not in self._exported and key not in self._fruitless:
            self._open.add(key)
            found = self._export(module, step)
            self._open.remove(key)
            if found or not self._open:
                self._exported[key] = found
                self._fruitless.clear()
            else:
                self._fruitless.add(key)
        return self._exported.get(key, [])

    def through_wildcards(self, file: CodeFile, scope: int, step: Step) -> list[Entity]:
        """What the scope's wildcards are known to bring in under a name."""
        wildcards = [Def(file, each) for each in file.named_in(scope, facts.WILDCARD)]
        if file.language is C_SHARP and not scope:  # A `global using` holds for every file.
            wildcards += self._resolver.files.keyed(Key.IMPORTER_OF, facts.WILDCARD)
        for each in wildcards:
            holders = self._resolver.inference.holders(self.follow(each))
            found = self._resolver.member(holders, file, step)
            if found := [one for one in found if one is not UNKNOWN and one is not STANDARD]:
                return found
        return []

    def called(self, file: CodeFile, step: Step) -> list[Entity]:
        """What `require("…")` or `import("…")` gives."""
        if not (path := _QUOTED.match(file.text, step.bracket)):
            return []
        module: list[Entity] = [self._resolver.modules.imported(file, path[1].decode())]
        return self._default(module, file) if step.name == "require" else module

    def rust_keyword(self, file: CodeFile, step: Step, scope: int) -> Holder | None:
        """The module that `crate`, `super` or `self::` stands for."""
        is_self = step.name == "self" and (step.use is Use.TYPE or _is_before_path(file, step))
        if not is_self and step.name not in ("crate", "super"):
            return None
        modules = [each for each in file.outward(scope) if file.kind(each) == ScopeKind.NAMESPACE]
        if is_self or (step.name == "super" and len(modules) > 1):
            return Module(file, modules[not is_self])
        return self._resolver.modules.rust_root(file, step.name) or UNKNOWN

    def _export(self, module: Module, step: Step) -> list[Entity]:
        file, scope = module
        if step.name == "super" and file.language is RUST:
            return [self.rust_keyword(file, step, scope) or UNKNOWN]
        any_use = replace(step, use=Use.ANY)
        bound = file.named_in(scope, step.name)
        found = self._resolver.follow(file, [b for b in bound if fits(file, b, any_use)], any_use)
        return found or self.through_wildcards(file, scope, any_use) or self.child(module, step)

    def child(self, parent: Module | Folder, step: Step) -> list[Entity]:
        found = self._resolver.modules.child(parent, step.name)
        return [found] if found else []

    def _follow(self, imported: Def) -> list[Entity]:
        file, binding, resolver = imported.file, imported.binding, self._resolver
        step = Step(binding.original or binding.name, binding.at, Use.ANY)
        if binding.kind == facts.UNPACKED or binding.value:
            holders = resolver.inference.of_value(file, *binding.value) if binding.value else []
            return resolver.member(holders, file, step)
        if not binding.module:
            return self._aliased(imported, step)
        source = self._source(imported)
        if not binding.original:
            return source
        if binding.original == facts.DEFAULT:
            return self._default(source, file)
        return resolver.walk(source, file, [step, step])

    def _default(self, module: list[Entity], file: CodeFile) -> list[Entity]:
        """`require` gives the module itself if it has no default."""
        holders = self._resolver.inference.holders(module)
        return self._resolver.member(holders, file, Step(facts.DEFAULT, 0, Use.ANY)) or module

    def _aliased(self, alias: Def, step: Step) -> list[Entity]:
        """An export can define what it exports, as `module.exports = function f() {}` does."""
        file, binding = alias.file, alias.binding
        inside = [b for b in file.named(step.name) if b.body and binding.start < b.at < binding.end]
        if inside:
            return [Def(file, inside[0])]
        return self._resolver.resolve(file, [replace(step, at=len(file.text))], binding.scope)

    def _source(self, imported: Def) -> list[Entity]:
        file, binding, resolver = imported.file, imported.binding, self._resolver
        language, module = file.language, binding.module
        if language is GO:
            is_standard = resolver.modules.is_go_standard(module)
            return [STANDARD if is_standard else Namespace("go", module)]
        if language in (RUST, CPP):  # Their paths start from where they are written.
            use = Use.TYPE if binding.name == facts.WILDCARD else Use.ANY
            found = resolver.resolve_path(file, module, binding.at, use, binding.scope)
            return found if found != [UNKNOWN] else self._loose_root(imported)
        if language.files_are_modules:
            return [resolver.modules.imported(file, module)]
        names = ["", *SEPARATOR.split(module.lstrip("\\"))]
        steps = [Step(name, binding.at, Use.ANY) for name in names]
        roots = [Namespace(language.family, "")]
        if language is C_SHARP:
            roots += resolver.namespaces.visible_from(file, binding.scope)
        return resolver.walk([*dict.fromkeys(roots)], file, steps)

    def _loose_root(self, imported: Def) -> list[Entity]:
        """For a path of one word: another crate, or a namespace."""
        file, binding = imported.file, imported.binding
        if file.language is RUST:
            return [self._resolver.modules.rust_root(file, binding.module) or UNKNOWN]
        return [*self._resolver.namespaces.named(file, binding.module, binding.scope)]


def _is_before_path(file: CodeFile, step: Step) -> bool:
    end = step.at + len(step.name)
    return file.read(end, end + 2) == b"::"

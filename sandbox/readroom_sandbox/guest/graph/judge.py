"""Decides whether what a name was resolved to is the symbol that was asked about."""

import posixpath
import re
from enum import IntEnum
from functools import cache

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.choosing import may_override
from readroom_sandbox.guest.graph.code_file import CodeFile
from readroom_sandbox.guest.graph.entities import (
    STANDARD,
    CodeType,
    Def,
    Entity,
    Folder,
    Module,
    Namespace,
)
from readroom_sandbox.guest.graph.expressions import Step, Use, code_before
from readroom_sandbox.guest.graph.facts import Key
from readroom_sandbox.guest.graph.languages import C_SHARP, ECMASCRIPT, GO, JAVA, RUST, SWIFT, C
from readroom_sandbox.guest.graph.namespaces import is_private
from readroom_sandbox.guest.graph.readings import Reading
from readroom_sandbox.guest.graph.resolver import Resolver
from readroom_sandbox.guest.graph.structural import Structures

_PRIVATE = re.compile(rb"\bprivate\s")


class Verdict(IntEnum):
    """How surely a place refers to the symbol."""

    NO = 0
    POSSIBLE = 1
    CERTAIN = 2


class Judge:
    """A place is dropped only if it leads elsewhere, or could not be the symbol by its syntax."""

    def __init__(self, resolver: Resolver, targets: list[Def], are_sure: bool = True) -> None:
        """Unless the targets `are_sure` to be what the caller meant, nothing is certain."""
        self._highest = Verdict.CERTAIN if are_sure else Verdict.POSSIBLE
        self._resolver = resolver
        self.structures = Structures(resolver)
        self.targets = targets
        self._identities = set(map(resolver.identity, targets))
        self._members = [each for each in targets if each.file.holds_members(each.binding.scope)]
        self._others = [each for each in targets if not each.file.holds_members(each.binding.scope)]
        self.of_definition = cache(self._of_definition)
        self._is_open_to = cache(self._is_open_to_family)
        self._reachable = cache(self._reachable_from)

    def is_target(self, definition: Def) -> bool:
        return self._resolver.identity(definition) in self._identities

    def can_be_used_from(self, file: CodeFile) -> bool:
        """Another language may call it, unless that one has its own definition of the name."""
        return self._is_open_to(file.language.family)

    def _is_open_to_family(self, family: str) -> bool:
        if not self.targets or any(each.file.language.family == family for each in self.targets):
            return True
        keyed, name = self._resolver.files.keyed, self.targets[0].binding.name
        named = keyed(Key.TOP_LEVEL, name) + keyed(Key.MEMBER, name)
        return all(each.file.language.family != family for each in named)

    def of_reading(self, file: CodeFile, reading: Reading) -> Verdict:
        verdicts = {self._of_entity(file, each, reading) for each in reading.entities}
        return verdicts.pop() if len(verdicts) == 1 else Verdict.POSSIBLE

    def overrides(self, member: Def) -> Verdict:
        """Whether the member is written in a subtype of a target's owner, or may be."""
        owner = self._resolver.hierarchy.owner_of(member)
        if owner is None or self.is_target(member):
            return Verdict.NO
        found = (self._stands_in(owner, member, each) for each in self._members)
        return max(found, default=Verdict.NO)

    def _of_entity(self, file: CodeFile, entity: Entity, reading: Reading) -> Verdict:
        if isinstance(entity, Def):
            verdict = self.of_definition(entity)
            # `super.save()` runs just that one, and not an override.
            is_exact = len(reading.steps) == 2 and reading.steps[0].name in file.language.supers
            return Verdict.NO if is_exact and self._is_apart(entity) else verdict
        if not self.targets:  # The symbol is from outside the snapshot, as this may be.
            return Verdict.POSSIBLE
        if entity is STANDARD or isinstance(entity, Module | Folder) or _is_standard(file, entity):
            return Verdict.NO
        return Verdict(self._may_mean(file, reading))

    def _of_definition(self, found: Def) -> Verdict:
        if self.is_target(found):
            return self._highest
        owner = self._resolver.hierarchy.owner_of(found)
        if owner and _is_set_in_method(found) and self.overrides(found) is Verdict.CERTAIN:
            return self._highest  # A subclass that sets `self.size` sets the same field.
        if owner and any(self._is_kin(owner, found, each) for each in self._members):
            return Verdict.POSSIBLE
        return Verdict(any(self._is_confusable(found, each) for each in self.targets))

    def _is_apart(self, found: Def) -> bool:
        """Whether it is not a target, nor an override of one."""
        return not (self.is_target(found) or self.overrides(found))

    def _is_confusable(self, found: Def, target: Def) -> bool:
        """Whether a use of one could have been taken for a use of the other."""
        language, chooser = found.file.language, self._resolver.chooser
        kinds = {found.binding.kind, target.binding.kind}
        if language.family != target.file.language.family or facts.LOCAL in kinds:
            return False
        if language is C_SHARP and found.binding.kind == "field":
            return target.binding.kind in facts.TYPE_KINDS  # `Color Color { get; }`
        owners = [each.file.title(each.binding.scope)[-1:] for each in (found, target)]
        if language.overloads and _is_callable(found) and _is_callable(target):
            is_alike = owners[0] == owners[1] and chooser.arity(found) == chooser.arity(target)
            return is_alike and (language.family == "c" or found.file is target.file)
        if language.family != "c" or (
            is_private(target) and found.file is not target.file and not kinds & facts.TAG_KINDS
        ):
            return False
        # A macro replaces anything, and a struct and its typedef are one thing to a reader.
        is_twin = "type" in kinds and bool(kinds & facts.TAG_KINDS)
        return (
            target.binding.kind == "macro"
            or is_twin
            or (found.binding.kind == "declaration" and owners[0] == owners[1])
        )

    def _is_kin(self, owner: CodeType, member: Def, target: Def) -> bool:
        """Whether a call of either can end up in the other."""
        theirs = self._resolver.hierarchy.owner_of(target)
        assert theirs
        return bool(
            self._stands_in(owner, member, target) or self._stands_in(theirs, target, member)
        )

    def _stands_in(self, owner: CodeType, member: Def, inherited: Def) -> Verdict:
        hierarchy, chooser = self._resolver.hierarchy, self._resolver.chooser
        base, language = hierarchy.owner_of(inherited), member.file.language
        if base is None or language.family != inherited.file.language.family:
            return Verdict.NO
        if base is owner:  # In Rust, one type can get the same name from several traits.
            return Verdict(language is RUST and _is_callable(member) == _is_callable(inherited))
        if base in hierarchy.lineage(owner):
            if not (language.overloads and _is_callable(member) and _is_callable(inherited)):
                return Verdict.CERTAIN
            if may_override(chooser.parameter_types(member), chooser.parameter_types(inherited)):
                return Verdict.CERTAIN
            return Verdict(chooser.arity(member) == chooser.arity(inherited))
        if language is ECMASCRIPT and not (owner.definition and base.definition):
            return Verdict.POSSIBLE  # An object literal can be of any type.
        if self.structures.is_structural(base) and self.structures.has_members(owner, base):
            return self.structural_verdict(owner, base)
        return Verdict(hierarchy.may_inherit(owner, base))

    def structural_verdict(self, of: CodeType, interface: CodeType) -> Verdict:
        """For a type that has all the members of an interface."""
        if not interface.definition or interface.definition.file.language is not GO:
            return Verdict.POSSIBLE
        same = self.structures.has_signatures(of, interface)
        if same and self.structures.is_all_known(interface):
            return Verdict.CERTAIN
        return Verdict(same is not False)

    def _may_mean(self, file: CodeFile, reading: Reading) -> bool:
        """Whether a name that could not be resolved is written as a target could be."""
        step, language = reading.steps[-1], file.language
        members, others = self._reachable(file)
        if reading.is_label:
            return any(
                each.binding.kind in facts.VARIABLE_KINDS or language is ECMASCRIPT
                for each in members
            )
        if not step.separator:
            if not (language.implicit_self or step.use is Use.ANY or _is_for_macro(file, step)):
                members = [each for each in members if _is_variant(each)]
            found = members + others
        elif step.separator in language.members_after or (
            language is GO and len(reading.steps) > 2
        ):
            found = members + [each for each in others if each.binding.kind == "macro"]
        else:
            found = members + others
        if language in (JAVA, RUST, SWIFT, C_SHARP) or step.use is Use.TAG:
            return bool(self._resolver.chooser.fitting(found, file, step))
        return bool(found)

    def _reachable_from(self, file: CodeFile) -> tuple[list[Def], list[Def]]:
        members, others = (
            [e for e in group if _reaches(file, e)] for group in (self._members, self._others)
        )
        return members, others


def _reaches(file: CodeFile, target: Def) -> bool:
    home, binding = target.file, target.binding
    if home is file or home.language.family != file.language.family:
        return True
    if home.language is GO and not binding.name[0].isupper():
        return posixpath.dirname(home.path) == posixpath.dirname(file.path)
    return home.language is not JAVA or not _PRIVATE.search(home.text, binding.start, binding.at)


def _is_set_in_method(member: Def) -> bool:
    return (
        member.file.scope_at(member.binding.at) != member.binding.scope and not member.binding.body
    )


def _is_for_macro(file: CodeFile, step: Step) -> bool:
    """A C macro can take a field's bare name, as `offsetof` does."""
    if file.language is not C:
        return False
    before, end = code_before(file, step.at), step.at + len(step.name)
    return file.read(before - 1, before) in b",(" and file.read(end, end + 1) in b",).[ "


def _is_variant(member: Def) -> bool:
    """An enum's constants can be imported, and can use each other."""
    around = member.file.opener(member.binding.scope)
    return bool(around and around.kind == "enum")


def _is_callable(definition: Def) -> bool:
    return definition.binding.kind in facts.CALLABLE_KINDS


def _is_standard(file: CodeFile, entity: Entity) -> bool:
    return isinstance(entity, Namespace) and entity.name.partition(".")[0] in file.language.standard

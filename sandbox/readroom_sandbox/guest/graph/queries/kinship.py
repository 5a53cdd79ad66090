"""Says which definitions are close enough to the targets that a use of one may be of another."""

from functools import cached_property

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.languages import C_SHARP, ECMASCRIPT, RUST
from readroom_sandbox.guest.graph.queries.found import Verdict
from readroom_sandbox.guest.graph.queries.structural import Structures
from readroom_sandbox.guest.graph.reading.entities import (
    CodeType,
    Def,
)
from readroom_sandbox.guest.graph.resolving.choosing import may_override
from readroom_sandbox.guest.graph.resolving.namespaces import is_private
from readroom_sandbox.guest.graph.resolving.resolver import Resolver

_FEW_TARGETS = 5


class Kinship:
    """Overrides, implicit implementations, overloads, and the two faces of one thing in C."""

    def __init__(self, resolver: Resolver, targets: list[Def]) -> None:
        self._hierarchy = resolver.hierarchy
        self._chooser = resolver.chooser
        self.structures = Structures(resolver)
        self._targets = targets
        self._members = [each for each in targets if each.is_member]

    def overrides(self, member: Def) -> Verdict:
        """Whether the member is written in a subtype of a target's owner, or may be."""
        others = (each for each in self._maybe_overridden_by(member) if each != member)
        return max((self._overrides(member, each) for each in others), default=Verdict.NO)

    def is_akin(self, found: Def) -> bool:
        """Whether a call of either can end up in the other, or be taken for the other's."""
        if found.is_member and (
            self.overrides(found)
            or any(self._overrides(each, found) for each in self._members)
            or self._is_mixed_in(found)
        ):
            return True
        is_plain = found.file.language.files_are_modules or found.binding.kind == facts.LOCAL
        return not is_plain and any(self._is_confusable(found, each) for each in self._targets)

    def _maybe_overridden_by(self, member: Def) -> list[Def]:
        """A common name has a thousand targets, too many to compare with each other."""
        owner = self._hierarchy.owner_of(member)
        lineage = self._hierarchy.lineage(owner) if owner else []
        names = {each.definition.binding.name for each in lineage if each.definition}
        names |= {
            e.binding.original for each in lineage for e in self._hierarchy.base_clauses(each)
        }
        return [each for name in names | {""} for each in self._by_owner.get(name, [])]

    @cached_property
    def _by_owner(self) -> dict[str, list[Def]]:
        """Under "" are those that a type can implement without naming their owner."""
        groups: dict[str, list[Def]] = {}
        for each in self._members:
            owner = self._hierarchy.owner_of(each)
            name = owner.definition.binding.name if owner and owner.definition else ""
            is_loose = each.file.language is ECMASCRIPT or (
                owner and self.structures.is_structural(owner)
            )
            groups.setdefault("" if is_loose else name, []).append(each)
        return groups

    def _is_mixed_in(self, found: Def) -> bool:
        """Whether some type inherits both this and a target, which may then stand in for it."""
        owner = self._hierarchy.owner_of(found)
        return owner is not None and owner in self._relatives

    @cached_property
    def _relatives(self) -> set[CodeType]:
        """The other ancestors of the types that inherit a target."""
        hierarchy, found = self._hierarchy, set()
        for owner in filter(None, map(hierarchy.owner_of, self._members[:_FEW_TARGETS])):
            for each in hierarchy.descendants(owner):
                lineage = hierarchy.lineage(each)
                found |= set(lineage[lineage.index(owner) + 1 :] if owner in lineage else ())
            found -= set(hierarchy.lineage(owner))
        return found

    def _overrides(self, member: Def, inherited: Def) -> Verdict:
        hierarchy, language = self._hierarchy, member.file.language
        owner, base = hierarchy.owner_of(member), hierarchy.owner_of(inherited)
        if not (owner and base) or language.family != inherited.file.language.family:
            return Verdict.NO
        if base is owner:  # In Rust, one type can get the same name from several traits.
            return Verdict(language is RUST and member.is_callable == inherited.is_callable)
        if base in hierarchy.lineage(owner):
            return self._has_same_parameters(member, inherited)
        if language is ECMASCRIPT and not (owner.definition and base.definition):
            return Verdict.POSSIBLE  # An object literal can be of any type.
        return self.structures.implements(owner, base) or Verdict(
            hierarchy.may_inherit(owner, base)
        )

    def _has_same_parameters(self, member: Def, inherited: Def) -> Verdict:
        if not (member.file.language.overloads and member.is_callable and inherited.is_callable):
            return Verdict.CERTAIN
        own, theirs = map(self._chooser.parameter_types, (member, inherited))
        return Verdict.CERTAIN if may_override(own, theirs) else Verdict(len(own) == len(theirs))

    def _is_confusable(self, found: Def, target: Def) -> bool:
        language = found.file.language
        if language.family != target.file.language.family:
            return False
        if language is C_SHARP and found.binding.kind == "field":
            return target.binding.kind in facts.TYPE_KINDS  # `Color Color { get; }`
        if language.overloads and found.is_callable and target.is_callable:
            is_beside = language.family == "c" or found.file is target.file
            is_alike = self._chooser.arity(found) == self._chooser.arity(target)
            return is_beside and is_alike and found.owner_name == target.owner_name
        return language.family == "c" and _is_twin_in_c(found, target)


def _is_twin_in_c(found: Def, target: Def) -> bool:
    """A struct and its typedef are one thing to a reader, and a macro replaces anything."""
    kinds = {found.binding.kind, target.binding.kind}
    if "type" in kinds and kinds & facts.TAG_KINDS:
        return True
    if is_private(target) and found.file is not target.file:
        return False
    is_prototype = found.binding.kind == "declaration" and found.owner_name == target.owner_name
    return is_prototype or target.binding.kind == "macro"

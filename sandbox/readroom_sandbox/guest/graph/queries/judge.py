"""Decides whether what a name was resolved to is the symbol that was asked about."""

from functools import cache

from readroom_sandbox.guest.graph.languages import ECMASCRIPT
from readroom_sandbox.guest.graph.queries.found import Verdict
from readroom_sandbox.guest.graph.queries.kinship import Kinship
from readroom_sandbox.guest.graph.queries.unresolved import Unresolved
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.entities import (
    STANDARD,
    Def,
    Entity,
    Folder,
    Module,
    Namespace,
)
from readroom_sandbox.guest.graph.resolving.readings import Reading
from readroom_sandbox.guest.graph.resolving.resolver import Resolver


class Judge:
    """A place is dropped only if it leads elsewhere, or could not be the symbol by its syntax."""

    def __init__(self, resolver: Resolver, targets: list[Def], are_sure: bool = True) -> None:
        """Unless the targets `are_sure` to be what the caller meant, nothing is certain."""
        self._resolver = resolver
        self.targets = targets
        self._highest = Verdict.CERTAIN if are_sure else Verdict.POSSIBLE
        self._identities = set(map(resolver.identity, targets))
        self.kinship = Kinship(resolver, targets)
        self._unresolved = Unresolved(resolver, targets)
        self.aliases: set[Def] = set()
        """Imports and variables that may stand for a target. Add them before judging."""
        self.of_definition = cache(self._of_definition)

    def can_be_used_from(self, file: CodeFile) -> bool:
        return self._unresolved.is_open_to(file.language.family)

    def of_reading(self, file: CodeFile, reading: Reading) -> Verdict:
        verdicts = {self._of_entity(file, each, reading) for each in reading.entities}
        return verdicts.pop() if len(verdicts) == 1 else Verdict.POSSIBLE

    def of_override(self, member: Def) -> Verdict:
        """No target counts as an override, even of another."""
        return Verdict.NO if self._is_target(member) else self.kinship.overrides(member)

    def _is_target(self, definition: Def) -> bool:
        return self._resolver.identity(definition) in self._identities

    def _of_entity(self, file: CodeFile, entity: Entity, reading: Reading) -> Verdict:
        if isinstance(entity, Def):
            # `super.save()` runs just that one, and never an override of it.
            is_exact = len(reading.steps) == 2 and reading.steps[0].name in file.language.supers
            if is_exact and not (self._is_target(entity) or self.of_override(entity)):
                return Verdict.NO
            return self.of_definition(entity)
        if not self.targets:  # The symbol is from outside the snapshot, as this may be.
            return Verdict.POSSIBLE
        # A default import gives the module when its export is of a kind that was not understood.
        is_module = isinstance(entity, Module | Folder) and file.language is not ECMASCRIPT
        if entity is STANDARD or is_module or _is_standard(file, entity):
            return Verdict.NO
        return Verdict(self._unresolved.may_be_target(file, reading))

    def _of_definition(self, found: Def) -> Verdict:
        if self._is_target(found):
            return self._highest
        if _is_set_in_method(found) and self.of_override(found) is Verdict.CERTAIN:
            return self._highest  # A subclass that sets `self.size` sets the same field.
        return Verdict(found in self.aliases or self.kinship.is_akin(found))


def _is_set_in_method(member: Def) -> bool:
    binding = member.binding
    return (
        member.is_member and not binding.body and member.file.scope_at(binding.at) != binding.scope
    )


def _is_standard(file: CodeFile, entity: Entity) -> bool:
    return isinstance(entity, Namespace) and entity.name.partition(".")[0] in file.language.standard

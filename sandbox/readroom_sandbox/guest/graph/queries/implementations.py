"""Finds the subtypes of a type at any depth, and the methods that override a method."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from readroom_sandbox.guest.graph.facts import Key, ScopeKind
from readroom_sandbox.guest.graph.languages import GO
from readroom_sandbox.guest.graph.queries.aliases import aliases_of
from readroom_sandbox.guest.graph.queries.found import Found, Verdict
from readroom_sandbox.guest.graph.queries.go_library import library_methods
from readroom_sandbox.guest.graph.queries.judge import Judge
from readroom_sandbox.guest.graph.reading.code_files import CodeFiles, StoredFile
from readroom_sandbox.guest.graph.reading.entities import UNKNOWN, CodeType, Def
from readroom_sandbox.guest.graph.resolving.resolver import Resolver

_IMPL_FOR = re.compile(rb"\w+(?:<[^{;\n]*>)? for\b")


class Implementations:
    """One query's walk down the hierarchy."""

    def __init__(self, resolver: Resolver, judge: Judge) -> None:
        self._resolver = resolver
        self._hierarchy = resolver.hierarchy
        self._judge = judge
        self._verdicts: dict[CodeType, Verdict] = {}
        self._clauses: dict[CodeType, Def] = {}
        self._pending: list[CodeType] = []
        self._clauses_naming = cache(self._group_clauses)

    def find(self, name: str, owner: str) -> Iterator[Found]:
        targets = self._judge.targets
        types = [self._hierarchy.defined_by(t) for t in targets if t.is_type]
        if not targets:  # The type is from a library, so only its name can be followed.
            self._add_subtypes(None, name, Verdict.POSSIBLE)
            self._add_by_methods(library_methods(f"{owner}.{name}".lstrip(".")))
        for each in types:
            self._add_structural(each)
        self._descend(types)
        yield from map(self._found, self._verdicts)
        for member in self._resolver.files.keyed(Key.MEMBER, name):
            if verdict := self._judge.kinship.overrides(member):
                stored = self._resolver.files.stored_as(member.file)
                yield Found(stored, member.binding.at, "implementation", verdict is Verdict.CERTAIN)

    def _descend(self, roots: list[CodeType]) -> None:
        for root in roots:
            self._add_subtypes_of(root, Verdict.CERTAIN)
        while self._pending:
            each = self._pending.pop()
            self._add_subtypes_of(each, self._verdicts[each])

    def _add_subtypes_of(self, base: CodeType, verdict: Verdict) -> None:
        if base.definition:
            self._add_subtypes(base, base.definition.binding.name, verdict)

    def _add_subtypes(self, base: CodeType | None, name: str, verdict: Verdict) -> None:
        known = [base.definition] if base and base.definition else []
        names = {name, *(each.binding.name for each in aliases_of(self._resolver, name, known))}
        for written in sorted(names):
            clauses = self._clauses_naming(written)
            for clause, is_sure in clauses.get(base, []):
                is_certain = base and is_sure
                self._add_clause(clause, base, verdict if is_certain else Verdict.POSSIBLE)
        if known:  # A base that leads nowhere may be this one, if it has the name.
            for clause, _ in self._clauses_naming(name).get(None, []):
                if clause.file.language.family == known[0].file.language.family:
                    self._add_clause(clause, base, Verdict.POSSIBLE)

    def _group_clauses(self, name: str) -> dict[CodeType | None, list[tuple[Def, bool]]]:
        """The base clauses that end with a name, by the type that each leads to, and how surely."""
        groups: dict[CodeType | None, list[tuple[Def, bool]]] = defaultdict(list)
        for clause in self._resolver.files.keyed(Key.SUBTYPE_OF, name):
            if clause.binding.scope:
                named = self._hierarchy.named_by(clause)
                types: list[CodeType | None] = [
                    each for each in named if isinstance(each, CodeType)
                ]
                for each in types or [None]:
                    groups[each].append((clause, UNKNOWN not in named))
        return groups

    def _add_clause(self, clause: Def, base: CodeType | None, verdict: Verdict) -> None:
        subtype = self._hierarchy.with_scope(clause.file, clause.binding.scope)
        # Go's `interface { A; B }` in a signature declares nothing.
        if subtype is not base and (subtype.definition or clause.file.language is not GO):
            self._add(subtype, verdict, clause)

    def _add_structural(self, interface: CodeType) -> None:
        structures = self._judge.kinship.structures
        if structures.is_structural(interface):
            assert interface.definition
            family = interface.definition.file.language.family
            names = structures.required(interface) or structures.names(interface)
            for each in self._having_one_of(*names, family=family):
                if each.definition and each is not interface:
                    self._add(each, structures.implements(each, interface), None)

    def _add_by_methods(self, names: list[str]) -> None:
        for each in self._having_one_of(*names, family="go"):
            if each.definition and self._judge.kinship.structures.has_all(each, names):
                self._add(each, Verdict.POSSIBLE, None)

    def _having_one_of(self, *names: str, family: str) -> list[CodeType]:
        """The types with the rarest of these members, whether their own or one that they embed."""
        named = (self._resolver.files.keyed(Key.MEMBER, name) for name in names)
        rarest = [e for e in min(named, key=len, default=[]) if e.file.language.family == family]
        owners = list(filter(None, map(self._hierarchy.owner_of, rarest)))
        embedders = Implementations(self._resolver, self._judge)
        embedders._descend(owners)
        return list(dict.fromkeys([*owners, *embedders._verdicts]))

    def _add(self, subtype: CodeType, verdict: Verdict, clause: Def | None) -> None:
        if verdict > self._verdicts.get(subtype, Verdict.NO):
            self._verdicts[subtype] = verdict
            self._pending.append(subtype)
            if clause:
                self._clauses[subtype] = clause

    def _found(self, subtype: CodeType) -> Found:
        clause = self._clauses.get(subtype)
        declared = subtype.definition or clause
        assert declared
        is_apart = clause and clause.file.kind(clause.binding.scope) == ScopeKind.EXTENSION
        return Found(
            file=self._resolver.files.stored_as(declared.file),
            at=declared.binding.at,
            kind="implementation",
            certain=self._verdicts[subtype] is Verdict.CERTAIN,
            definition=clause if is_apart and subtype.definition else None,
        )


def implementations_in_macros(
    code: CodeFiles, stored: StoredFile, places: list[int]
) -> list[Found]:
    """Each `impl Trait for` in Rust that the grammar saw only as a macro's tokens."""
    file = code.parsed(stored.segment, stored.number)
    return [
        Found(stored, at, "implementation", certain=False)
        for at in places
        if file
        and _IMPL_FOR.match(file.text, at)
        and file.is_code(at)
        and not file.holds_members(file.scope_at(at))
    ]

"""Types that implement an interface without saying so, as all of Go's do."""

import re
from functools import cache

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import Range
from readroom_sandbox.guest.graph.languages import ECMASCRIPT, GO
from readroom_sandbox.guest.graph.queries.found import Verdict
from readroom_sandbox.guest.graph.queries.go_library import library_methods
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.entities import CodeType, Def
from readroom_sandbox.guest.graph.reading.expressions import arguments_from
from readroom_sandbox.guest.graph.resolving.resolver import Resolver

_EXPORTED = re.compile(rb"(?:(\w+)\.|\b)([A-Z]\w*)")
_NAMED = re.compile(rb"(?!func\b|chan\b|interface\b|struct\b)\w+\s+(.+)", re.DOTALL)
_SYNONYMS = ((b"interface{}", b"any"), (b"uint8", b"byte"))


class Structures:
    """Compares types by their members."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self.required = cache(self._required)

    def is_structural(self, of: CodeType) -> bool:
        """True of Go's and TypeScript's interfaces, and of Python's protocols."""
        if of.definition is None:
            return False
        if of.definition.file.language in (GO, ECMASCRIPT):
            return of.definition.binding.kind in ("interface", "type") and bool(self.names(of))
        clauses = self._resolver.hierarchy.base_clauses(of)
        return any(each.binding.original == "Protocol" for each in clauses)

    def implements(self, of: CodeType, interface: CodeType) -> Verdict:
        """Outside Go only the members' names are compared, so it is never more than possible."""
        if not interface.definition or not self.is_structural(interface):
            return Verdict.NO
        if not self.has_all(of, self.names(interface)):
            return Verdict.NO
        if interface.definition.file.language is not GO:
            return Verdict.POSSIBLE
        most = Verdict.CERTAIN if self._is_all_known(interface) else Verdict.POSSIBLE
        return min(most, self._has_signatures(of, interface))

    def names(self, interface: CodeType) -> list[str]:
        return [*self.required(interface), *self._from_library(interface)]

    def has_all(self, of: CodeType, names: list[str]) -> bool:
        return all(self._member(of, name) or name in self._from_library(of) for name in names)

    def _from_library(self, of: CodeType) -> list[str]:
        """The methods that a Go type has by embedding one of the standard interfaces."""
        hierarchy = self._resolver.hierarchy
        return [
            name
            for each in hierarchy.lineage(of)
            for clause in hierarchy.base_clauses(each)
            for name in library_methods(
                clause.file.read(clause.binding.start, clause.binding.end).decode()
            )
        ]

    def _has_signatures(self, of: CodeType, interface: CodeType) -> Verdict:
        """Only possible if they differ only in names, which may be aliases of each other."""
        members = [self._member(of, name) for name in self.required(interface)]
        if any(each and not each.is_callable for each in members):
            return Verdict.NO
        pairs = [
            (_signature(own), _signature(wanted))
            for name, wanted in self.required(interface).items()
            if (own := self._member(of, name))
        ]
        if any(list(map(len, own)) != list(map(len, wanted)) for own, wanted in pairs):
            return Verdict.NO
        is_same = all(members) and all(own == wanted for own, wanted in pairs)
        return Verdict.CERTAIN if is_same else Verdict.POSSIBLE

    def _is_all_known(self, interface: CodeType) -> bool:
        """False if it embeds an interface from outside the snapshot."""
        hierarchy = self._resolver.hierarchy
        return all(
            isinstance(named, CodeType)
            for each in hierarchy.lineage(interface)
            for clause in hierarchy.base_clauses(each)
            for named in hierarchy.named_by(clause)
        )

    def _member(self, of: CodeType, name: str) -> Def | None:
        hierarchy = self._resolver.hierarchy
        found = (one for each in hierarchy.lineage(of) for one in hierarchy.own_members(each, name))
        return next(found, None)

    def _required(self, interface: CodeType) -> dict[str, Def]:
        found = {}
        for each in self._resolver.hierarchy.lineage(interface):
            if declared := each.definition:
                file, body = declared.file, declared.binding.body
                for binding in file.bindings():
                    end = binding.at + len(binding.name)
                    is_member = binding.scope == body and binding.kind not in (
                        facts.BASE,
                        facts.LOCAL,
                    )
                    if is_member and file.read(end, end + 1) != b"?":
                        found[binding.name] = Def(file, binding)
        return found


def _signature(method: Def) -> tuple[list[bytes], list[bytes]]:
    """The types of a Go method's parameters and results, each with its package's name."""
    file, binding = method.file, method.binding
    parameters = list(arguments_from(file, binding.at + len(binding.name.encode())))
    results = [binding.declared] if binding.declared else []
    if results and file.read(results[0][0], results[0][0] + 1) == b"(":
        results = list(arguments_from(file, results[0][0]))
    return _types(file, parameters), _types(file, results)


def _types(file: CodeFile, written: list[Range]) -> list[bytes]:
    """In `a, b int`, both are `int`."""
    items = [file.read(*each) for each in written]
    types: list[bytes] = []
    has_names = any(map(_NAMED.fullmatch, items))
    for item in reversed(items):
        named = _NAMED.fullmatch(item)
        if named or not (has_names and types):
            types.append(_spelled_out(file, named[1] if named else item))
        else:
            types.append(types[-1])
    return types[::-1]


def _spelled_out(file: CodeFile, written: bytes) -> bytes:
    """The same for one type, whichever package writes it and whatever it calls the import."""

    def qualified(name: re.Match[bytes]) -> bytes:
        imports = file.named(name[1].decode()) if name[1] else []
        package = next((each.module for each in imports if each.module), file.package)
        return b"%b.%b" % (package.rpartition("/")[2].encode(), name[2])

    text = b"".join(_EXPORTED.sub(qualified, written).split())
    for synonym, usual in _SYNONYMS:
        text = text.replace(synonym, usual)
    return text

"""Turns what a query found into the tool's result: in order, with lines, text and notes."""

from collections.abc import Iterator

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.queries.found import Found
from readroom_sandbox.guest.graph.queries.go_library import library_methods
from readroom_sandbox.guest.graph.queries.query import GraphQuery
from readroom_sandbox.guest.graph.queries.uncovered import uncovered_callees
from readroom_sandbox.guest.graph.reading.entities import Def
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.search.hits import line_around
from readroom_sandbox.protocol.documents import is_extracted
from readroom_sandbox.protocol.references import Reference, ReferenceList, References
from readroom_sandbox.protocol.tools import Definition
from readroom_sandbox.protocol.wire import Span

MOST_DEFINITIONS = 20
_MEMBER_KINDS = {
    "function": "method",
    facts.CONSTRUCTOR: "method",
    "variable": "field",
    "component": "field",
}
# Where one line has several, the earlier kind describes it.
_KINDS = ("implementation", "call", "import", "use", "text")


class ReferencePages:
    """All the results of one call, from which any page is then cheap."""

    def __init__(self, call: References, query: GraphQuery, ranking: Ranking) -> None:
        self._query = query
        self._ranking = ranking
        found = list(_find(call, query))
        outlined = self._outlined(call)
        self._definitions = self._described(query.definitions) + outlined
        if call.kind == "callees":
            found += uncovered_callees(query.code, ranking, outlined)
        skipped = {(each.path, each.line) for each in outlined}
        self._lines = lines = _by_line(found, skipped)
        if call.kind == "calls":
            self._lines = _by_line(list(filter(_may_be_call, found)), skipped)
        self._notes = self._noted(call, len(outlined), len(lines) - len(self._lines))

    def page(self, offset: int, size: int) -> ReferenceList:
        end = offset + size
        is_last = end >= len(self._lines)
        return ReferenceList(
            definitions=self._definitions[:MOST_DEFINITIONS],
            references=[self._reference(*each) for each in self._lines[offset:end]],
            total=len(self._lines),
            total_certain=sum(each.certain for _, each in self._lines),
            complete=is_last and self._query.scanner.is_whole,
            next_offset=None if is_last else end,
            notes=self._notes,
        )

    def _outlined(self, call: References) -> list[Definition]:
        """The definitions in files that the graph does not cover."""
        query = self._query
        if query.definitions and (call.path or not query.has_uncovered_code):
            return []
        found = [
            each
            for each in self._ranking.definitions(call.symbol, 5 * MOST_DEFINITIONS)
            if each.name == query.symbol.name
            and each.kind not in ("heading", "key")
            and not query.code.at(each.path)
        ]
        return [each for each in found if each.path.startswith(query.path)] or found

    def _noted(self, call: References, outlined: int, not_calls: int) -> list[str]:
        query, name, notes = self._query, self._query.symbol.name, []
        if (things := query.count_of_things + outlined) > 1 and not (call.line and query.is_picked):
            notes.append(
                f"{things:,} different things are named {name}, and this is for all of them. "
                "Give the path and line of one to choose it."
            )
        elif not things:
            notes.append(self._undefined(call))
        if outlined:
            notes.append("Its file is outside the code graph, so these are whole-word matches.")
        if not_calls:
            notes.append(
                f"Other lines that name it, as an import or a callback does: {not_calls:,}. "
                "Ask for all references to see them."
            )
        if not query.scanner.is_whole:
            notes.append(
                f"{name} is too common to follow everywhere. Narrow the search with under."
            )
        return notes

    def _undefined(self, call: References) -> str:
        name = self._query.symbol.name
        note = f"No definition of {call.symbol} was found, so these only have its name."
        if call.kind == "implementations":
            if methods := ", ".join(library_methods(call.symbol)):
                return f"{call.symbol} is a library's, so only names were compared: {methods}."
            note += (
                " To find types that implement it without naming it, outline one of its methods."
            )
        if self._query.code.defining(name):
            return f"{note} Uses of the repo's own {name} are left out: ask for {name} alone."
        alike = (each.name for each in self._ranking.definitions(name, 3) if each.name != name)
        return note + next((f" Did you mean {each}?" for each in alike), "")

    def _described(self, definitions: list[Def]) -> list[Definition]:
        stored = self._query.code.stored_as
        ordered = sorted(
            definitions,
            key=lambda d: (
                d.binding.kind == "declaration",
                stored(d.file).segment.tier,
                d.file.path,
                d.binding.at,
            ),
        )
        return [self._definition(each) for each in ordered[:MOST_DEFINITIONS]]

    def _definition(self, definition: Def) -> Definition:
        stored, binding = self._query.code.stored_as(definition.file), definition.binding
        span = self._span(definition)
        return Definition(
            path=span.path,
            start_line=span.start_line,
            end_line=span.end_line,
            name=binding.name,
            kind=_outline_kind(definition),
            line=stored.line_at(binding.at),
            signature=line_around(stored.text, binding.at),
            depth=len(definition.file.title(binding.scope)),
        )

    def _span(self, definition: Def) -> Span:
        stored, binding = self._query.code.stored_as(definition.file), definition.binding
        return Span(stored.path, stored.line_at(binding.start), stored.line_at(binding.end - 1))

    def _reference(self, line: int, found: Found) -> Reference:
        return Reference(
            path=found.file.path,
            line=line,
            text=line_around(found.file.text, found.at),
            within=self._within(found, line),
            kind=found.kind,
            certain=found.certain,
            callee=found.callee,
            definition=self._span(found.definition) if found.definition else None,
            extracted=is_extracted(found.file.path),
        )

    def _within(self, found: Found, line: int) -> str:
        if file := self._query.code.at(found.file.path):
            return ".".join(file.title(file.scope_at(found.at))[-2:])
        around = [
            s for s in self._ranking.symbols(found.file.path) if s.start_line <= line <= s.end_line
        ]
        return ".".join(each.name for each in around[-2:])


def _find(call: References, query: GraphQuery) -> Iterator[Found]:
    if call.kind == "implementations":
        return query.implementations()
    return query.callees() if call.kind == "callees" else query.uses(call.kind == "calls")


def _by_line(found: list[Found], skipped: set[tuple[str, int]]) -> list[tuple[int, Found]]:
    """One for each line, or each callee on it. Code comes before text, and source before tests."""
    lines: dict[tuple[str, int, str], tuple[int, Found]] = {}
    for each in sorted(found, key=lambda f: (not f.certain, _KINDS.index(f.kind))):
        line = each.file.line_at(each.at)
        if (each.file.path, line) not in skipped or each.callee:
            lines.setdefault((each.file.path, line, each.callee), (line, each))
    return sorted(lines.values(), key=lambda each: _order(each[1]))


def _order(found: Found) -> tuple[bool, bool, int, str, int]:
    return (
        not found.certain,
        found.kind == "text",
        found.file.segment.tier,
        found.file.path,
        found.at,
    )


def _may_be_call(found: Found) -> bool:
    return found.kind == "call" or (found.kind == "text" and not found.file.is_parsed)


def _outline_kind(definition: Def) -> str:
    kind = definition.binding.kind
    if definition.is_member:
        return _MEMBER_KINDS.get(kind, kind)
    return "variable" if kind in (facts.LOCAL, facts.UNPACKED) else kind

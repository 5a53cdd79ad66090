"""Answers one `references` call, up to the list of places and what limits it."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from readroom_sandbox.guest.files import Files
from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.languages import C_SHARP, C
from readroom_sandbox.guest.graph.queries.aliases import aliases_of
from readroom_sandbox.guest.graph.queries.callees import callees_of
from readroom_sandbox.guest.graph.queries.found import Found, Outcome, Verdict
from readroom_sandbox.guest.graph.queries.implementations import (
    Implementations,
    implementations_in_macros,
)
from readroom_sandbox.guest.graph.queries.judge import Judge
from readroom_sandbox.guest.graph.queries.scanning import Scanner, files_that_see
from readroom_sandbox.guest.graph.queries.targets import AskedName, TargetFinder
from readroom_sandbox.guest.graph.queries.unnamed_calls import bare_supers, constructor_calls
from readroom_sandbox.guest.graph.queries.uses import Uses
from readroom_sandbox.guest.graph.reading.code_files import CodeFiles, StoredFile
from readroom_sandbox.guest.graph.reading.entities import Def
from readroom_sandbox.guest.graph.resolving.names import ATTRIBUTE
from readroom_sandbox.guest.graph.resolving.resolver import Resolver
from readroom_sandbox.guest.search.live import LiveBlocks
from readroom_sandbox.guest.search.path_set import PathSet
from readroom_sandbox.guest.symbols.formats import FileFormat, extension_of, format_of
from readroom_sandbox.protocol.references import References
from readroom_sandbox.protocol.wire import invalid

# A shorter alias is looked for only in the file that makes it, since no index narrows it.
_SHORTEST_SHARED_ALIAS = 3
_TEMPLATES = ("html", "htm")


class GraphQuery:
    """The definitions that a call means, and the places that refer to them."""

    def __init__(self, call: References, files: Files, live: LiveBlocks, paths: PathSet) -> None:
        self.code = CodeFiles(live)
        self.symbol = AskedName.parse(call.symbol).as_defined(self.code)
        self.scanner = Scanner(self.code, paths)
        self._resolver = Resolver(self.code)
        self.path = _chosen_path(call, files)
        targets = TargetFinder(self._resolver, self.symbol)
        picked = self._picked(targets, call.line)
        self.is_picked = picked != []
        """False if the path and line led to no definition, so that all of the name stand in."""
        self.definitions = _first_assignments(
            picked or ([] if picked is None else targets.anywhere() or targets.behind_alias())
        )
        self._judge = Judge(self._resolver, self.definitions, self.is_picked or not call.line)
        self.has_uncovered_code = False
        """The name is in some code that the graph does not cover, which may also define it."""

    @property
    def count_of_things(self) -> int:
        """How many different things the definitions are. A prototype is not one more."""
        defining = self._resolver.chooser.defining(self.definitions)
        return len(set(map(self._resolver.identity, defining)))

    def uses(self, wants_calls: bool) -> Iterator[Found]:
        made = self._types_made()
        if not self.definitions or any(
            e.binding.kind != facts.CONSTRUCTOR for e in self.definitions
        ):
            yield from self._named_uses(self._judge, wants_calls)
            yield from bare_supers(self._resolver, self._judge, self.symbol.name)
        if made:
            yield from self._constructions(made)
        for each in made + [e for e in self.definitions if wants_calls and e.is_type]:
            yield from constructor_calls(self._resolver, each)

    def _named_uses(self, judge: Judge, wants_calls: bool) -> Iterator[Found]:
        uses = Uses(self._resolver, judge, wants_calls)
        names = {each.binding.name for each in judge.targets} or {self.symbol.name}
        only = files_that_see(self._resolver, judge.targets) if self.is_picked else None
        for word in sorted(names):
            judge.aliases.update(aliases_of(self._resolver, word, judge.targets))
            for stored, places in self.scanner.holding(word, only):
                yield from self._uses_in(uses, judge, stored, word, places)
        yield from self._alias_uses(uses, judge, names)

    def implementations(self) -> Iterator[Found]:
        found = list(Implementations(self._resolver, self._judge).find(*self.symbol))
        can_have_any = not self.definitions or any(map(_can_be_implemented, self.definitions))
        for stored, places in self.scanner.holding(self.symbol.name) if can_have_any else ():
            if not stored.is_parsed:
                found += self._text_matches(stored, places, code_only=True)
            elif stored.path.endswith(".rs"):
                found += implementations_in_macros(self.code, stored, places)
        return self.scanner.within_filter(found)

    def callees(self) -> Iterator[Found]:
        callers = self._resolver.chooser.defining(self.definitions)
        return self.scanner.within_filter(
            [f for each in callers for f in callees_of(self._resolver, each)]
        )

    def _picked(self, targets: TargetFinder, line: int | None) -> list[Def] | None:
        """None for code outside the graph, whose definitions the outline has."""
        stored = self.code.stored(self.path)
        if stored is None:
            return targets.under(self.path) if self.path else []
        file = self.code.parsed(stored.segment, stored.number)
        if file is None:
            return None if self._is_code(stored) else []
        found = targets.on_line(file, *stored.line_range(line)) if line else targets.in_file(file)
        if found is None:
            raise invalid(
                f"Line {line} of {self.path} does not hold {self.symbol.name}. "
                "Leave out line, or find it with outline or search_code."
            )
        return found

    def _uses_in(
        self, uses: Uses, judge: Judge, stored: StoredFile, word: str, places: list[int]
    ) -> Iterator[Found]:
        file = self.code.parsed(stored.segment, stored.number)
        if file is None:
            yield from self._text_matches(stored, places, code_only=False)
        elif judge.can_be_used_from(file):
            yield from _kept(stored, places, partial(uses.of_name, file, word))

    def _alias_uses(self, uses: Uses, judge: Judge, names: set[str]) -> Iterator[Found]:
        by_name: dict[str, list[Def]] = {}
        if any(each.file.language is C_SHARP for each in judge.targets):
            by_name |= {name.removesuffix(ATTRIBUTE) or name: [] for name in names}
        for alias in judge.aliases:
            by_name.setdefault(alias.binding.name, []).append(alias)
        for word in sorted(by_name.keys() - names - {facts.DEFAULT}):
            aliases = by_name[word]
            is_short = len(word) < _SHORTEST_SHARED_ALIAS
            only = [each.file for each in aliases] if aliases and is_short else None
            for stored, places in self.scanner.holding(word, only):
                if file := self.code.parsed(stored.segment, stored.number):
                    yield from _kept(stored, places, partial(uses.of_alias, file, word))

    def _types_made(self) -> list[Def]:
        """The types whose constructors are among the definitions."""
        owners = (
            self._resolver.hierarchy.owner_of(e) for e in self.definitions if e.is_constructor
        )
        return list(dict.fromkeys(each.definition for each in owners if each and each.definition))

    def _constructions(self, made: list[Def]) -> Iterator[Found]:
        """`Cart()` names only the type, and may run another of its constructors."""
        for found in self._named_uses(Judge(self._resolver, made), wants_calls=True):
            if found.kind == "call":
                yield replace(found, certain=False)

    def _text_matches(self, stored: StoredFile, places: list[int], code_only: bool) -> list[Found]:
        """Settings and templates can name code too. Prose and data only talk about it."""
        is_code = self._is_code(stored)
        self.has_uncovered_code |= is_code
        is_wiring = (
            format_of(stored.path, "") is FileFormat.SETTINGS
            or extension_of(stored.path) in _TEMPLATES
        )
        is_wanted = is_code or (is_wiring and not code_only)
        return [Found(stored, at, "text", False) for at in places] if is_wanted else []

    def _is_code(self, stored: StoredFile) -> bool:
        opening = stored.text[:500].tobytes().decode(errors="ignore")
        return format_of(stored.path, opening) is FileFormat.CODE


def _kept(
    stored: StoredFile, places: list[int], outcome_at: Callable[[int], Outcome]
) -> Iterator[Found]:
    for at in places:
        kind, verdict = outcome_at(at)
        if verdict:
            yield Found(stored, at, kind, verdict is Verdict.CERTAIN)


def _can_be_implemented(definition: Def) -> bool:
    is_method = definition.is_member and definition.is_callable
    return definition.file.language is not C and (is_method or definition.is_type)


def _chosen_path(call: References, files: Files) -> str:
    if call.line and not call.path:
        raise invalid("line needs the path of its file.")
    found = None if call.line else files.find(call.path)
    return files.resolve(call.path) if found is None else found


def _first_assignments(definitions: list[Def]) -> list[Def]:
    """A variable is defined where it is first set. Later assignments are uses."""
    first: dict[object, Def] = {}
    for each in sorted(definitions, key=lambda each: each.binding.at):
        is_variable = each.binding.kind in facts.VARIABLE_KINDS
        first.setdefault(
            (each.file, each.binding.scope, each.binding.name) if is_variable else each, each
        )
    return list(first.values())

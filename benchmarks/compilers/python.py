"""Python's facts: pyright resolves each name, and jedi may try those that pyright cannot."""

import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.compilers.facts import Facts, reachable
from benchmarks.compilers.python_names import Binding, Names, Position

Resolver = Callable[[Position], list[Position]]


class PythonFacts(Facts):
    """Resolving every name takes too long, so a name is resolved when it is drawn."""

    def __init__(self, corpus: Path, paths: list[str], resolvers: Sequence[Resolver]) -> None:
        super().__init__()
        self._resolvers = resolvers
        self._resolved: set[str] = set()
        self._symbols: dict[Position, str] = {}
        self._members: dict[str, dict[str, Binding]] = defaultdict(dict)
        self._places: dict[str, list[Position]] = defaultdict(list)
        self._aliases: dict[str, set[str]] = defaultdict(set)
        files = dict(parse_all(corpus, paths))
        for path, names in files.items():
            self._define(names.bindings)
            self._note_places(path, names)
        self._link_classes([base for names in files.values() for base in names.bases])

    def resolve(self, name: str) -> None:
        if name not in self._resolved:
            self._resolved.add(name)
            for word in sorted({name, *reachable(self._aliases, name)}):
                for at in self._places[word]:
                    self._resolve_at(name, at)

    def _resolve_at(self, name: str, at: Position) -> None:
        if not (targets := self._targets(at)):
            self.unknown[name].add((at.path, at.line))
        for target in targets & self._symbols.keys():
            # The keywords of `cls(a=1)` can resolve to `__init__` itself.
            if self._symbols[target].split(":")[-2] == name:
                self.uses[self._symbols[target]].add((at.path, at.line))

    def _targets(self, at: Position) -> set[Position]:
        return next(filter(None, (set(resolver(at)) for resolver in self._resolvers)), set())

    def _define(self, bindings: list[Binding]) -> None:
        """All the bindings of a name in one class or module are one symbol."""
        local = {f"{b.at.path}:{b.at.line}" for b in bindings if b.kind == "type" and b.local}
        for each in sorted(bindings, key=lambda binding: (binding.rank, binding.at.line)):
            first = self._members[each.owner].setdefault(each.name, each)
            symbol = self._symbols[each.at] = identify(first)
            where = each.at.path, str(each.at.line)
            if each.local or each.owner in local:
                self.add("declare", symbol, *where)
            else:
                self.add("define", symbol, *where, each.name, each.kind)

    def _note_places(self, path: str, names: Names) -> None:
        visible = names.imported | {binding.name for binding in names.bindings}
        for name, places in names.bare.items():
            if name in visible or "*" in visible:  # Any other is a local or a builtin.
                self._places[name] += places
        for name, places in names.qualified.items():
            self._places[name] += places
        for name, line in names.quoted:
            self.unknown[name].add((path, line))
        for name, alias in names.aliases:
            self._aliases[name].add(alias)

    def _link_classes(self, bases: list[tuple[str, Position]]) -> None:
        classes = {
            f"{at.path}:{at.line}": symbol
            for at, symbol in self._symbols.items()
            if symbol.endswith(":type")
        }
        parents: dict[str, set[str]] = defaultdict(set)
        for child, at in bases:
            parents[child] |= {f"{to.path}:{to.line}" for to in self._targets(at)} & classes.keys()
        for child in parents.keys() & classes.keys():
            for parent in parents[child]:
                self.add("extends", classes[child], classes[parent])
            for ancestor in reachable(parents, child):
                self._link_members(self._members[child], self._members[ancestor])

    def _link_members(self, own: dict[str, Binding], inherited: dict[str, Binding]) -> None:
        for name in own.keys() & inherited.keys():
            pair = identify(own[name]), identify(inherited[name])
            self.add("overrides", *pair)
            if own[name].rank == 2:  # `self.x = 1` in a subclass sets the same attribute.
                self.add("twin", *pair)


def identify(binding: Binding) -> str:
    return f"{binding.owner}:{binding.name}:{binding.kind}"


def parse_all(corpus: Path, paths: list[str]) -> Iterator[tuple[str, Names]]:
    for path in paths:
        try:
            yield path, Names(path, (corpus / path).read_text("utf-8-sig"))
        except (SyntaxError, ValueError) as error:
            print(f"{path}: {error}", file=sys.stderr)


def jedi_resolver(corpus: Path, venv: Path) -> Resolver:
    """Jedi knows pytest's fixtures, and guesses a parameter's type from its callers."""
    import jedi  # type: ignore[import-not-found, import-untyped, unused-ignore]

    uncache_fixture_search(sys.modules["jedi.plugins.pytest"])
    roots = [str(corpus / "src"), str(corpus), *map(str, venv.glob("lib/*/site-packages"))]
    project = jedi.Project(corpus, sys_path=[*roots, *sys.path[1:]])

    @cache
    def script(path: str) -> Any:
        return jedi.Script(path=corpus / path, project=project)

    def definitions(at: Position) -> list[Position]:
        source = script(at.path)
        # Its limit on inferences would otherwise be shared by all of a file's lookups.
        source._inference_state.inferred_element_counts.clear()
        try:
            names = source.goto(at.line, at.column, follow_imports=True)
        except Exception:  # Jedi fails in many ways, and each means "no verdict".
            return []
        paths = (str(name.module_path).removeprefix(f"{corpus}/") for name in names)
        found = (Position(p, n.line, n.column) for p, n in zip(paths, names, strict=True))
        # It carries stubs of Django, which are no verdict on Django's own source.
        return [each for each in found if each != at and "django-stubs" not in each.path]

    return definitions


def uncache_fixture_search(plugin: Any) -> None:
    """Jedi 0.20 caches a generator of where to look, which a file's first lookups use up."""
    search = plugin._iter_pytest_modules
    plugin._iter_pytest_modules = inspect.getclosurevars(search).nonlocals.get("function", search)

"""Finds the places that hold a word, within one query's filter and its limits."""

from collections.abc import Iterator

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import Key, ScopeKind
from readroom_sandbox.guest.graph.queries.found import Found
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.code_files import CodeFiles, StoredFile, word_pattern
from readroom_sandbox.guest.graph.reading.entities import Def
from readroom_sandbox.guest.graph.resolving.namespaces import is_private
from readroom_sandbox.guest.graph.resolving.resolver import Resolver
from readroom_sandbox.guest.search.path_set import PathSet

# A query stops after this many places or files, which bounds its time and its memory.
MOST_PLACES = 40_000
MOST_FILES = 10_000

Places = Iterator[tuple[StoredFile, list[int]]]


class Scanner:
    """Counts all that one query has looked at."""

    def __init__(self, code: CodeFiles, paths: PathSet) -> None:
        self._code = code
        self._paths = paths
        self._places_left, self._files_left = MOST_PLACES, MOST_FILES

    @property
    def is_whole(self) -> bool:
        return self._places_left >= 0 and self._files_left >= 0

    def holding(self, word: str, only: list[CodeFile] | None = None) -> Places:
        found = self._code.holding(word, self._paths) if only is None else self._in(only, word)
        for file, places in found:
            self._places_left -= len(places)
            self._files_left -= 1
            yield file, places[:MOST_PLACES]
            if not self.is_whole:
                return

    def within_filter(self, found: list[Found]) -> Iterator[Found]:
        allowed = set(self._paths.among({each.file.path for each in found}))
        return (each for each in found if each.file.path in allowed)

    def _in(self, files: list[CodeFile], word: str) -> Places:
        for stored in map(self._code.stored, self._paths.among({each.path for each in files})):
            if stored:
                yield stored, [match.start() for match in word_pattern(word).finditer(stored.text)]


def files_that_see(resolver: Resolver, definitions: list[Def]) -> list[CodeFile] | None:
    """None unless the definitions are local, or private to a C file and those joined to it."""
    if not definitions or not all(map(_stays_in_file, definitions)):
        return None
    files = [each.file for each in definitions]
    for file in files:  # It may be included, by a file that is included in turn.
        name = file.path.rpartition("/")[2]
        includes = resolver.files.keyed(Key.IMPORTER_OF, facts.module_stem(name))
        files += {each.file for each in includes if each.binding.module.endswith(name)} - {*files}
    included = (
        resolver.modules.beside(file, each.module)
        for file in files
        for each in file.named(facts.INCLUDES)
    )
    return files + list(filter(None, included))


def _stays_in_file(definition: Def) -> bool:
    kind = definition.file.kind(definition.binding.scope)
    if kind in (ScopeKind.FUNCTION, ScopeKind.BLOCK):
        # JavaScript hands out what it defines in a function, as a UMD module does.
        return definition.file.language.family != "ecmascript" or not definition.binding.body
    return is_private(definition) and definition.binding.kind not in facts.TAG_KINDS

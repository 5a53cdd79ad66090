"""The keys under which other files find a file's bindings."""

import posixpath
import re
from collections.abc import Iterator

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.building.import_bindings import last_word
from readroom_sandbox.guest.graph.facts import Binding, Key, ScopeKind
from readroom_sandbox.guest.graph.languages import ECMASCRIPT, Language

_DOTTED_NAME = re.compile(rb"[A-Za-z_][\w.:]{0,200}")


class FileKeys:
    """Gives each of one file's bindings its keys. A local variable has none."""

    def __init__(self, language: Language, path: str, source: bytes) -> None:
        self._language = language
        self._path = path
        self._source = source

    def of(self, binding: Binding, around: int) -> Iterator[str]:
        """`around` is the kind of the binding's scope."""
        kind = binding.kind
        if kind == facts.BASE:
            yield Key.SUBTYPE_OF + binding.original
        elif kind == facts.EXTENSION:
            yield Key.EXTENSION_OF + binding.original
        elif kind in (facts.INCLUDE, facts.IMPORT) or (kind == facts.UNPACKED and binding.original):
            yield from self._of_import(binding)
        elif kind != facts.RENAMED and (around < ScopeKind.FUNCTION or binding.body):
            yield from self._of_definition(binding, around)

    def _of_import(self, binding: Binding) -> Iterator[str]:
        if binding.kind == facts.INCLUDE or (binding.module and binding.original == facts.DEFAULT):
            yield Key.IMPORTER_OF + facts.module_stem(self._from_root(binding.module))
        elif binding.name == facts.WILDCARD:
            if self._source.startswith(b"global ", binding.start):
                yield Key.IMPORTER_OF + facts.WILDCARD
        elif (original := binding.original or last_word(binding.module.encode())) != binding.name:
            yield Key.ALIAS_OF + original

    def _of_definition(self, binding: Binding, around: int) -> Iterator[str]:
        is_member = around in (ScopeKind.TYPE, ScopeKind.EXTENSION)
        yield (Key.MEMBER if is_member else Key.TOP_LEVEL) + binding.name
        if self._language.reopens and binding.kind in facts.TYPE_KINDS:
            yield Key.EXTENSION_OF + binding.name
        aliased = binding.declared if binding.kind == "type" else binding.value
        if aliased and (name := _DOTTED_NAME.fullmatch(self._source, *aliased)):
            yield Key.ALIAS_OF + last_word(name[0])

    def _from_root(self, module: str) -> str:
        if self._language is ECMASCRIPT and module.startswith("."):
            return posixpath.normpath(posixpath.join("/", posixpath.dirname(self._path), module))
        return module

"""Top-level names in the languages where many files share a namespace, as in Java, Go and C."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import Key
from readroom_sandbox.guest.graph.languages import GO, KOTLIN, PHP, C
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.code_files import CodeFiles
from readroom_sandbox.guest.graph.reading.entities import Def, Namespace
from readroom_sandbox.guest.graph.resolving.modules import Modules

SEPARATOR = re.compile(r"\.|::|\\")
_STATIC = re.compile(rb"\bstatic\s")
_C_SOURCES = (".c", ".cc", ".cpp", ".cxx")
_LINKED = facts.CALLABLE_KINDS | {"variable"}


class Namespaces:
    """Which namespaces a place can see, and what each holds."""

    def __init__(self, files: CodeFiles, modules: Modules) -> None:
        self._files = files
        self._modules = modules
        self.name_of = cache(self._name_of)
        self._by_namespace = cache(self._group)

    def visible_from(self, file: CodeFile, scope: int) -> Iterator[Namespace]:
        """Those around a namespace's scope that have no scope of their own in the file."""
        family, name = file.language.family, self.name_of(file, scope)
        outer = self.name_of(file, file.parent(scope)) if scope else None
        while name != outer:
            yield Namespace(family, name)
            if not name or family in ("go", "jvm"):
                return
            name = "" if file.language is PHP else name.rpartition(".")[0]

    def named(self, file: CodeFile, name: str, scope: int) -> Iterator[Namespace]:
        """A name that nothing defines may be a namespace, inside any of those around it."""
        family, outer = file.language.family, self.name_of(file, scope).split(".")
        for depth in range(len(outer) * (family != "jvm"), -1, -1):
            yield Namespace(family, ".".join(filter(None, [*outer[:depth], name])))

    def members(self, namespace: Namespace, name: str, seen_from: CodeFile) -> list[Def]:
        own = (Def(seen_from, each) for each in seen_from.named(name))
        return self._shared(namespace, name) + [
            each
            for each in own
            if seen_from.kind(each.binding.scope) == facts.ScopeKind.NAMESPACE
            and each.binding.kind not in ("namespace", facts.IMPORT)
            and is_private(each)
            and self.name_of(seen_from, each.binding.scope) == namespace.name
        ]

    def _shared(self, namespace: Namespace, name: str) -> list[Def]:
        groups = self._by_namespace(namespace.family, name)
        if namespace.family == "go" and namespace.name not in groups:
            # Without a `go.mod`, a folder's path is the end of its import path.
            tails = (each for each in groups if f"/{namespace.name}".endswith(f"/{each}"))
            return groups.get(max(tails, key=len, default=""), [])
        return groups.get(namespace.name, [])

    def may_extend(self, file: CodeFile, extended: Def) -> bool:
        """A quick test that spares resolving each extension of a common name."""
        if file.language is GO:
            return posixpath.dirname(file.path) == posixpath.dirname(extended.file.path)
        return file.language.family == extended.file.language.family

    def _name_of(self, file: CodeFile, scope: int) -> str:
        if file.language is GO:
            folder = posixpath.dirname(file.path)
            path = self._modules.go_path(folder) or folder or file.package
            return path + "_test" * file.package.endswith("_test")
        return ".".join(
            filter(None, SEPARATOR.split(".".join([file.package, *_title(file, scope)])))
        )

    def _group(self, family: str, name: str) -> dict[str, list[Def]]:
        """What other files can see."""
        found = self._files.keyed(Key.TOP_LEVEL, name)
        if family in ("c", "ruby", "jvm"):  # `outer::name`, or Kotlin's `fun Type.name`
            found = found + [
                each for each in self._files.keyed(Key.MEMBER, name) if _is_apart(each)
            ]
        groups: dict[str, list[Def]] = {}
        for each in found:
            file, binding = each.file, each.binding
            if (
                file.language.family == family
                and binding.kind != "namespace"
                and not is_private(each)
            ):
                groups.setdefault(self.name_of(file, binding.scope), []).append(each)
        return groups


def is_private(definition: Def) -> bool:
    """Whether a top-level name in C or C++ is only for its own file and those that include it."""
    file, binding = definition.file, definition.binding
    if file.language.family != "c" or not file.path.endswith(_C_SOURCES):
        return False
    return binding.kind not in _LINKED or bool(_STATIC.search(file.text, binding.start, binding.at))


def _is_apart(member: Def) -> bool:
    return member.file.kind(member.binding.scope) == facts.ScopeKind.EXTENSION


def _title(file: CodeFile, scope: int) -> Iterator[str]:
    """As `CodeFile.title`, with the whole path of each namespace and extension."""
    openers = (
        [] if file.language is C else list(filter(None, map(file.opener, file.outward(scope))))
    )
    for opener in reversed(openers):
        if opener.kind not in (facts.EXTENSION, "namespace") or not opener.declared:
            yield opener.name
        elif file.language is not KOTLIN:  # There, an extension function is the package's.
            yield file.read(*opener.declared).decode()

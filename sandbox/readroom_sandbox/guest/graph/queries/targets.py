"""Decides which definitions a caller means by a symbol, and perhaps a path and a line."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.code_files import CodeFiles, word_pattern
from readroom_sandbox.guest.graph.reading.entities import Def, Entity
from readroom_sandbox.guest.graph.reading.expressions import Step, Use
from readroom_sandbox.guest.graph.resolving.namespaces import is_private
from readroom_sandbox.guest.graph.resolving.readings import readings_of
from readroom_sandbox.guest.graph.resolving.resolver import Resolver
from readroom_sandbox.guest.search.path_set import EVERY_PATH
from readroom_sandbox.protocol.wire import Refusal, RefusedError

_QUALIFIER = re.compile(r"::|->|(?<=\w)#|[.\\/:]")
_DECORATION = re.compile(r"^(?:\w+ )+|\(\*?(\w+)\)(?=\.)|\(.*|<.*>|^@(?=\w+\.)|[`'\"]")
_NAME = re.compile(r"[@$#]{0,2}\w[\w$-]*[?!=]?")
_FILES_TRIED_FOR_ALIAS = 50
_WORD = re.compile(r"\w+")
_MENTIONS = frozenset({facts.IMPORT, facts.RENAMED, facts.UNPACKED})


class AskedName(NamedTuple):
    """A name as the caller gave it, and the owner or module before it."""

    name: str
    owner: str

    @classmethod
    def parse(cls, text: str) -> "AskedName":
        """Takes `def f`, `f()`, `(*T).f`, `T#f` and the like."""
        plain = _DECORATION.sub(r"\1", unicodedata.normalize("NFC", text).strip())
        *owners, name = _QUALIFIER.split(plain.strip())
        if not _NAME.fullmatch(name):
            raise RefusedError(
                Refusal(
                    "invalid_arguments",
                    "The symbol must be one name, such as charge or Cart.charge. "
                    "Use search_code for other text.",
                )
            )
        return cls(name.removesuffix("="), owners[-1] if owners else "")

    def as_defined(self, code: CodeFiles) -> "AskedName":
        """People write `@decorator`, `macro!` and `$field`, and a file may store `é` decomposed."""
        spellings = (self.name, self.name.strip("@$!"), unicodedata.normalize("NFD", self.name))
        return self._replace(name=next(filter(code.defining, spellings), self.name))


class TargetFinder:
    """Finds the definitions in the graph that one query is about."""

    def __init__(self, resolver: Resolver, symbol: AskedName) -> None:
        self._resolver = resolver
        self._symbol = symbol

    def anywhere(self) -> list[Def]:
        named = self._named(self._symbol.name)
        if not self._symbol.owner:
            return named
        if self._symbol.owner == self._symbol.name:
            named = self._resolver.files.defining(self._symbol.name)  # `Cart.Cart`
            return [each for each in named if each.is_constructor] or self._owned(named)
        return self._owned(named) or self._inherited()

    def behind_alias(self) -> list[Def]:
        """What the name stands for, if only imports give it."""
        files, name = self._resolver.files, self._symbol.name
        holding = () if self._symbol.owner else files.holding(name, EVERY_PATH)
        found = [
            each
            for stored, _ in islice(holding, _FILES_TRIED_FOR_ALIAS)
            if (file := files.parsed(stored.segment, stored.number))
            for binding in file.named(name)
            if binding.kind == facts.IMPORT
            for each in self._resolver.imports.follow(Def(file, binding))
        ]
        return self._completed([each for each in found if isinstance(each, Def)])

    def under(self, folder: str) -> list[Def]:
        return [each for each in self.anywhere() if each.file.path.startswith(f"{folder}/")]

    def in_file(self, file: CodeFile) -> list[Def]:
        """What the file defines, or else what its uses of the name lead to."""
        defined = [each for each in self.anywhere() if each.file is file]
        return self._completed(defined) or self._meant(file, 0, len(file.text))

    def on_line(self, file: CodeFile, start: int, end: int) -> list[Def] | None:
        """None if the line neither holds the name nor lies within a definition of it."""
        if word_pattern(self._symbol.name).search(file.text, start, end):
            return self._meant(file, start, end)
        named = [Def(file, each) for each in file.named(self._symbol.name)]
        near = [
            each for each in named if each.binding.start < end + 200 and each.binding.end > start
        ]
        return self._completed([each for each in near if each.binding.body][:1]) or None

    def _meant(self, file: CodeFile, start: int, end: int) -> list[Def]:
        name = self._symbol.name
        bound = [Def(file, each) for each in file.named(name) if start <= each.at < end]
        if defined := [each for each in bound if each.binding.kind not in _MENTIONS]:
            # `def __init__(self, name): self.name = name` holds a field and a local.
            shared = [each for each in defined if each.binding.kind != facts.LOCAL]
            return self._completed(shared or defined)
        found: list[Entity] = [e for each in bound for e in self._resolver.imports.follow(each)]
        for match in word_pattern(name).finditer(file.text, start, end):
            if not bound and file.is_code(match.start()):
                found += readings_of(self._resolver, file, *match.span())[-1].entities
        used = [each for each in found if isinstance(each, Def)]
        return self._completed((self._symbol.owner and self._owned(used)) or used)

    def _completed(self, picked: list[Def]) -> list[Def]:
        """Adds the other places that define or declare the same things."""
        return list(dict.fromkeys(each for one in picked for each in self._parts(one)))

    def _parts(self, picked: Def) -> Iterator[Def]:
        resolver, file, binding = self._resolver, picked.file, picked.binding
        is_shared = file.language.reopens or file.language.family in ("c", "go")
        others = (
            resolver.files.defining(binding.name) if is_shared and not is_private(picked) else []
        )
        others = others + [Def(picked.file, each) for each in picked.file.named(binding.name)]
        for each in [picked, *others]:
            is_same = resolver.identity(each) == resolver.identity(picked)
            if (is_same or self._declares(each, picked)) and each.binding.kind not in _MENTIONS:
                yield each

    def _declares(self, one: Def, other: Def) -> bool:
        """Whether either is the other's prototype in C or C++."""
        kinds, chooser = {one.binding.kind, other.binding.kind}, self._resolver.chooser
        if "declaration" not in kinds or kinds & (facts.TYPE_KINDS | {"macro", facts.LOCAL}):
            return False
        name_of = self._resolver.namespaces.name_of
        return (
            one.file.language.family == other.file.language.family == "c"
            and (one.file is other.file or not is_private(one))
            and name_of(one.file, one.binding.scope) == name_of(other.file, other.binding.scope)
            and chooser.is_same_overload(one, other)
        )

    def _named(self, name: str) -> list[Def]:
        return [
            each
            for each in self._resolver.files.defining(name)
            if each.binding.kind != facts.CONSTRUCTOR
            and (each.binding.kind != "namespace" or each.file.language.files_are_modules)
        ]

    def _owned(self, named: list[Def]) -> list[Def]:
        return list(filter(self._is_owned, named))

    def _is_owned(self, definition: Def) -> bool:
        file, owner = definition.file, self._symbol.owner
        if definition.owner_name:
            return definition.owner_name == owner
        return owner in _WORD.findall(f"{file.path} {file.package}")

    def _inherited(self) -> list[Def]:
        """`Sub.name`, where only an ancestor defines it."""
        found: list[Entity] = []
        for owner in self._named(self._symbol.owner):
            step = Step(self._symbol.name, 0, Use.ANY, "::")
            found += self._resolver.walk([owner], owner.file, [step, step])
        return self._completed([each for each in found if isinstance(each, Def)])

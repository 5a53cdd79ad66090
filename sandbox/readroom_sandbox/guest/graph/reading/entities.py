"""What a name or an expression can stand for."""

from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

from readroom_sandbox.guest.graph.facts import (
    CALLABLE_KINDS,
    CONSTRUCTOR,
    LOCAL,
    TYPE_KINDS,
    Binding,
    Range,
)
from readroom_sandbox.guest.graph.reading.code_file import CodeFile

# Variables, imports and base classes are followed this far, which keeps within Python's stack.
DEEPEST = 20


class Def(Struct, frozen=True, gc=False):
    """A binding, with its file."""

    file: CodeFile
    binding: Binding

    @property
    def is_member(self) -> bool:
        return self.file.holds_members(self.binding.scope) and self.binding.kind != LOCAL

    @property
    def is_callable(self) -> bool:
        return self.binding.kind in CALLABLE_KINDS

    @property
    def is_type(self) -> bool:
        return self.binding.kind in TYPE_KINDS

    @property
    def is_constructor(self) -> bool:
        is_named_so = self.binding.name == self.file.language.constructor
        return self.binding.kind == CONSTRUCTOR or (is_named_so and self.is_member)

    @property
    def owner_name(self) -> str:
        """The name of the definition around it, if there is one."""
        return "".join(self.file.title(self.binding.scope)[-1:])


class CodeType:
    """A class or the like, with every scope that gives it members. Each is made once in a query."""

    def __init__(self, definition: Def | None) -> None:
        self.definition = definition
        self.scopes: dict[CodeFile, set[int]] = {}


class Module(NamedTuple):
    """A file, or a named scope in one, whose bindings others can import."""

    file: CodeFile
    scope: int = 0


class Folder(NamedTuple):
    """A Python package with no `__init__.py`."""

    path: str


class Namespace(NamedTuple):
    """A dotted name, which any file of the family may have put definitions under."""

    family: str
    name: str


class Collection(NamedTuple):
    """An array or the like, with the text that names the type of its items."""

    file: CodeFile
    item: Range


class Elsewhere(Enum):
    """What is not a definition in the snapshot."""

    UNKNOWN = auto()
    """It could be anything, including the definition that is being looked for."""
    STANDARD = auto()
    """It belongs to the language or to its standard library."""


UNKNOWN, STANDARD = Elsewhere.UNKNOWN, Elsewhere.STANDARD

Holder = CodeType | Module | Folder | Namespace | Collection | Elsewhere
"""Something whose members can be looked up."""
Entity = Def | Holder


def built_in(file: CodeFile) -> Elsewhere:
    """The type of a literal or an array, to which some languages let a repository add members."""
    return UNKNOWN if file.language.extensible else STANDARD

"""What the graph stores about one file. Every place is a byte offset in the file's text."""

from enum import IntEnum
from zlib import crc32

from msgspec import Struct

from readroom_sandbox.guest.symbols.symbol import FUNCTIONS, TYPES

Range = tuple[int, int]

# Bindings have the outline's kinds, and these.
LOCAL = "local"
OUTER = "outer"
UNPACKED = "unpacked"
IMPORT = "import"
RENAMED = "renamed"
"""The first name in `import a as b`, which no lookup finds."""
BASE = "base"
EXTENSION = "extension"
"""Adds members to a type from outside it, as a Go method or a Rust `impl` does."""
CONSTRUCTOR = "constructor"
"""One that has its type's name."""
INCLUDE = "include"

TYPE_KINDS = TYPES | {"module"}
CALLABLE_KINDS = FUNCTIONS | {"declaration", CONSTRUCTOR}
TAG_KINDS = frozenset({"struct", "union", "enum"})
VARIABLE_KINDS = frozenset({"variable", "field", "constant", LOCAL, UNPACKED})

# Bindings that no code can name start with a character that no identifier does.
WILDCARD = "*"
INCLUDES = "#"
DEFAULT = "default"


class ScopeKind(IntEnum):
    """What a scope is the inside of. Scope 0, the file, is a namespace."""

    NAMESPACE = 0
    TYPE = 1
    EXTENSION = 2
    FUNCTION = 3
    BLOCK = 4


class Binding(Struct, array_like=True, omit_defaults=True, gc=False, eq=False):
    """A name that a scope holds. It stands at `at`, in a statement from `start` to `end`."""

    name: str
    kind: str
    at: int
    start: int
    end: int
    scope: int
    body: int = 0
    """The scope that it opens, if any."""
    declared: Range | None = None
    value: Range | None = None
    items: Range | None = None
    module: str = ""
    original: str = ""
    """The name that an import takes from its module, or that a base or an alias ends with."""


class FileFacts(Struct, frozen=True, array_like=True):
    """One file's facts, laid out so that a query decodes only the bindings that it asks for.

    All but `bindings` are arrays of 32-bit numbers.
    """

    language: str
    package: str
    name_hashes: memoryview
    """One for each binding, ascending."""
    binding_starts: memoryview
    bindings: memoryview
    scope_starts: memoryview
    scopes: memoryview
    """For each scope: its end, its parent, its kind, and its binding's number plus one."""
    comments: memoryview
    """Each one's start and end, ascending. The next two are the same."""
    strings: memoryview
    imports: memoryview
    keys: memoryview
    """Pairs of a key's hash and a binding's number."""


class Key:
    """The prefixes of the keys under which other files find a binding."""

    TOP_LEVEL = ":"
    MEMBER = "."
    SUBTYPE_OF = "<"
    EXTENSION_OF = "+"
    ALIAS_OF = "="
    IMPORTER_OF = "@"
    """Followed by `module_stem`, for a default import or an include."""


def hash_of(name: str) -> int:
    return crc32(name.encode())


def bases_name(scope: int) -> str:
    return f"<{scope}"


def module_stem(path: str) -> str:
    """The word that a file's path shares with each way of importing it."""
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    return folders[-1] if stem == "index" and folders else stem

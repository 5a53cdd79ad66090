"""How each language of the graph looks names up. Its syntax is in `symbols/queries/`."""

import builtins as python_builtins
import re
import sys

from msgspec import Struct
from msgspec.structs import replace


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Language(Struct, frozen=True, eq=False):
    """The rules in which languages differ."""

    name: str
    family: str
    """Languages of one family can use each other's definitions."""
    separators: tuple[str, ...] = (".",)
    sigils: str = ""
    """Characters besides letters, digits and `_` that a name can start with."""
    selves: frozenset[str] = _words("this")
    supers: frozenset[str] = _words("super")
    constructor: str = ""
    """The method that calling a type runs."""
    makes_self: bytes = b""
    makes_base: bytes = b""
    """Patterns for the calls of a type's constructor, or its base's, that name neither."""
    files_are_modules: bool = False
    """Otherwise top-level names belong to namespaces, which many files share."""
    implicit_self: bool = False
    """A method can use its type's members by their bare names."""
    hoists: bool = False
    """A variable belongs to its whole scope, and not only to what follows it."""
    overloads: bool = False
    reopens: bool = False
    """A type can be declared in several places."""
    extensible: bool = False
    """A repository can add members to the language's own types."""
    methods_apart: tuple[str, ...] = ()
    """After these separators, a call means a method and anything else does not."""
    members_after: tuple[str, ...] = ()
    """After these separators a name is a member, and never a top-level name."""
    label: re.Pattern[bytes] | None = None
    """What follows a field's name in a literal, or an argument's name in a call.

    The group `maybe` is for what can also follow an ordinary name, and `both` for a shorthand
    that stands for the field and the name at once.
    """
    label_openers: bytes = b"("
    builtins: frozenset[str] = frozenset()
    standard: frozenset[str] = frozenset()
    """The first words of the standard library's modules."""
    wrappers: frozenset[str] = frozenset()
    """Generic types that have the members of their first argument."""
    passes: frozenset[str] = frozenset()
    """Members, unless the repository defines them, that give their receiver's type."""


_COLON = re.compile(rb":(?!:)")
_EQUALS = re.compile(rb" ?=(?![=>])")
_COLON_OR_SHORTHAND = re.compile(rb"\??:(?!:)|(?P<both>\s*[,}])")

PYTHON = Language(
    name="python",
    family="python",
    makes_self=rb"\bcls\(",
    selves=_words("self cls"),
    constructor="__init__",
    files_are_modules=True,
    hoists=True,
    label=_EQUALS,
    builtins=frozenset(dir(python_builtins)) - _words("object type"),
    standard=sys.stdlib_module_names,
    wrappers=_words("Optional Type type ClassVar Final Annotated Awaitable"),
)
ECMASCRIPT = Language(
    name="ecmascript",
    family="ecmascript",
    makes_self=rb"\bnew this\(",
    makes_base=rb"\bsuper\(",
    sigils="$#",
    constructor="constructor",
    files_are_modules=True,
    hoists=True,
    label=_COLON_OR_SHORTHAND,
    label_openers=b"{",
    builtins=_words(
        "Array Boolean Date JSON Map Math Number Object Promise Reflect RegExp Set String Symbol "
        "console string number boolean"
    ),
    wrappers=_words("Promise Readonly Partial Required NonNullable Pick Omit"),
    passes=_words("prototype"),
)
GO = Language(
    name="go",
    family="go",
    selves=frozenset(),
    supers=frozenset(),
    label=re.compile(rb"(?P<maybe>:(?!=))"),
    label_openers=b"{",
    builtins=_words("append cap close copy delete len make new panic string int bool byte"),
)
RUST = Language(
    name="rust",
    family="rust",
    separators=(".", "::"),
    selves=_words("self Self"),
    supers=frozenset(),
    files_are_modules=True,
    extensible=True,
    methods_apart=(".",),
    members_after=(".",),
    label=_COLON_OR_SHORTHAND,
    label_openers=b"{",
    standard=_words("std core alloc"),
    wrappers=_words("Box Rc Arc Pin Option Result Cow RefCell Mutex RwLock MutexGuard Ref RefMut"),
    passes=_words(
        "await unwrap expect clone default from as_ref as_mut borrow borrow_mut lock map_err"
    ),
)
JAVA = Language(
    name="java",
    family="jvm",
    makes_self=rb"\bthis\(",
    makes_base=rb"\bsuper\(",
    separators=(".", "::"),
    sigils="$",
    implicit_self=True,
    overloads=True,
    methods_apart=("", ".", "::"),
    label=re.compile(rb"(?P<maybe> ?=(?!=))"),
    builtins=_words("String StringBuilder System Math Integer Long Double Boolean Character Class"),
    standard=_words("java javax"),
    passes=_words("this"),
)
KOTLIN = Language(
    name="kotlin",
    family="jvm",
    makes_self=rb"\bthis\(",
    makes_base=rb"\bsuper\(",
    separators=(".", "::"),
    implicit_self=True,
    overloads=True,
    extensible=True,
    label=_EQUALS,
    standard=_words("java javax kotlin"),
    passes=_words("apply also copy Companion"),
)
C = Language(
    name="c",
    family="c",
    separators=(".", "->"),
    selves=frozenset(),
    supers=frozenset(),
    members_after=(".", "->"),
)
CPP = replace(
    C,
    name="cpp",
    separators=(".", "->", "::"),
    selves=_words("this"),
    implicit_self=True,
    overloads=True,
    standard=_words("std"),
    wrappers=_words("unique_ptr shared_ptr weak_ptr optional reference_wrapper"),
)
C_SHARP = Language(
    name="c_sharp",
    family="c_sharp",
    makes_self=rb": this\(",
    makes_base=rb": base\(",
    supers=_words("base"),
    implicit_self=True,
    overloads=True,
    reopens=True,
    extensible=True,
    label=re.compile(rb":(?!:)|(?P<maybe> ?=(?![=>]))"),
    label_openers=b"({",
    wrappers=_words("Task ValueTask Nullable"),
    passes=_words("ConfigureAwait"),
)
RUBY = Language(
    name="ruby",
    family="ruby",
    makes_self=rb"(?<![\w.:])new\b",
    separators=(".", "::"),
    sigils="@$",
    selves=_words("self"),
    supers=frozenset(),
    constructor="initialize",
    implicit_self=True,
    reopens=True,
    extensible=True,
    passes=_words("new class dup clone freeze"),
)
PHP = Language(
    name="php",
    family="php",
    makes_self=rb"\bnew (?:self|static)\b",
    separators=("->", "::", "\\"),
    sigils="$",
    selves=_words("$this self static"),
    supers=_words("parent"),
    constructor="__construct",
    methods_apart=("->", "::"),
    members_after=("->", "::"),
    label=_COLON,
)
SWIFT = Language(
    name="swift",
    family="swift",
    makes_self=rb"\bSelf\(",
    selves=_words("self Self"),
    constructor="init",
    implicit_self=True,
    overloads=True,
    extensible=True,
    label=_COLON,
)

LANGUAGES = {
    each.name: each
    for each in (PYTHON, ECMASCRIPT, GO, RUST, JAVA, KOTLIN, C, CPP, C_SHARP, RUBY, PHP, SWIFT)
}


def language_of(queries: str) -> Language | None:
    """The language of a grammar with these queries, the last of which is the most specific."""
    return next((LANGUAGES[n] for n in reversed(queries.split()) if n in LANGUAGES), None)

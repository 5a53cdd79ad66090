"""The `references` tool, which answers from the code graph, and its result."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from readroom_sandbox.protocol.tools import (
    Definition,
    Line,
    Offset,
    PathFilter,
    RepoPath,
    Searched,
)
from readroom_sandbox.protocol.wire import Call, Span

ReferenceKind = Literal["call", "import", "implementation", "use", "text"]


class Reference(Struct, frozen=True, omit_defaults=True):
    """A line that refers to the symbol, or may."""

    path: str
    line: int
    text: str
    within: str
    """The definition that the line is in, as `Owner.name`. Empty at a file's top level."""
    kind: ReferenceKind
    """`text` is a whole-word match in a string, or in a file that the graph does not cover."""
    certain: bool
    """Scope, imports or a known type lead to the definition. Otherwise only the name does."""
    callee: str = ""
    definition: Span | None = None
    """Where a callee is defined, or the block that makes a type an implementation."""
    extracted: bool = False


class ReferenceList(Searched, frozen=True):
    """A symbol's definitions, and one page of its references with the certain ones first."""

    definitions: list[Definition]
    references: list[Reference]
    total: int
    total_certain: int
    complete: bool
    next_offset: int | None = None
    notes: list[str] = field(default_factory=list)
    """Whatever else limits what the result means."""

    def spans(self) -> list[Span]:
        shown: list[Definition | Reference] = [*self.definitions, *self.references]
        return [Span(each.path, each.line, each.line) for each in shown]

    def names(self) -> list[str]:
        return super().names() + [
            each.definition.path for each in self.references if each.definition
        ]

    def found_something(self) -> bool:
        return bool(self.references)


class References(Call[ReferenceList], frozen=True, tag="references"):
    """Find who uses, calls or implements a symbol, or what it calls."""

    result = ReferenceList
    symbol: Annotated[str, Meta(min_length=1, max_length=500, description="name or Owner.name")]
    kind: Literal["all", "calls", "implementations", "callees"] = "all"
    path: Annotated[RepoPath, Meta(description="Where it is defined")] = ""
    line: Line | None = None
    under: PathFilter = ""
    max_results: Annotated[int, Meta(ge=1, le=1000)] = 100
    offset: Offset = 0

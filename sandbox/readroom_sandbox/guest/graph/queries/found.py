"""A place that a query has found, before it is given its line and its text."""

from enum import IntEnum

from msgspec import Struct

from readroom_sandbox.guest.graph.reading.code_files import StoredFile
from readroom_sandbox.guest.graph.reading.entities import Def
from readroom_sandbox.protocol.references import ReferenceKind


class Verdict(IntEnum):
    """How surely a place refers to the symbol."""

    NO = 0
    POSSIBLE = 1
    CERTAIN = 2


Outcome = tuple[ReferenceKind, Verdict]


class Found(Struct, frozen=True, gc=False):
    """A reference, at a byte offset."""

    file: StoredFile
    at: int
    kind: ReferenceKind
    certain: bool
    callee: str = ""
    definition: Def | None = None

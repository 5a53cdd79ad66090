"""A place that a query has found, before it is given its line and its text."""

from msgspec import Struct

from readroom_sandbox.guest.graph.code_files import StoredFile
from readroom_sandbox.guest.graph.entities import Def
from readroom_sandbox.protocol.references import ReferenceKind


class Found(Struct, frozen=True, gc=False):
    """A reference, at a byte offset."""

    file: StoredFile
    at: int
    kind: ReferenceKind
    certain: bool
    callee: str = ""
    definition: Def | None = None

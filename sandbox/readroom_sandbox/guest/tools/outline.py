"""`outline`: lists a file's definitions, or finds where a symbol is defined."""

from msgspec.structs import replace

from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.search.scope import scope_of
from readroom_sandbox.protocol.tools import Definitions, Outline


def execute(call: Outline, snapshot: MountedSnapshot) -> Definitions:
    result = snapshot.shared(Ranking.open).outline(call)
    if call.path or result.definitions:
        return result
    return replace(result, left_out=scope_of(snapshot).left_out.describe(call.symbol))

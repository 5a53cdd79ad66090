"""`find_code`: ranks passages for plain words or a symbol."""

from msgspec.structs import replace

from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.search.scope import scope_of
from readroom_sandbox.protocol.tools import FindCode, Passages


def execute(call: FindCode, snapshot: MountedSnapshot) -> Passages:
    scope = scope_of(snapshot, call.path)
    result = snapshot.shared(Ranking.open).find(call, scope.paths)
    return replace(result, left_out=scope.left_out.describe(call.query, exhaustive=False))

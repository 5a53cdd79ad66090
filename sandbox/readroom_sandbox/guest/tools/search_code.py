"""`search_code`: finds the lines that hold exact text or match a regex."""

from msgspec.structs import replace

from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.search.reader import SearchIndex
from readroom_sandbox.guest.search.scope import scope_of
from readroom_sandbox.protocol.tools import SearchCode, SearchResult


def execute(call: SearchCode, snapshot: MountedSnapshot) -> SearchResult:
    scope = scope_of(snapshot, call.path, call.exclude, call.language)
    result = snapshot.shared(SearchIndex.open).search(call, scope.paths)
    return replace(result, left_out=scope.left_out.describe(call.query))

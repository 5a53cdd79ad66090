"""`search_code`: finds the lines that hold exact text or match a regex."""

from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.search.reader import SearchIndex
from readroom_sandbox.protocol.tools import SearchCode, SearchResult


def execute(call: SearchCode, snapshot: MountedSnapshot) -> SearchResult:
    return snapshot.shared(SearchIndex.open).search(call)

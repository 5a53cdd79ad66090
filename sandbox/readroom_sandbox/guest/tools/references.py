"""`references`: who uses, calls or implements a symbol, and what it calls."""

from collections.abc import Callable
from functools import lru_cache

from msgspec.structs import replace

from readroom_sandbox.guest.graph.queries.pages import ReferencePages
from readroom_sandbox.guest.graph.queries.query import GraphQuery
from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.search.live import LiveBlocks
from readroom_sandbox.guest.search.scope import scope_of
from readroom_sandbox.protocol.references import ReferenceList, References


def execute(call: References, snapshot: MountedSnapshot) -> ReferenceList:
    pages = snapshot.shared(_latest_query)(replace(call, offset=0, max_results=1))
    left_out = scope_of(snapshot, call.under).left_out.describe(call.symbol)
    return replace(pages.page(call.offset, call.max_results), left_out=left_out)


def _latest_query(snapshot: MountedSnapshot) -> Callable[[References], ReferencePages]:
    """Keeps one query's results, for its next pages."""

    def run(call: References) -> ReferencePages:
        paths = scope_of(snapshot, call.under).paths
        query = GraphQuery(call, snapshot.files, snapshot.shared(LiveBlocks.open), paths)
        return ReferencePages(call, query, snapshot.shared(Ranking.open))

    return lru_cache(maxsize=1)(run)

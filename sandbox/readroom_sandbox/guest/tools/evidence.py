"""`evidence`: chooses the lines that go into the first prompt for a question."""

from msgspec.structs import replace

from readroom_sandbox.guest.evidence.gather import gather
from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.search.scope import scope_of
from readroom_sandbox.protocol.evidence import Evidence, GatherEvidence


def execute(call: GatherEvidence, snapshot: MountedSnapshot) -> Evidence:
    evidence = gather(snapshot.shared(Ranking.open), call)
    left_out = scope_of(snapshot).left_out.describe(call.question, exhaustive=False)
    is_wanted = left_out and (left_out.notable or not evidence.found_something())
    return replace(evidence, left_out=left_out) if is_wanted else evidence

"""`evidence`: chooses the lines that go into the first prompt for a question."""

from readroom_sandbox.guest.evidence.gather import gather
from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.protocol.evidence import Evidence, GatherEvidence


def execute(call: GatherEvidence, snapshot: MountedSnapshot) -> Evidence:
    return gather(snapshot.shared(Ranking.open), call)

"""`find_code`: ranks passages for plain words or a symbol."""

from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.protocol.tools import FindCode, Passages


def execute(call: FindCode, snapshot: MountedSnapshot) -> Passages:
    return snapshot.shared(Ranking.open).find(call)

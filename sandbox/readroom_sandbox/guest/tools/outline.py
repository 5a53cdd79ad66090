"""`outline`: lists a file's definitions, or finds where a symbol is defined."""

from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.protocol.tools import Definitions, Outline


def execute(call: Outline, snapshot: MountedSnapshot) -> Definitions:
    return snapshot.shared(Ranking.open).outline(call)

"""`recognize_lines`: says which of some texts occur in the snapshot."""

from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.search.reader import SearchIndex
from readroom_sandbox.protocol.evidence import KnownLines, RecognizeLines


def execute(call: RecognizeLines, snapshot: MountedSnapshot) -> KnownLines:
    return snapshot.shared(SearchIndex.open).recognize(call)

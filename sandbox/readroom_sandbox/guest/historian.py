"""A historian: it has nothing mounted, and knows only the versions that it is sent."""

from readroom_sandbox.guest.past.blame import Blamer
from readroom_sandbox.guest.past.messages import describe
from readroom_sandbox.guest.past.patches import Comparer
from readroom_sandbox.guest.past.versions import Versions
from readroom_sandbox.guest.serving import Handlers
from readroom_sandbox.protocol.history import (
    CompareFiles,
    DescribeCommits,
    FindRenames,
    FinishBlame,
    StartBlame,
    TraceLines,
)


def handlers() -> Handlers:
    versions = Versions()
    blamer, comparer = Blamer(versions), Comparer(versions)
    return {
        DescribeCommits: describe,
        FindRenames: comparer.find_renames,
        CompareFiles: comparer.compare,
        StartBlame: blamer.start,
        TraceLines: blamer.trace,
        FinishBlame: blamer.finish,
    }

"""The role of a history sandbox. It has nothing mounted, and knows only what it is sent."""

from readroom_sandbox.guest.history.blame import Blamer
from readroom_sandbox.guest.history.messages import describe
from readroom_sandbox.guest.history.patches import Comparer
from readroom_sandbox.guest.history.versions import Versions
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

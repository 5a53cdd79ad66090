"""The history sandbox: diffs, blames and describes commits. It sees only what it is sent."""

from readroom_sandbox.guest.history.blame import Blamer
from readroom_sandbox.guest.history.messages import describe
from readroom_sandbox.guest.history.patches import FileComparer
from readroom_sandbox.guest.history.versions import VersionCache
from readroom_sandbox.guest.serving import Handlers, handlers_for


def handlers() -> Handlers:
    versions = VersionCache()
    blamer, comparer = Blamer(versions), FileComparer(versions)
    return handlers_for(
        describe,
        comparer.find_renames,
        comparer.compare,
        blamer.start,
        blamer.trace,
        blamer.finish,
    )

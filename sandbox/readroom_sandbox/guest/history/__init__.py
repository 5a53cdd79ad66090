"""The role of a history sandbox. It has nothing mounted, and knows only what it is sent."""

from readroom_sandbox.guest.history.blame import Blamer
from readroom_sandbox.guest.history.messages import describe
from readroom_sandbox.guest.history.patches import Comparer
from readroom_sandbox.guest.history.versions import Versions
from readroom_sandbox.guest.serving import Handlers, handlers_for


def handlers() -> Handlers:
    versions = Versions()
    blamer, comparer = Blamer(versions), Comparer(versions)
    return handlers_for(
        describe,
        comparer.find_renames,
        comparer.compare,
        blamer.start,
        blamer.trace,
        blamer.finish,
    )

"""`highlight`: gives the syntax colours of a file's lines, for the web app."""

from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.presenting.colours import Highlighter
from readroom_sandbox.protocol.presentation import Colours, Highlight


def execute(call: Highlight, snapshot: MountedSnapshot) -> Colours:
    return snapshot.shared(Highlighter).highlight(call)

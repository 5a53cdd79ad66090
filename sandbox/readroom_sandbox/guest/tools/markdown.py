"""`markdown`: parses an answer's markdown, for the web app."""

from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.presenting.markdown import render
from readroom_sandbox.protocol.presentation import MarkdownDocument, RenderMarkdown


def execute(call: RenderMarkdown, _: MountedSnapshot) -> MarkdownDocument:
    return render(call)

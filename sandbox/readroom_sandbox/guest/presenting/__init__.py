"""Colours and markdown for the web app. Other sessions never pay for loading their libraries."""

import functools
from collections.abc import Callable

from readroom_sandbox.guest.files import Files
from readroom_sandbox.guest.serving import Handlers
from readroom_sandbox.protocol.presentation import (
    Colours,
    Highlight,
    MarkdownDocument,
    RenderMarkdown,
)


def handlers(files: Files) -> Handlers:
    @functools.cache
    def highlighter() -> Callable[[Highlight], Colours]:
        from readroom_sandbox.guest.presenting.colours import Highlighter

        return Highlighter(files).highlight

    return {Highlight: lambda call: highlighter()(call), RenderMarkdown: _render}


def _render(call: RenderMarkdown) -> MarkdownDocument:
    from readroom_sandbox.guest.presenting.markdown import render

    return render(call)

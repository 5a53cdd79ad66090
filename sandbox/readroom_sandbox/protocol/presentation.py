"""Calls that lay text out for the web app. Like the tools, they parse it inside the sandbox."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from readroom_sandbox.protocol.tools import Line, RepoPath
from readroom_sandbox.protocol.wire import Call, Result, Span

Colour = Literal["", "comment", "keyword", "string", "constant", "function", "type", "tag"]
Runs = list[tuple[Colour, int]]
"""One line's colours, each with its length in UTF-16 units, which is how browsers count."""

Tag = Literal[
    "p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "hr", "br",
    "ul", "ol", "li", "em", "strong", "s", "code", "pre",
    "table", "thead", "tbody", "tr", "th", "td",
]  # fmt: skip


class Colours(Result, frozen=True):
    """The colours of some lines. They stop short if the file is too large or slow to lex."""

    path: str
    start_line: int
    lines: list[Runs]

    def spans(self) -> list[Span]:
        end_line = self.start_line + len(self.lines) - 1
        return [Span(self.path, self.start_line, end_line)] if self.lines else []


class Highlight(Call[Colours], frozen=True, tag="highlight"):
    """Gives the syntax colours of some lines of a file."""

    result = Colours
    path: RepoPath
    start_line: Line = 1
    count: Annotated[int, Meta(ge=1, le=1000)] = 500


class Element(Struct, frozen=True, omit_defaults=True):
    """One element of parsed markdown. None can name an address, so none causes a request."""

    tag: Tag
    children: "list[Element | str]" = []
    start: int | None = None
    """An ordered list's first number."""
    colours: list[Runs] = []
    """For each line of a `pre`."""


class MarkdownDocument(Result, frozen=True):
    """Markdown as a tree of safe elements."""

    blocks: list[Element]


class RenderMarkdown(Call[MarkdownDocument], frozen=True, tag="markdown"):
    """Parses markdown, and colours its code."""

    result = MarkdownDocument
    text: Annotated[str, Meta(max_length=100_000)]

"""An answer's markdown as a tree of harmless elements. HTML, links and images become text."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, pairwise
from typing import cast

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from readroom_sandbox.guest.presenting.budget import within_budget
from readroom_sandbox.guest.presenting.colours import colour_snippet
from readroom_sandbox.protocol.presentation import Element, MarkdownDocument, RenderMarkdown, Tag


def render(call: RenderMarkdown) -> MarkdownDocument:
    """A text that is too slow or too deeply nested comes back as it is."""
    # A reference's definition would vanish from the text, and an entity would change it.
    parser = MarkdownIt("js-default").disable(["reference", "entity", "autolink"])
    blocks = [Element("p", [call.text])]
    with within_budget(), suppress(RecursionError):
        blocks = list(map(_element, SyntaxTreeNode(parser.parse(call.text)).children))
    return MarkdownDocument(blocks)


def _element(node: SyntaxTreeNode) -> Element:
    if node.type in ("fence", "code_block"):
        code, language = node.content.removesuffix("\n"), node.info.strip().partition(" ")[0]
        return Element("pre", [code], colours=colour_snippet(code, language))
    if node.type == "code_inline":
        return Element("code", [node.content])
    start = node.attrs.get("start")
    tag = cast(Tag, node.tag)
    return Element(tag, _contents(node), None if start is None else int(start))


def _contents(parent: SyntaxTreeNode) -> list[Element | str]:
    """Joins neighbouring texts, so that a path is one string wherever it is cited."""
    pairs = pairwise([None, *parent.children])
    parts = (part for before, node in pairs if node for part in _parts(node, before) if part != "")
    joined: list[Element | str] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        members = list(run)
        joined += ["".join(map(str, members))] if is_text else members
    return joined


def _parts(node: SyntaxTreeNode, before: SyntaxTreeNode | None) -> Iterator[Element | str]:
    if node.type in ("text", "text_special"):
        yield node.content
    elif node.type == "inline" or node.hidden:
        yield from _contents(node)
    elif node.type in ("link", "image"):
        target = node.attrs.get("href", node.attrs.get("src"))
        is_code = _ends_in_a_word(before)  # As in handlers[name](argument).
        yield from ("[" * is_code, *_contents(node), f"{']' if is_code else ' '}({target})")
    elif node.type in ("em", "strong") and ("_" in node.markup or _ends_in_a_word(before)):
        yield from (node.markup, *_contents(node), node.markup)  # As in __init__.py or 60*60*24.
    else:
        yield _element(node)


def _ends_in_a_word(node: SyntaxTreeNode | None) -> bool:
    last = node.content[-1:] if node and node.type == "text" else ""
    return last.isascii() and last.isalnum()

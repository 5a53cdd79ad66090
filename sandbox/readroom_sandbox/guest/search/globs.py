"""Translates a glob to a regex over one path."""

import re
from collections.abc import Callable, Iterator

from readroom_sandbox.guest.search.syntax import escape, in_any_form

ANYTHING = r"[^\x00]*"

_TOKEN = re.compile(
    r"(?P<stars>\*\*/|\*+|\?)|(?P<group>\[\]\]|\[[^\]/]+\]|\{[^{}]*\})"
    r"|\\(?P<escaped>[][(){}*?])|(?P<text>[^*?[{\\]+|.)",
    re.DOTALL,
)
_WILDCARDS = {"**/": rf"(?:{ANYTHING}/)?", "*": r"[^/\x00]*", "?": r"[^/\x00]"}


def has_wildcards(text: str) -> bool:
    return not set(text).isdisjoint("*?[{")


def translate(glob: str, is_in_a_name: Callable[[str], bool]) -> str:
    """Brackets that some file has in its name, such as a route's `[slug]`, are plain text."""
    return "".join(_translated(glob, is_in_a_name))


def _translated(glob: str, is_in_a_name: Callable[[str], bool]) -> Iterator[str]:
    for token in _TOKEN.finditer(glob):
        text = token["escaped"] or token[0]
        if token["stars"]:
            yield _WILDCARDS.get(text, ANYTHING)
        elif not token["group"] or is_in_a_name(text):
            yield in_any_form(text)
        elif text.startswith("{"):
            choices = (translate(each.strip(), is_in_a_name) for each in text[1:-1].split(","))
            yield f"(?:{'|'.join(choices)})"
        else:
            yield _set(text[1:-1])


def _set(inside: str) -> str:
    negated = inside.startswith(("!", "^"))
    members = "-".join(map(escape, inside[negated:].split("-")))
    return rf"[[{'^' * negated}{members}]&&[^/\x00]]"

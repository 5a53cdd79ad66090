"""Judges a word that is in a comment, a string or a component's template."""

import re
from functools import lru_cache

from readroom_sandbox.guest.graph.languages import RUBY, RUST
from readroom_sandbox.guest.graph.queries.found import Outcome, Verdict
from readroom_sandbox.guest.graph.reading.code_file import CodeFile, span_around
from readroom_sandbox.guest.symbols.components import scripts_and_comments

# A string such as "app.views.index" or "Cart | None" may name code. A sentence or a path does not.
_NAME_LIKE = re.compile(rb"[\"'`:]*(?:[\w.:#@$\\\[\]?!]|, | \| ){1,200}[\"'`]*")
_EVENT = re.compile(rb"""(?:@|\bon)[\w:.-]+=["{]\Z""")
_CALLED = re.compile(rb"\w+\(")
_COMPONENTS = (".vue", ".svelte")


def outside_code(file: CodeFile, word: str, at: int) -> Outcome | None:
    """None if the word is in code."""
    if file.path.endswith(_COMPONENTS) and (outcome := _in_template(file, at)):
        return outcome
    if file.is_code(at):
        return None
    string, end = span_around(file.strings, at), at + len(word.encode())
    if string is None:
        return "text", Verdict.NO
    if file.language is RUBY and file.read(at - 2, at) == b"&:":
        return "call", Verdict.POSSIBLE
    is_formatted = file.read(at - 1, at) + file.read(end, end + 1) in (b"{}", b"{:")
    is_name = _NAME_LIKE.fullmatch(file.text, *string) or (file.language is RUST and is_formatted)
    return "text", Verdict(bool(is_name))


def _in_template(file: CodeFile, at: int) -> Outcome | None:
    for is_script, start, end in _parts(file):
        if start <= at < end:
            return None if is_script else ("text", Verdict.NO)
    return "call" if _is_handler(file, at) else "text", Verdict.POSSIBLE


def _is_handler(file: CodeFile, at: int) -> bool:
    """As in `@click="save"`, `on:click={save}` or `{{ total() }}`."""
    return bool(_EVENT.search(file.read(at - 40, at)) or _CALLED.match(file.text, at))


@lru_cache(maxsize=1)
def _parts(component: CodeFile) -> list[tuple[bool, int, int]]:
    return list(scripts_and_comments(component.text.tobytes()))

"""Syntax highlighting with Pygments.

The result holds colours and lengths but no text, so a faulty lexer cannot change what is shown.
"""

import functools
import os
from collections.abc import Iterator
from itertools import islice

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Token, _TokenType, is_token_subtype
from pygments.util import ClassNotFound

from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.presenting.budget import within_budget
from readroom_sandbox.protocol.presentation import Colour, Colours, Highlight, Runs

MAX_FILE_BYTES = 2 * 2**20
MAX_RUNS_IN_A_LINE = 200
FILES_KEPT = 2

# The first that holds a token's type wins.
_COLOURS: dict[_TokenType, Colour] = {
    Token.Comment.Preproc: "keyword",
    Token.Comment.PreprocFile: "string",
    Token.Comment: "comment",
    Token.Keyword.Constant: "constant",
    Token.Keyword.Type: "type",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.Number: "constant",
    Token.Name.Builtin: "constant",
    Token.Name.Constant: "constant",
    Token.Name.Attribute: "constant",
    Token.Name.Function: "function",
    Token.Name.Decorator: "function",
    Token.Name.Class: "type",
    Token.Name.Exception: "type",
    Token.Name.Tag: "tag",
    Token.Generic.Heading: "constant",
    Token.Generic.Subheading: "constant",
    Token.Generic.Inserted: "tag",
    Token.Generic.Deleted: "keyword",
}


class Highlighter:
    """Highlights files. Each is lexed from its top, and only as far as has been asked for."""

    def __init__(self, snapshot: MountedSnapshot) -> None:
        self._files = snapshot.files
        self._progress = functools.lru_cache(maxsize=FILES_KEPT)(self._begin)

    def highlight(self, call: Highlight) -> Colours:
        path = self._files.resolve(call.path)
        done, rest = self._progress(path)
        end = call.start_line + call.count - 1
        with within_budget():
            done.extend(islice(rest, max(end - len(done), 0)))
        return Colours(path, call.start_line, done[call.start_line - 1 : end])

    def _begin(self, path: str) -> tuple[list[Runs], Iterator[Runs]]:
        if os.path.getsize(self._files.location(path)) > MAX_FILE_BYTES:
            return [], iter(())
        try:
            return [], _lines(get_lexer_for_filename(path), self._files.text(path))
        except ClassNotFound:
            return [], iter(())


def colour_snippet(text: str, language: str) -> list[Runs]:
    try:
        return list(_lines(get_lexer_by_name(language, startinline=True), text))
    except ClassNotFound:
        return []


def _lines(lexer: Lexer, text: str) -> Iterator[Runs]:
    runs: Runs = []
    # `get_tokens` would drop blank lines at the top, and end a line at a lone carriage return.
    for _, kind, value in lexer.get_tokens_unprocessed(text.removesuffix("\n") + "\n"):
        *ended, rest = value.split("\n")
        for piece in ended:
            _extend(runs, _colour(kind), piece)
            yield runs
            runs = []
        _extend(runs, _colour(kind), rest)


def _extend(runs: Runs, colour: Colour, text: str) -> None:
    if text and len(runs) < MAX_RUNS_IN_A_LINE:
        length = len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
        if runs and runs[-1][0] == colour:
            length += runs.pop()[1]
        runs.append((colour, length))


@functools.cache
def _colour(kind: _TokenType) -> Colour:
    return next((_COLOURS[parent] for parent in _COLOURS if is_token_subtype(kind, parent)), "")

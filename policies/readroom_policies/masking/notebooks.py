"""Finds the secrets in a Jupyter notebook, whose cells and outputs are texts inside JSON strings.

Each text is decoded and read as a file would be. Where the JSON itself is shown, as a broken
notebook's is, what is found is then traced back to it.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from readroom_policies.masking.rules import CharRange, ScannedText, compiled

Finder = Callable[[ScannedText], list[CharRange]]

_STRING = r'"(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_GAP = r"[ \t\n]*"
_PART = (
    r'"(cell_type|source|input|text|text/(?:plain|html|markdown)|traceback|evalue)"'
    rf"{_GAP}:{_GAP}(?:\[{_GAP})?({_STRING}(?:{_GAP},{_GAP}{_STRING})*{_GAP}\]|{_STRING})"
)
_COLOUR = r"\\u001[bB]\[[\d;]*m"
_CHARACTER = re.compile(rf"({_COLOUR})|\\u....|\\.|.")
_NO_CHARACTER = re.compile(rf"(\\\\)|(\\u[dD][89a-fA-F]..)|{_COLOUR}")
_DECODER = json.JSONDecoder(strict=False)
_SHELL_LINE = re.compile(r"(?m)^[ \t]*[%!].*")
_SHORTEST_ECHO = 6
_MOST_ECHOES = 100


class _Text:
    """A cell's source or one of its outputs, held in one JSON string or in a list of them."""

    def __init__(self, notebook: str, span: CharRange, joint: str) -> None:
        self.notebook = notebook
        self.span = span
        self.joint = joint

    @cached_property
    def decoded(self) -> str:
        """The text with one character for each JSON escape, even half of a surrogate pair."""
        strings = self.notebook[slice(*self.span)].removesuffix("]")
        if "\\u" in strings:
            strings = _NO_CHARACTER.sub(
                lambda found: found[1] or "\ufffd" * bool(found[2]), strings
            )
        return self.joint.join(_DECODER.decode(f"[{strings}]"))

    def in_notebook(self, spans: list[CharRange]) -> Iterator[CharRange]:
        """Maps spans of the decoded text to the JSON. Line ends are left out, to keep its form."""
        places = list(self._places()) if spans else []
        for start, end in spans:
            for line in re.compile(r"\S[^\r\n]*").finditer(self.decoded, start, end):
                yield from places[line.start() : line.end()]

    def _places(self) -> Iterator[CharRange]:
        for string in re.compile(_STRING).finditer(self.notebook, *self.span):
            start, end = string.start() + 1, string.end() - 1
            characters = _CHARACTER.finditer(self.notebook, start, end)
            yield from (each.span() for each in characters if not each[1])
            yield from [(end, end)] * len(self.joint)


def find(notebook: ScannedText, find_in: Finder) -> Iterator[CharRange]:
    texts = list(_texts(notebook))
    found = find_in_cells([(text.decoded, is_code) for text, is_code in texts], find_in)
    for (text, _), spans in zip(texts, found, strict=True):
        yield from text.in_notebook(spans)


def find_in_cells(texts: Sequence[tuple[str, bool]], find_in: Finder) -> list[list[CharRange]]:
    """The secrets in each of a notebook's decoded texts, which comes with whether it is code."""
    found = [list((_in_code if is_code else _in)(text, find_in)) for text, is_code in texts]
    paired = list(zip(texts, found, strict=True))
    secrets = dict.fromkeys(text[start:end] for (text, _), spans in paired for start, end in spans)
    # A cell that ends in `password` prints the value with no name beside it.
    if echoes := [each for each in secrets if len(each) >= _SHORTEST_ECHO][:_MOST_ECHOES]:
        echo = re.compile("|".join(map(re.escape, sorted(echoes, key=len, reverse=True))))
        for (text, is_code), spans in paired:
            spans += [] if is_code else [each.span() for each in echo.finditer(text)]
    return found


def _texts(notebook: ScannedText) -> Iterator[tuple[_Text, bool]]:
    """Each text, and whether it is code. This takes broken JSON too, as a merge leaves it."""
    cell_type = "code"
    for part in compiled(_PART).finditer(notebook.ascii):
        key = part.group(1)
        text = _Text(notebook.text, part.span(2), "\n" if key == b"traceback" else "")
        if key == b"cell_type":
            cell_type = text.decoded
        else:
            yield text, cell_type == "code" and key in (b"source", b"input")


def _in(text: str, find_in: Finder) -> list[CharRange]:
    return find_in(ScannedText("", text.replace("\r", "\n")))


def _in_code(text: str, find_in: Finder) -> Iterator[CharRange]:
    """Scans a code cell as Python, but `%%` cells and `%` or `!` lines as unknown syntax."""
    if text.lstrip().startswith("%%"):
        yield from _in(text, find_in)
        return
    yield from find_in(ScannedText("cell.py", text))
    for line in _SHELL_LINE.finditer(text):
        yield from ((line.start() + a, line.start() + b) for a, b in _in(line[0], find_in))

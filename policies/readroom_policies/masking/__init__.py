"""Hides the credentials in a file or a question, and leaves every line where it was.

RE2, which never backtracks, finds the places worth a look. Python reads only a bounded stretch
around each, so time is linear in the text.
"""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence

import re2

from readroom_policies.masking import assignments, blocks, idioms, notebooks, urls, vendors
from readroom_policies.masking.rules import CharRange, Rule, ScannedText, re2_options

__all__ = ["MASKER_VERSION", "REDACTED", "mask", "mask_cells"]

# Part of every snapshot's key: raise it whenever any text would be masked differently.
MASKER_VERSION = 3
REDACTED = "[REDACTED]"

_LINE_END = re.compile(r"\r\n?|\n")


def mask(path: str, text: str) -> str:
    """`path` tells the syntax. It is "" for text into which any syntax may have been pasted."""
    if "\r" not in text:
        return _masked(ScannedText(path, text))
    lines = _masked(ScannedText(path, _LINE_END.sub("\n", text))).split("\n")
    ends = [*_LINE_END.findall(text), ""]
    return "".join(line + end for line, end in zip(lines, ends, strict=True))


def mask_cells(texts: Sequence[tuple[str, bool]]) -> list[str]:
    """Masks a notebook's cells and outputs. Each comes with whether it is code."""
    found = notebooks.find_in_cells(texts, _secrets)
    return [_redacted(text, spans) for (text, _), spans in zip(texts, found, strict=True)]


def _masked(scanned: ScannedText) -> str:
    spans = _secrets(scanned)
    if scanned.path.lower().endswith(".ipynb"):
        spans += notebooks.find(scanned, _secrets)
    return _redacted(scanned.text, spans)


def _redacted(text: str, spans: list[CharRange]) -> str:
    pieces, shown_from = [], 0
    for start, end in _merge(sorted(spans)):
        pieces += [text[shown_from:start], re.sub(r"\S.*", REDACTED, text[start:end])]
        shown_from = end
    return "".join([*pieces, text[shown_from:]])


def _secrets(scanned: ScannedText) -> list[CharRange]:
    spans = [span for rule in _rules() for span in rule.find(scanned)]
    if spans and not scanned.path:
        # Try each syntax too, as one can hide another:
        # in `password: Final = "..."`, YAML's value is "Final".
        for path in ("pasted.py", "pasted.yml"):
            spans += assignments.RULE.find(ScannedText(path, scanned.text))
    return spans


class _Prefiltered:
    """A set of rules with one RE2 pass in front, so that only those that may match are run."""

    def __init__(self, *rules: Rule) -> None:
        self._rules = rules
        self._patterns = re2.Set.SearchSet(re2_options())
        for rule in rules:
            self._patterns.Add(rule.pattern)
        self._patterns.Compile()

    def find(self, scanned: ScannedText) -> Iterator[CharRange]:
        for index in self._patterns.Match(scanned.ascii) or ():
            yield from self._rules[index].find(scanned)


@functools.cache
def _rules() -> tuple[Rule | _Prefiltered, ...]:
    # Two passes beat one: RE2 builds its states as it goes, and their number multiplies.
    return (
        _Prefiltered(*vendors.RULES),
        _Prefiltered(urls.RULE, *idioms.RULES, *blocks.RULES),
        assignments.RULE,
    )


def _merge(spans: Iterable[CharRange]) -> Iterator[CharRange]:
    start = end = 0
    for next_start, next_end in spans:
        if next_start > end:
            yield start, end
            start = next_start
        end = max(end, next_end)
    yield start, end

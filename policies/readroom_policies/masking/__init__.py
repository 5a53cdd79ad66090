"""Hides the credentials in a file or a question, and leaves every line where it was.

One RE2 pass tells which rules a text could concern; only those run. RE2 never backtracks, and
Python looks only at a bounded stretch around each hit, so time is linear in the text.
"""

import functools
import re
from collections.abc import Iterable, Iterator

import re2

from readroom_policies.masking import assignments, blocks, idioms, vendors
from readroom_policies.masking.source import Rule, Source, Span, re2_options

__all__ = ["MASKER_VERSION", "REDACTED", "mask"]

# Part of every snapshot's key: raise it whenever any text would be masked differently.
MASKER_VERSION = 1
REDACTED = "[REDACTED]"

_RULES: tuple[Rule, ...] = (*vendors.RULES, *idioms.RULES, *blocks.RULES, *assignments.RULES)


def mask(path: str, text: str) -> str:
    """`path` tells the syntax, and is "" for prose. Lines end in LF."""
    source = Source(path, text)
    concerned = _prefilter().Match(source.ascii) or ()
    spans = sorted(span for index in concerned for span in _RULES[index].find(source))
    pieces, shown_from = [], 0
    for start, end in _merge(spans):
        pieces += [text[shown_from:start], re.sub(r"\S.*", REDACTED, text[start:end])]
        shown_from = end
    return "".join([*pieces, text[shown_from:]])


@functools.cache
def _prefilter() -> re2.Set:
    triggers = re2.Set.SearchSet(re2_options())
    for rule in _RULES:
        triggers.Add(rule.pattern)
    triggers.Compile()
    return triggers


def _merge(spans: Iterable[Span]) -> Iterator[Span]:
    start = end = 0
    for next_start, next_end in spans:
        if next_start > end:
            yield start, end
            start = next_start
        end = max(end, next_end)
    yield start, end

"""The text being scanned for secrets, and the kinds of rule that scan it."""

import enum
import functools
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol

import re2

from readroom_policies.masking.values import Grade, grade

CharRange = tuple[int, int]

REACH = 200  # How far a rule looks back along a line.

_CODE = (
    "c cc cjs clj cpp cs css cts cu cxx dart erl ex exs fs go gradle graphql groovy h hcl hh hpp "
    "hs java jl js jsx kt kts less lua m m4 mjs ml mm mts nim php pl pm proto py pyi pyx r rb rs "
    "s scala scss sql svelte swift tf ts tsx vb vue zig"
)
_PROSE = "adoc docx htm html ipynb markdown md mdx odt pdf po pot pptx rst tex txt"
_TRANSLATIONS = (
    r"(?i)(?:^|/)(?:locales?|i18n|l10n|lang(?:uage)?s?|translations?|values-[a-z]{2}(?:-r\w\w)?"
    r"|[\w-]+\.lproj)/|messages[_.]|\.(?:po|arb|ftl|resx|strings|xlf|xliff)$"
)


class Syntax(enum.Enum):
    """The kind of file, which decides how a value without quotes is read."""

    CODE = enum.auto()  # A value without quotes is an expression.
    CONFIG = enum.auto()  # A value without quotes is a literal.
    PROSE = enum.auto()  # It could be either, or part of a sentence.
    UNKNOWN = enum.auto()  # A question, a message or a program's output: any of them, mixed.


class ScannedText:
    """A text to find secrets in, and what its path says about its syntax."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.ascii = text.encode("ascii", "replace")  # One byte a character, so offsets agree.

    @functools.cached_property
    def syntax(self) -> Syntax:
        if not self.path:
            return Syntax.UNKNOWN
        suffix = self.path.rpartition(".")[2].lower()
        if suffix in _CODE.split():
            return Syntax.CODE
        return Syntax.PROSE if suffix in _PROSE.split() else Syntax.CONFIG

    @functools.cached_property
    def is_translation(self) -> bool:
        return re.search(_TRANSLATIONS, self.path) is not None

    def line_before(self, position: int) -> str:
        return self.text[max(0, position - REACH) : position].rpartition("\n")[2]

    def hits(
        self, pattern: str, look: Callable[["ScannedText", CharRange], list[CharRange]]
    ) -> Iterator[CharRange]:
        """Calls `look` on each match's first group and yields its spans, then resumes past them."""
        regex, position = compiled(pattern), 0
        while found := regex.search(self.ascii, position):
            spans = look(self, found.span(1))
            yield from spans
            position = max([found.end(1), *(end for _, end in spans)])


class Rule(Protocol):
    """Finds the character ranges of one kind of secret."""

    @property
    def pattern(self) -> str:
        """An RE2 expression that matches wherever the rule could find something."""

    def find(self, scanned: ScannedText) -> Iterable[CharRange]: ...


class RegexRule(NamedTuple):
    """A rule whose pattern's one group is the secret, if its grade is at least `least`."""

    pattern: str
    least: Grade = Grade.WORD

    def find(self, scanned: ScannedText) -> Iterator[CharRange]:
        for found in compiled(self.pattern).finditer(scanned.ascii):
            start, end = found.span(1)
            value = scanned.text[start:end]
            quotes = int(len(value) > 1 and value[0] == value[-1] and value[0] in "'\"")
            if grade(value[quotes : len(value) - quotes]) >= self.least:
                yield start + quotes, end - quotes


class ContextRule(NamedTuple):
    """A rule whose pattern only finds candidates. `look` reads around each to find the secret."""

    pattern: str
    look: Callable[[ScannedText, CharRange], list[CharRange]]

    def find(self, scanned: ScannedText) -> Iterator[CharRange]:
        return scanned.hits(self.pattern, self.look)


def matched(regex: re.Pattern[str], text: str, start: int = 0, end: int = sys.maxsize) -> str:
    found = regex.match(text, start, end)
    return found[0] if found else ""


@functools.cache
def compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode(), re2_options())


def re2_options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 32 << 20
    options.log_errors = False
    return options

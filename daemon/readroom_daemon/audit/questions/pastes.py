"""Tells the lines that were pasted into a question from those that its asker wrote.

A line is pasted if the snapshot holds it, or by its form: that of a diff, a listing or code.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property

from readroom_policies.masking import REDACTED

LONG_LINE_CHARS = 24
_PREFIX_CHARS = 300

_QUOTE_MARKS = re.compile(r"(?:[ \t]*>+(?=\s|$)|>+)* ?")
_FILE_NAME = r"(?:[A-Z]:)?[^\s:]*?(?:[\w\])]\.[A-Za-z]\w*|/[\w.-]+|[a-z]file)"
# What tools put before a file's line.
_GUTTER = re.compile(
    rf"""(?x)
      \s*{_FILE_NAME}(?::\d+:(?:\d+:)?|-\d+-)                                 # grep -rn
    | \s*[^\s:\d][^\s:]*:\d+:(?:\d+:)?+(?!\ \S)                               # any other name
    | (?:[^\s:]+\ ){{1,3}}{_FILE_NAME}:\d+:(?=.*\S)                           # a name with spaces
    | \s*{_FILE_NAME}:(?!\d|//|$|\ \S)                                        # grep -r
    | \^?[\da-f]{{7,40}}\ [^()]*\([^()]*\d\)\ ?                               # git blame
    | \s*\d{{1,7}}(?:\t|:(?!\d\d\b)|-(?!\d)|\ *[|\u2502\u2192]|\ (?=\ )|$)    # cat -n, grep -n
    | \s*\+|-(?![\ -])                                                        # a diff's signs
    """
)
# These could be a tool's too, but only the snapshot can tell.
_LABEL = re.compile(rf"\S+?[:-]\d+[:-]|{_FILE_NAME}:|[^\s:]+:(?! \S)")
# What people, and the lists and comments that they paste from, put there.
_ORNAMENT = re.compile(r"(?:[\s>|#*+\u2022-]|//+|\.\.\.|\d{1,7}[.):]?(?=\s))*")
_DIFF_START = re.compile(r"diff -|@@ .*@@|(?:---|\+\+\+) \S*[./]\S|\d+(?:,\d+)?[acd]\d+(?:,\d+)?$")
_IN_DIFF = re.compile(
    r"$|[ \t+<>\\@-]|index |(?:new|deleted|old) (?:file )?mode|similarity|rename "
)
_SETTING = re.compile(
    r"""(?:export |- )?(?:["']?[\w.$\[\]/-]+["']?(?:\s*[:?+]?=(?!=)|: +\S+$)"""
    r"""|["']?(?:[a-z][\w.-]*|[A-Z_\d]*_[A-Z_\d]+)["']?:(?: |$))"""
)
_CODE_MARK = re.compile(r"[=;{}<>\[\]\t]|\w\(|\S,\S+,\S")
_PLAIN_WORD = re.compile(r"""[("']?[^\W\d_]+(?:['\u2019-][^\W\d_]+)*[)"']?[.,:;!?]*""")
_UNSPACED_WORDS = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{2}")


@dataclass(frozen=True)
class QuestionLine:
    """A line of a question, split into what tools and mail put before it, and its body."""

    quote: str
    """A mail's quote marks."""
    gutter: str
    """A line number, a file's name or a diff's sign."""
    body: str

    @classmethod
    def parse(cls, text: str) -> "QuestionLine":
        quote = _start(_QUOTE_MARKS, text) if text.lstrip().startswith(">") else ""
        gutter = _start(_GUTTER, text[len(quote) :])
        return cls(quote, gutter, text[len(quote + gutter) :])

    @property
    def text(self) -> str:
        return self.quote + self.gutter + self.body

    @cached_property
    def readings(self) -> list[str]:
        """What the file's line could be, whole first."""
        bodies = self.body, _after(_LABEL, self.body)
        texts = (self.gutter + self.body, *bodies, *(_after(_ORNAMENT, each) for each in bodies))
        return list(dict.fromkeys(filter(None, map(str.strip, texts))))

    @cached_property
    def is_asked(self) -> bool:
        return self.body.rstrip().endswith(("?", "\uff1f", "\u061f"))

    @cached_property
    def is_sentence(self) -> bool:
        words = (self.gutter + self.body).split()
        plain = sum(_PLAIN_WORD.fullmatch(word) is not None for word in words)
        plain += len(_UNSPACED_WORDS.findall(self.body))
        return self.is_asked or plain >= max(4, 0.6 * len(words))

    @cached_property
    def is_code(self) -> bool:
        body = self.body.strip()
        return not self.is_sentence and bool(_SETTING.match(body) or _CODE_MARK.search(body))

    @property
    def is_indented(self) -> bool:
        return self.body.startswith(("  ", "\t"))


def pieces(text: str) -> list[str]:
    """The parts to look for in the snapshot, whose masks may be elsewhere than the question's."""
    return list(filter(None, map(str.strip, text.split(REDACTED))))


def known_reading(line: QuestionLine, known: Container[str]) -> str:
    """The most of this line that the snapshot holds as it stands."""
    readings = (each for each in line.readings if all(part in known for part in pieces(each)))
    return next(readings, "")


def pasted(lines: list[QuestionLine], known: Container[str]) -> list[bool]:
    """Takes a question's lines, and those of their readings' pieces that the snapshot holds."""
    readings = [known_reading(line, known) for line in lines]
    found = list(_in_diffs(lines))
    for at, line in enumerate(lines):
        others = [each for each in (at - 1, at + 1) if 0 <= each < len(lines)]
        found[at] |= _by_content(line, readings[at], is_alone=len(lines) == 1)
        found[at] |= _is_listed(at, lines, readings) and any(
            _is_listed(each, lines, readings) for each in others
        )
        found[at] |= _by_form(line, [lines[each] for each in others]) and not _is_opening(at, line)
    for order in (range(len(lines)), range(len(lines) - 1, -1, -1)):
        follows = False
        for at in order:
            belongs = readings[at] or not _is_opening(at, lines[at])
            found[at] |= follows and bool(belongs) and _goes_on(lines[at], readings[at])
            follows = found[at] or (follows and not lines[at].body.strip())
    return _with_gaps_closed(lines, found)


def _in_diffs(lines: list[QuestionLine]) -> Iterator[bool]:
    """A diff of uncommitted work holds lines that no snapshot has."""
    inside = False
    for line in lines:
        text = line.gutter + line.body
        inside = bool(_DIFF_START.match(text.lstrip()) or (inside and _IN_DIFF.match(text)))
        yield inside and bool(text.strip())


def _by_content(line: QuestionLine, reading: str, *, is_alone: bool) -> bool:
    """A name or a short phrase is in most snapshots by chance."""
    if not reading or (is_alone and re.fullmatch(r"[A-Za-z_./]+(?:\(\))?", line.text)):
        return False
    if len(reading) >= LONG_LINE_CHARS or line.is_code or line.gutter:
        return True
    if line.is_asked:
        return line.is_indented or line.body.startswith(("#", "//"))
    return not (is_alone or _PLAIN_WORD.fullmatch(line.text.rstrip()))


def _is_listed(at: int, lines: list[QuestionLine], readings: list[str]) -> bool:
    """One such line may be in the snapshot by chance, but not two in a row."""
    return bool(readings[at]) and not lines[at].is_asked


def _by_form(line: QuestionLine, neighbours: list[QuestionLine]) -> bool:
    if line.is_asked:
        return False
    if line.gutter:
        is_match = re.search(r"[:-]\d+[:-]$|\t", line.gutter) and not line.is_sentence
        return bool(is_match) or line.is_code or any(each.gutter for each in neighbours)
    return line.is_code and any(each.is_code or each.is_indented for each in neighbours)


def _is_opening(at: int, line: QuestionLine) -> bool:
    """As in "explain:", which could as well be a key in YAML."""
    return at == 0 and _PLAIN_WORD.fullmatch(line.text.rstrip()) is not None


def _goes_on(line: QuestionLine, reading: str) -> bool:
    """Whether a line next to a pasted one is more of the same."""
    if line.is_asked or not line.body.strip():
        return False
    is_bare_mark = not any(map(str.isalpha, line.body))
    return bool(reading or line.gutter) or line.is_code or line.is_indented or is_bare_mark


def _with_gaps_closed(lines: list[QuestionLine], found: list[bool]) -> list[bool]:
    """A line such as "return total" reads as words, but not with pasted lines on both sides."""
    before, after = [False, *found[:-1]], [*found[1:], False]
    return [
        this or (above and below and not line.is_asked and not line.body[:1].isupper())
        for line, this, above, below in zip(lines, found, before, after, strict=True)
    ]


def _start(regex: re.Pattern[str], text: str) -> str:
    found = regex.match(text, 0, _PREFIX_CHARS)
    return found[0] if found else ""


def _after(regex: re.Pattern[str], text: str) -> str:
    return text[len(_start(regex, text)) :]

"""Reads the value that starts at a position, and says which parts of it to mask.

Each reader returns None when the value is not of its kind.
"""

import re
from collections.abc import Iterator

from readroom_policies.masking.blocks import indented_block
from readroom_policies.masking.source import REACH, CharRange, SourceText, Syntax, matched
from readroom_policies.masking.values import SAMPLE, Grade, grade, is_jumble, is_noise, oddness

_LONGEST_BLOCK = 20_000

_OPENING = re.compile(
    r"""(?:[bBrRuUfLNE@]|u8|br|rb|r#+|!!\w+ |<<)?"""
    r"""(\"\"\"|'''|\\?["']|`|&quot;|[\u201c\u2018]|(?<== )\[\[(?=\w{6})|%[qQ]\()"""
)
_BODIES = {
    '"': re.compile(r'((?:[^"\\\n]|\\.|""(?=\w))*+)"', re.DOTALL),
    "'": re.compile(r"((?:[^'\\\n]|\\.|''(?=\w))*+)'", re.DOTALL),
}
_CLOSING = {"\u201c": "\u201d", "\u2018": "\u2019", "[[": "]]", "%q(": ")", "%Q(": ")"}
_JOINED = re.compile(r"""[ \t]*+[+.]?[ \t]*+\\?\n?[ \t]*+[+.]?[ \t]*+(?=["'])""")
_LISTED = re.compile(r""",\s*(?=["'])""")
_BLOCK_SCALAR = re.compile(r"[|>][+-]?\d?[ \t]*(?=\n)|(?=\n +- )")
_HEREDOC = re.compile(r"""<<[<~-]?["']?(\w+)["']?\n""")
_WORD = re.compile(r"""(?:(?!&(?:amp;)?[a-z_]+=|;[A-Za-z ]+=|</|\]\]>|\\n)[^\s"'`])+""")
_REST_OF_LINE = re.compile(r"(?:(?![ \t]+#).)*")
_ELEMENT_TEXT = re.compile(r"[^<>\s]+(?: [^<>\s]+)+(?=</)")
_SETTING = r"[\s-]*(?:[\w.-]+(?:: +| += +|=)|(?:requirepass|masterauth|rootpw)\s+)"
_HOLDS_SETTINGS = (Syntax.CONFIG, Syntax.UNKNOWN)
_STRING_OR_COMMENT = r"""["'`#]|//|^\s*(?:/?\*|--)"""
_CODE_MARKS = r"[()\[\]{}<>\\,|]|::|=[^=]|^\*.*\*$|\$[a-z_]{3}"
_NO_IDENTIFIER = r"(?!0x)(?=.*\d)(?:[A-Za-z\d]+|[A-Za-z\d+/-]{20,}=*|[A-Za-z\d]+[!#@]\w*)"
_MEMBER = r"\$?[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]\w*)+\W*|[*&]\w+"
_CALLEE = r"[A-Za-z_$][\w.:>$-]{2,}(?=[(\[])"


def quoted(source: SourceText, start: int, least: Grade) -> list[CharRange] | None:
    span = _string(source.text, start)
    if span is None:
        return None
    value = source.text[span[0] : span[1]]
    before = source.line_before(start)
    if is_noise(value):
        return [span, *_continuations(source.text, start, span)]
    if before.count(source.text[span[0] - 1]) % 2 and re.match(r"[\s+,.;%)\]}]", value):
        return []  # That quote ended a string, as in print("password: " + word + "!").
    if source.text[start] in "f`" and re.search(r"\{[\w.\[\]()]+\}", value[:SAMPLE]):
        return []
    return [span, *_continuations(source.text, start, span)] if _grade_lines(value) >= least else []


def block_scalar(source: SourceText, start: int, least: Grade) -> list[CharRange] | None:
    """YAML's lines of text, or its list of values, under a key."""
    opening = _BLOCK_SCALAR.match(source.text, start)
    if opening is None:
        return None
    line = source.line_before(start)
    sample = source.text[opening.end() : opening.end() + SAMPLE]
    if _grade_lines(sample.lstrip("\n\t -")) < least:
        return []
    return [indented_block(source, opening.end(), len(line) - len(line.lstrip(" -")))]


def here_document(source: SourceText, start: int, least: Grade) -> list[CharRange] | None:
    opening = _HEREDOC.match(source.text, start, start + SAMPLE)
    if opening is None:
        return None
    text, start = source.text, opening.end()
    closing = re.compile(rf"\n[ \t]*{opening[1]}\b").search(text, start, start + _LONGEST_BLOCK)
    if closing is None or _grade_lines(text[start : closing.start()].lstrip()) < least:
        return []
    return [(start, closing.start())]


def bare(source: SourceText, start: int, least: Grade) -> list[CharRange]:
    """A value without quotes: the rest of a setting's line, or else one word."""
    before = source.line_before(start)
    if source.syntax in _HOLDS_SETTINGS and re.fullmatch(_SETTING, before):
        value = matched(_REST_OF_LINE, source.text, start, start + SAMPLE).rstrip()
        if grade(value) >= least and (is_noise(value) or not _is_expression(value)):
            return [(start, _end_of(source, start, value))]
    if before.endswith(">") and source.syntax in _HOLDS_SETTINGS:
        phrase = matched(_ELEMENT_TEXT, source.text, start, start + SAMPLE)
        if grade(phrase) >= least:
            return [(start, start + len(phrase))]
    value = _trim(matched(_WORD, source.text, start, start + SAMPLE), before)
    if grade(value) < least:
        return []
    if grade(value) is Grade.WORD and not _may_be_plain(source, before, start):
        return []
    return [(start, _end_of(source, start, value))] if _is_literal(source, before, value) else []


def _continuations(text: str, start: int, span: CharRange) -> Iterator[CharRange]:
    """The strings that are joined to the one at `span`, or are in a list with it."""
    in_list = text[max(0, start - REACH) : start].rstrip().endswith("[")
    while gap := (_LISTED if in_list else _JOINED).match(text, span[1] + 1, span[1] + SAMPLE):
        following = _string(text, gap.end())
        if following is None:
            return
        span = following
        is_next_key = text[span[1] + 1 : span[1] + 3].strip().startswith((":", "="))
        if is_next_key or grade(text[span[0] : span[1]]) is Grade.NONE:
            return
        yield span


def _is_literal(source: SourceText, before: str, word: str) -> bool:
    if _is_expression(word):
        return False
    if source.syntax is Syntax.CODE and not re.search(_STRING_OR_COMMENT, before):
        # Only a string of several lines could hold a literal here.
        unlike_a_name = grade(word) is Grade.RANDOM or not word.isalnum()
        return unlike_a_name and re.fullmatch(_NO_IDENTIFIER, word) is not None
    return not re.search(_CODE_MARKS, word) or is_jumble(word) or source.syntax is Syntax.UNKNOWN


def _may_be_plain(source: SourceText, before: str, start: int) -> bool:
    """A plain word counts only where it cannot be a variable or part of a sentence."""
    assigned = before.startswith("ENV ") or re.search(r"(?:\w=|>|\$\{[\w.-]+:-?)$", before)
    rest = source.text[start : start + SAMPLE]
    if source.syntax is Syntax.UNKNOWN:
        return bool(assigned or re.search(r"""[\w"'`*] *(?::|=>?|\uff1a)\**\s*$""", before))
    if re.search(r"\\n[ -]*[\w.-]+(?:: |=)$", before) and re.match(r"\w+\\[nr]", rest):
        return True  # A file's text, inside a string.
    if re.search(r"""["'][A-Z_\d]+=$""", before) and re.match(r"""\w+["']""", rest):
        return True  # An environment variable, inside a string.
    if source.syntax is Syntax.PROSE:  # A line of a sample file, inside a document.
        is_setting = re.fullmatch(r"[\s-]*(?:(?:export )?[A-Z_\d]+=|[\w.-]+: +)", before)
        return bool(is_setting and re.match(r"[a-z]+(?:\n|\Z)", rest))
    return source.syntax is Syntax.CONFIG and bool(assigned)


def _string(text: str, start: int) -> CharRange | None:
    opening = _OPENING.match(text, start, start + 16)
    if opening is None:
        return None
    quote, start = opening[1], opening.end()
    if quote in _BODIES:
        body = _BODIES[quote].match(text, start)
        return body.span(1) if body else None
    end = text.find(_CLOSING.get(quote, quote), start, start + _LONGEST_BLOCK)
    return (start, end) if end >= 0 else None


def _grade_lines(value: str) -> Grade:
    """A value of several lines is judged by its first."""
    return grade(value[:SAMPLE].strip().partition("\n")[0] if "\n" in value else value)


def _trim(word: str, before: str) -> str:
    """Leaves out the punctuation of the sentence or statement around a value."""
    if re.search(r"\$\{[\w.-]+:-?$", before):
        return word.partition("}")[0]
    return word.rstrip(".,;:?)]}\\")


def _is_expression(value: str) -> bool:
    callee = re.match(_CALLEE, value)
    if callee is not None:
        return oddness(callee[0]) < 0.35 and not is_jumble(value)
    is_member = re.fullmatch(_MEMBER, value) and not re.search(r"\d\d\W*$", value)
    return bool(is_member) and oddness(value) < 0.35


def _end_of(source: SourceText, start: int, value: str) -> int:
    """Where a value ends that was judged by a sample of its start."""
    whole = matched(_WORD, source.text, start) if len(value) > SAMPLE - 8 else ""
    return start + max(len(value), len(whole))

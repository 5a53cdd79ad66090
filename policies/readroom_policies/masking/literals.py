"""Reads the value that starts at a position, and says which parts of it to mask.

Each reader returns None when the value is not of its kind.
"""

import re
from collections.abc import Iterator

from readroom_policies.masking.blocks import indented_block
from readroom_policies.masking.rules import REACH, CharRange, ScannedText, Syntax, matched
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


def quoted(scanned: ScannedText, start: int, least: Grade) -> list[CharRange] | None:
    span = _string(scanned.text, start)
    if span is None:
        return None
    value = scanned.text[span[0] : span[1]]
    before = scanned.line_before(start)
    if is_noise(value):
        return [span, *_continuations(scanned.text, start, span)]
    if before.count(scanned.text[span[0] - 1]) % 2 and re.match(r"[\s+,.;%)\]}]", value):
        return []  # That quote ended a string, as in print("password: " + word + "!").
    if scanned.text[start] in "f`" and re.search(r"\{[\w.\[\]()]+\}", value[:SAMPLE]):
        return []
    return (
        [span, *_continuations(scanned.text, start, span)] if _grade_lines(value) >= least else []
    )


def block_scalar(scanned: ScannedText, start: int, least: Grade) -> list[CharRange] | None:
    """YAML's lines of text, or its list of values, under a key."""
    opening = _BLOCK_SCALAR.match(scanned.text, start)
    if opening is None:
        return None
    line = scanned.line_before(start)
    sample = scanned.text[opening.end() : opening.end() + SAMPLE]
    if _grade_lines(sample.lstrip("\n\t -")) < least:
        return []
    return [indented_block(scanned, opening.end(), len(line) - len(line.lstrip(" -")))]


def here_document(scanned: ScannedText, start: int, least: Grade) -> list[CharRange] | None:
    opening = _HEREDOC.match(scanned.text, start, start + SAMPLE)
    if opening is None:
        return None
    text, start = scanned.text, opening.end()
    closing = re.compile(rf"\n[ \t]*{opening[1]}\b").search(text, start, start + _LONGEST_BLOCK)
    if closing is None or _grade_lines(text[start : closing.start()].lstrip()) < least:
        return []
    return [(start, closing.start())]


def bare(scanned: ScannedText, start: int, least: Grade) -> list[CharRange]:
    """A value without quotes: the rest of a setting's line, or else one word."""
    before = scanned.line_before(start)
    if scanned.syntax in _HOLDS_SETTINGS and re.fullmatch(_SETTING, before):
        value = matched(_REST_OF_LINE, scanned.text, start, start + SAMPLE).rstrip()
        if grade(value) >= least and (is_noise(value) or not _is_expression(value)):
            return [(start, _end_of(scanned, start, value))]
    if before.endswith(">") and scanned.syntax in _HOLDS_SETTINGS:
        phrase = matched(_ELEMENT_TEXT, scanned.text, start, start + SAMPLE)
        if grade(phrase) >= least:
            return [(start, start + len(phrase))]
    value = _trim(matched(_WORD, scanned.text, start, start + SAMPLE), before)
    if grade(value) < least:
        return []
    if grade(value) is Grade.WORD and not _may_be_plain(scanned, before, start):
        return []
    return [(start, _end_of(scanned, start, value))] if _is_literal(scanned, before, value) else []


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


def _is_literal(scanned: ScannedText, before: str, word: str) -> bool:
    if _is_expression(word):
        return False
    if scanned.syntax is Syntax.CODE and not re.search(_STRING_OR_COMMENT, before):
        # Only a string of several lines could hold a literal here.
        unlike_a_name = grade(word) is Grade.RANDOM or not word.isalnum()
        return unlike_a_name and re.fullmatch(_NO_IDENTIFIER, word) is not None
    return not re.search(_CODE_MARKS, word) or is_jumble(word) or scanned.syntax is Syntax.UNKNOWN


def _may_be_plain(scanned: ScannedText, before: str, start: int) -> bool:
    """A plain word counts only where it cannot be a variable or part of a sentence."""
    assigned = before.startswith("ENV ") or re.search(r"(?:\w=|>|\$\{[\w.-]+:-?)$", before)
    rest = scanned.text[start : start + SAMPLE]
    if scanned.syntax is Syntax.UNKNOWN:
        return bool(assigned or re.search(r"""[\w"'`*] *(?::|=>?|\uff1a)\**\s*$""", before))
    if re.search(r"\\n[ -]*[\w.-]+(?:: |=)$", before) and re.match(r"\w+\\[nr]", rest):
        return True  # A file's text, inside a string.
    if re.search(r"""["'][A-Z_\d]+=$""", before) and re.match(r"""\w+["']""", rest):
        return True  # An environment variable, inside a string.
    if scanned.syntax is Syntax.PROSE:  # A line of a sample file, inside a document.
        is_setting = re.fullmatch(r"[\s-]*(?:(?:export )?[A-Z_\d]+=|[\w.-]+: +)", before)
        return bool(is_setting and re.match(r"[a-z]+(?:\n|\Z)", rest))
    return scanned.syntax is Syntax.CONFIG and bool(assigned)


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


def _end_of(scanned: ScannedText, start: int, value: str) -> int:
    """Where the value really ends, since `value` may be only a sample of its start."""
    whole = matched(_WORD, scanned.text, start) if len(value) > SAMPLE - 8 else ""
    return start + max(len(value), len(whole))

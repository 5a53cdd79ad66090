"""Reads the value that starts at a position, and says which parts of it to mask.

Each reader returns None when the value is not of its kind.
"""

import re

from readroom_policies.masking.blocks import indented_block
from readroom_policies.masking.source import Source, Span, Syntax
from readroom_policies.masking.values import SAMPLE, Grade, grade

_LONGEST_BLOCK = 20_000

_OPENING = re.compile(r"""(?:[bBrRuUfLNE@]|u8|br|rb|r#+|!!\w+ )?(\"\"\"|'''|\\?["']|`|&quot;|[“‘])""")
_BODIES = {
    '"': re.compile(r'((?:[^"\\\n]|\\.|""(?=\w))*+)"', re.DOTALL),
    "'": re.compile(r"((?:[^'\\\n]|\\.|''(?=\w))*+)'", re.DOTALL),
}
_CLOSING = {"“": "”", "‘": "’"}  # noqa: RUF001 (typed by word processors)
_JOINED = re.compile(r"""[ \t]*[+.]?[ \t]*\\?\n?[ \t]*[+.]?[ \t]*(?=["'])""")
_LISTED = re.compile(r""",\s*(?=["'])""")
_BLOCK_SCALAR = re.compile(r"[|>][+-]?\d?[ \t]*(?=\n)")
_HEREDOC = re.compile(r"""<<[<~-]?["']?(\w+)["']?\n""")
_WORD = re.compile(r"""(?:(?!&(?:amp;)?[a-z_]+=|;[A-Za-z ]+=|</|\]\]>|\\n)[^\s"'`])+""")
_REST_OF_LINE = re.compile(r"(?:(?![ \t]+#).)*")
_EXPRESSION = re.compile(
    r"[A-Za-z_]\w*(?:(?:\.|->|::)[a-z_]+\d?)+\W*|[!*&]?[a-z_]+|(?:\w+(?:\.|->|::))*[A-Za-z_]+\d*[(\[<].*"
)


def quoted(source: Source, start: int, least: Grade) -> list[Span] | None:
    span = _string(source.text, start)
    if span is None:
        return None
    value = source.text[span[0] : span[1]]
    before = source.line_before(start)
    if before.count(source.text[span[0] - 1]) % 2 and re.match(r"[\s+,.;%)\]}]", value):
        return []  # That quote ended a string, as in print("password: " + word + "!").
    if source.text[start] in "f`" and re.search(r"\{[\w.\[\]()]+\}", value[:SAMPLE]):
        return []
    spans = [span]
    between = _LISTED if before.rstrip().endswith("[") else _JOINED
    if _grade_lines(value) < least:
        return []
    while (gap := between.match(source.text, spans[-1][1] + 1, spans[-1][1] + SAMPLE)) and (
        span := _string(source.text, gap.end())
    ):
        is_next_key = source.text[span[1] + 1 : span[1] + 3].strip().startswith((":", "="))
        if is_next_key or grade(source.text[span[0] : span[1]]) is Grade.NONE:
            break
        spans.append(span)
    return spans


def multiline(source: Source, start: int, least: Grade) -> list[Span] | None:
    """A YAML block scalar or a here-document."""
    text = source.text
    if opening := _BLOCK_SCALAR.match(text, start):
        line = source.line_before(start)
        indent = len(line) - len(line.lstrip(" -"))
        if _grade_lines(text[opening.end() : opening.end() + SAMPLE].lstrip().split("\n")[0]) < least:
            return []
        return [indented_block(source, opening.end(), indent)]
    if opening := _HEREDOC.match(text, start, start + SAMPLE):
        end = text.find(opening[1], opening.end(), opening.end() + _LONGEST_BLOCK)
        found = end > 0 and _grade_lines(text[opening.end() : end]) >= least
        return [(opening.end(), end)] if found else []
    return None


def bare(source: Source, start: int, least: Grade) -> list[Span]:
    """A value without quotes."""
    word = _WORD.match(source.text, start, start + SAMPLE)
    if word is None:
        return []
    before = source.line_before(start)
    value = _trim(word[0], before)
    if source.syntax is Syntax.CONFIG and re.fullmatch(r"[\s-]*[\w.-]+(?:: +| += +|=)", before):
        line = _REST_OF_LINE.match(source.text, start, start + SAMPLE)
        whole = line[0].rstrip() if line else value
        if grade(whole) >= least and not _is_expression(whole):
            return [(start, _end_of(source, start, whole))]
    if source.syntax is Syntax.CODE and not re.search(r"""["'`#]|//|^\s*(?:/?\*|--)""", before):
        # Only a string of several lines could hold a literal here.
        if not re.fullmatch(r"(?=.*\d)[A-Za-z\d+/=-]+", value):
            return []
        least = Grade.RANDOM
    stands_alone = source.syntax is Syntax.CONFIG and before.endswith(("=", ">", ":-", ":"))
    if not stands_alone and not (source.syntax is Syntax.CONFIG and before.startswith("ENV")):
        least = max(least, Grade.MIXED)
    if grade(value) < least or _is_expression(value):
        return []
    return [(start, _end_of(source, start, value))]


def _string(text: str, start: int) -> Span | None:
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
    if value.isalpha() or re.fullmatch("[a-z_]+", value):
        return False
    is_call = re.match(r"[A-Za-z_][\w.:>-]{3,}[(\[]", value) and grade(re.split(r"[(\[]", value)[0]) < Grade.MIXED
    return bool(is_call or (_EXPRESSION.fullmatch(value) and grade(value) < Grade.RANDOM))


def _end_of(source: Source, start: int, value: str) -> int:
    """Where a value ends that was judged by a sample of its start."""
    whole = _WORD.match(source.text, start) if len(value) > SAMPLE - 8 else None
    return max(start + len(value), whole.end() if whole else 0)

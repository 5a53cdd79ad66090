"""Reads the line numbers that an answer gives for the files that it names, in any language.

Notations such as `path:12` and `path (Word 12)` need no vocabulary. Elsewhere the word for a line
marks a number. A number beside a file with neither mark could still be a line, and is reported so.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field

from readroom_daemon.answering.citations.mentions import Mention

Lines = tuple[int, int]

_REACH = 120
_LINE_WORD = (
    r"(?<![^\W\u3040-\u9fff])(?:lines?|ln\.|zeilen?|z\.|lignes?|l[ií]n(?:ea|ha|ia)s?|rig(?:a|he)"
    r"|lini[aieę]i?|regels?|rad(?:en|er)?|linjer?|riv(?:i|ei)\w*|wiersz\w*|řád(?:ek|k\w+)|sat\u0131r\w*"
    r"|baris|dòng|строк\w*|стр\.|ряд(?:ок|к\w+)|γραμμ\w+|ב?שור(?:ה|ות)|(?:ال)?سطر|خط|पंक्ति|라인)"
    r"|บรรทัด(?:ที่)?|第|行号|行(?=:? ?\d)"
)
# These follow their number. After most other words for a line, a number is a count.
_ORDINAL_LINE = r" ?(?:[行행]|번째 ?(?:줄|라인)|줄|라인)|\. (?:sat\u0131r|sor|zeile)|-\w{1,2} строк"

_NUMBER = r"L?(\d{1,9})(?!\.?\d)"  # Not the start of a version, as in an image's tag.
_TO = r" ?[-\u2013\u2014~\u301c至到] ?|\.\.|行目?から| (?:to|through|bis|à|a|al|até|tot|до|по) "
_RANGE = rf"{_NUMBER}(?:(?:{_TO})第?{_NUMBER})?"
_PLAIN_RANGE = _RANGE.replace(r"(\d", r"(?:\d")
_AND = r", |,? (?:and|und|et|y|e|en|и|&) "
# A comma and a space could also start prose, as in "app.py:12, 30 seconds later".
_ENDS_LIST = r"(?! (?!(?:and|of|in|und|et|de|von)\b)\w)"
_RANGES = (
    rf"(?P<lines>{_PLAIN_RANGE}"
    rf"(?:(?:[,、和と]|(?:{_AND})(?={_PLAIN_RANGE}{_ENDS_LIST})){_PLAIN_RANGE}){{0,50}})"
)
_QUOTES = r"""[`'"*\u201d\u300d]{0,3}"""

_NOTATION = re.compile(rf"{_QUOTES}(?::|#(?=L)|[,:]? ?\(?(?=L\d)){_RANGES}")
# One word and a number, set off from the sentence: "path, Zeile 12." and "path (ligne 12)".
_ASIDE = re.compile(
    rf"{_QUOTES}(?:, ?| ?\()(?!(?:port|version)\b)"
    rf"[^\W\d]{{1,12}}\.? {_RANGES}(?=[).,;:\u3002]|$)",
    re.IGNORECASE | re.MULTILINE,
)
_MARKED = (
    re.compile(rf"(?:{_LINE_WORD})[: ]{{0,2}}{_QUOTES}{_RANGES}(?![%个次步章])", re.IGNORECASE),
    re.compile(rf"(?<![\d.A-Za-z有共约]){_RANGES}(?:{_ORDINAL_LINE})", re.IGNORECASE),
)
_BARE_NUMBER = re.compile(
    r"(?<![\dA-Za-z_.=$#/-])(?<!= )(?<!\d,)\d{1,9}(?![\d%A-Za-z_/]|[.,]\d| %)"
)
_SENTENCE_END = re.compile(r"[.!?;](?:\s+[^\sa-z\d])|[\n\u3002]")
_NEAR = re.compile(r"\W*+(?:\w{1,15}+\W*+){0,4}")
# English calls a line a line, so there a number is in doubt only if it is set off, or is a place.
_BESIDE = re.compile(r"[^\w,]*|\W*[,(] ?\w+\.? |\W*(?:at|on|around|near) ")
_SPELLED_OUT = re.compile(r"第[一二三四五六七八九十百千零]+行|[一二三四五六七八九十百千]行目")
_UNREADABLE = (0, 0)
_ENGLISH = re.compile(r"(?i)\b(?:the|this|that|it|with|which|and|see|sets|returns|uses|has)\b")


@dataclass
class GivenLines:
    """What an answer says of where to look in a file."""

    lines: list[Lines] = field(default_factory=list)
    possible: list[Lines] = field(default_factory=list)
    """Numbers beside the file's name, of which it is unknown whether they are lines."""


def places(text: str, mentions: list[Mention]) -> list[GivenLines]:
    """One for each mention."""
    found = [GivenLines() for _ in mentions]
    # Each mention's end, with its notation. What follows it is read up to the next mention.
    ends = [each.end for each in mentions]
    for at, mention in enumerate(mentions):
        if notation := _NOTATION.match(text, mention.end) or _aside(text, mention):
            found[at].lines, ends[at] = _lines(notation), notation.end()
    settled = [bool(place.lines) for place in found]
    starts = [each.start for each in mentions]
    for marked in _marked(text):
        following = bisect_left(starts, marked.end("lines"))
        if following and marked.start("lines") < ends[following - 1]:
            continue
        gaps = {at: _gap(text, marked, starts[at], ends[at]) for at in _around(following, starts)}
        if (owner := _owner(gaps, following, found, settled)) is not None:
            found[owner].lines += _lines(marked)
    for place, mention in zip(found, mentions, strict=True):
        place.possible = [] if place.lines else list(_possible(text, mention))
    return found


def _aside(text: str, mention: Mention) -> re.Match[str] | None:
    aside = _ASIDE.match(text, mention.end)
    return aside if aside and not _ENGLISH.search(" ".join(_sentence(text, mention))) else None


def _sentence(text: str, mention: Mention) -> tuple[str, str]:
    """What comes before the mention in its sentence, and what comes after."""
    before = _SENTENCE_END.split(text[max(0, mention.start - _REACH) : mention.start])[-1]
    return before, _SENTENCE_END.split(text[mention.end : mention.end + _REACH])[0]


def _marked(text: str) -> list[re.Match[str]]:
    by_end = {each.end("lines"): each for regex in _MARKED for each in regex.finditer(text)}
    return [by_end[end] for end in sorted(by_end)]


def _around(following: int, starts: list[int]) -> list[int]:
    return [at for at in (following - 1, following) if 0 <= at < len(starts)]


def _gap(text: str, marked: re.Match[str], start: int, end: int) -> str:
    """The text between a number and a mention, cut just past what is within reach."""
    first, last = (marked.end(), start) if start >= marked.end("lines") else (end, marked.start())
    return text[first : min(last, first + _REACH + 1)]


def _owner(
    gaps: dict[int, str], following: int, found: list[GivenLines], settled: list[bool]
) -> int | None:
    """The nearest mention in the sentence, with a preference for one that has no lines yet.

    A sentence that names no file goes on about the one before.
    """
    near = [at for at, gap in gaps.items() if len(gap) <= _REACH]
    if alongside := [at for at in near if not _SENTENCE_END.search(f"{gaps[at]}A")]:
        return min(alongside, key=lambda at: (bool(found[at].lines), len(gaps[at])))
    return following - 1 if following - 1 in near and not settled[following - 1] else None


def _possible(text: str, mention: Mention) -> Iterator[Lines]:
    before, after = _sentence(text, mention)
    if _SPELLED_OUT.search(before + after):
        yield _UNREADABLE
    near = _BESIDE if _ENGLISH.search(f"{before} {after}") else _NEAR
    gaps = [(each, before[each.end() :]) for each in _BARE_NUMBER.finditer(before)]
    gaps += [(each, after[: each.start()]) for each in _BARE_NUMBER.finditer(after)]
    yield from ((int(each[0]), int(each[0])) for each, gap in gaps if near.fullmatch(gap))


def _lines(match: re.Match[str]) -> list[Lines]:
    ranges = re.findall(_RANGE, match["lines"], re.IGNORECASE)
    bounds = [(int(start), int(end or start)) for start, end in ranges]
    return [(min(each), max(each)) for each in bounds]

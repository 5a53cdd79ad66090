"""The form in which a question is logged: secrets masked, pasted code left out."""

import re
from collections.abc import Awaitable, Callable, Container, Iterable, Iterator

from readroom_daemon.audit.questions.pastes import (
    LONG_LINE_CHARS,
    QuestionLine,
    known_reading,
    pasted,
    pieces,
)
from readroom_policies.masking import mask

MAX_CHARS = 1000
LEFT_OUT = "[code left out]"
# Inside a sentence it takes more to tell pasted code from a phrase that the docs also use.
LONG_RUN_CHARS = 40
LONG_VALUE_CHARS = 12

FENCED = re.compile(r"(`{3,}|~{3,}).*?(?:\1|\Z)", re.DOTALL)
QUOTED = re.compile(r"`([^`\n]+)`")
NAME = re.compile(r"[A-Za-z_./:]+(?:\(\))?")
WORD_START = re.compile(r"\b\w")
RUN = re.compile(rf"[^\n]{{{LONG_RUN_CHARS}}}\w*")
# A look ahead, so that a section does not swallow its first setting, as in "db: host: main".
SETTING = re.compile(
    r"""(?<![\w.-])(?=(["']?[A-Za-z_][\w.-]*["']?(?: *:?=(?!=)>? *|: +))"""
    r"""("[^"\n]*"|'[^'\n]*'|[^\s`]*[^\s`.,;:?!)]))"""
)
BETWEEN_SETTINGS = re.compile(r"[\s,;-]*(?:[\w.-]+:\s+)?")
# What follows "path:12:" in a sentence, where the asker's own words may follow it in turn.
AFTER_PLACE = re.compile(r"(?<=[A-Za-z]):\d+:(?:\d+:)? *(?=((?:\S++ *+){1,12}))")
PLACE = re.compile(r"[\s>]*(?:(?:\S+[:-])?\d+[\s:|-]+)?")

Recognizer = Callable[[list[str]], Awaitable[list[bool]]]
Range = tuple[int, int]


async def loggable(question: str, recognize: Recognizer) -> str:
    """`recognize` says which of some texts occur in the snapshot."""
    # A fence within one line stays for now, since the whole line may be a file's.
    text = FENCED.sub(lambda each: LEFT_OUT if "\n" in each[0] else each[0], _masked(question))
    lines = [QuestionLine.parse(each) for each in text.split("\n")]
    known = await _known((each for line in lines for each in line.readings), recognize)
    fenced = (each.span() for each in FENCED.finditer(text))
    text = _without(text, [*_pasted_lines(lines, known), *fenced])[: MAX_CHARS + LONG_RUN_CHARS]
    return _without(text, await _pasted_parts(text, recognize))[:MAX_CHARS]


def _masked(question: str) -> str:
    """Masks what was pasted as its file had it, without quote marks or line numbers, as well."""
    text = "\n".join(question.removeprefix("\ufeff").replace("\xa0", " ").splitlines())
    lines = [QuestionLine.parse(each) for each in text.split("\n")]
    if any(line.quote or line.gutter for line in lines):
        bodies = mask("", "\n".join(line.body for line in lines)).split("\n")
        text = "\n".join(
            line.quote + line.gutter + body for line, body in zip(lines, bodies, strict=True)
        )
    return mask("", text)


async def _known(texts: Iterable[str], recognize: Recognizer) -> set[str]:
    asked = list(dict.fromkeys(piece for text in texts for piece in pieces(text)))
    answers = await recognize(asked) if asked else []
    return {text for text, is_known in zip(asked, answers, strict=True) if is_known}


def _pasted_lines(lines: list[QuestionLine], known: Container[str]) -> Iterator[Range]:
    """Where a paste came from stays: its file's name and its first line's number."""
    start, follows = 0, False
    for line, is_pasted in zip(lines, pasted(lines, known), strict=True):
        if is_pasted:
            yield start + (0 if follows else _kept_chars(line, known)), start + len(line.text)
        follows = is_pasted or (follows and not line.body.strip())
        start += len(line.text) + 1


def _kept_chars(line: QuestionLine, known: Container[str]) -> int:
    reading = known_reading(line, known)
    before = line.text[: line.text.rfind(reading or line.body.strip())]
    place = PLACE.match(before)
    return place.end() if place else 0


async def _pasted_parts(text: str, recognize: Recognizer) -> list[Range]:
    """What was pasted into a sentence."""
    settings = {(each.start(), each.end(2)): each.span(2) for each in SETTING.finditer(text)}
    others = [*_quotations(text), *_long_runs(text), *_after_places(text)]
    known = await _known((text[start:end] for start, end in (*settings, *others)), recognize)

    def is_known(part: Range) -> bool:
        return text[slice(*part)].strip() in known

    found = {setting: value for setting, value in settings.items() if is_known(setting)}
    return [*filter(is_known, others), *_pasted_settings(text, found)]


def _pasted_settings(text: str, values: dict[Range, Range]) -> Iterator[Range]:
    """People type `debug=True` themselves. A row of settings, or a long value, is pasted."""
    marks = [each.span() for each in re.finditer(re.escape(LEFT_OUT), text)]
    yield from marks if values else ()  # So that a setting and the paste beside it become one.
    for (start, end), value in values.items():
        gaps = (
            text[end:first] if first >= end else text[last:start]
            for first, last in (*values, *marks)
            if first >= end or last <= start
        )
        if any(map(BETWEEN_SETTINGS.fullmatch, gaps)):
            yield start, end
        elif value[1] - value[0] >= LONG_VALUE_CHARS:
            yield value


def _quotations(text: str) -> Iterator[Range]:
    for match in QUOTED.finditer(text):
        if len(match[1].strip()) >= LONG_LINE_CHARS and not NAME.fullmatch(match[1]):
            yield match.span(1)


def _after_places(text: str) -> Iterator[Range]:
    for place in AFTER_PLACE.finditer(text):
        start = place.start(1)
        ends = [start + word.end() for word in re.finditer(r"\S*[^\s?]", place[1])]
        yield from ((start, end) for end in ends[1:])  # One word is in most snapshots by chance.


def _long_runs(text: str) -> Iterator[Range]:
    for word in WORD_START.finditer(text):
        if run := RUN.match(text, word.start()):
            yield run.span()


def _without(text: str, ranges: Iterable[Range]) -> str:
    kept: list[str] = []
    kept_from = 0
    for start, end in sorted(ranges):
        between = text[kept_from:start]
        if between.strip("> \t\n") or not kept:
            kept += between, LEFT_OUT
        kept_from = max(kept_from, end)
    return "".join(kept) + text[kept_from:]

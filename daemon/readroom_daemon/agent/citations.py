"""Reads the citations in an answer and checks them against the lines that the model was shown."""

import re
from collections import defaultdict
from collections.abc import Iterator

from readroom_daemon.agent.answer import Citation
from readroom_daemon.agent.conversation import by_path
from readroom_sandbox.protocol import REPO_MOUNT, Span

_URL = re.compile(r"\b[a-z]{2,10}://\S+")
_HOST = re.compile(r"[\w.@-]+\.(?:com|org|net|io|dev|edu|gov|local|internal|example|test)")
_FILE = re.compile(r"\.[A-Za-z]\w{0,11}\Z|[a-z]file\Z|\A[^/]*/.*[A-Za-z]")
_NUMBER = r"L?(\d{1,9})(?!\.?\d)"  # Not the start of a version, as in an image's tag.
_RANGE = rf"{_NUMBER}(?:(?:\s?[-\u2013\u2014]\s?|\.\.| to | through ){_NUMBER})?"
_PLAIN_RANGE = _RANGE.replace(r"(\d", r"(?:\d")
# A comma and a space could also start prose, as in "app.py:12, 30 seconds later".
_RANGES = (
    rf"{_PLAIN_RANGE}(?:(?:,|(?:, |,? and )(?={_PLAIN_RANGE}(?! (?!and|of|in)\w))){_PLAIN_RANGE})*"
)
_QUOTES = r"""[`'"*]{0,3}"""
_AFTER = re.compile(
    rf"{_QUOTES}(?::|#(?=L)|(?: file)?[,:]? \(?(?:(?:on|at|in|around|from) )?"
    rf"(?:lines?:? {_QUOTES}|(?=L\d)))"
    rf"(?P<lines>{_RANGES})",
    re.IGNORECASE,
)
_BEFORE = re.compile(
    rf"\blines? {_QUOTES}(?P<lines>{_RANGES}){_QUOTES},? (?:of|in|from) (?:the )?(?:file )?"
    rf"{_QUOTES}\Z",
    re.IGNORECASE,
)
_BEFORE_REACH = 100


def cite(answer: str, shown: list[Span], given: list[Span]) -> list[Citation]:
    """`shown` is all that the model has read in the session; `given` is this question's share.

    Both are merged. An answer with no verified citation also lists what the model was given.
    """
    shown_of, given_of = by_path(shown), by_path(given)
    mentions = list(_mentions(_URL.sub(" ", answer), set(shown_of)))
    with_lines = {path for path, spans in mentions if spans}
    named = dict.fromkeys(
        span
        for path, spans in mentions
        for span in (spans if path in with_lines else given_of.get(path, []))
    )
    cited = [
        _citation(span, verified=_covered(span, shown_of.get(span.path, [])), cited=True)
        for span in named
    ]
    if any(citation.verified for citation in cited):
        return cited
    return [*cited, *(_citation(span, verified=True, cited=False) for span in given)]


def _mentions(answer: str, paths: set[str]) -> Iterator[tuple[str, list[Span]]]:
    # Known paths come first, as they may hold spaces or brackets.
    spelled = sorted((path for path in paths if path in answer), key=len, reverse=True)
    known = "".join(rf"{re.escape(path)}(?![\w/-]|\.\w)|" for path in spelled)
    endings = _endings(paths)
    # The last choice passes over a row of dots or dashes in one step.
    for match in re.finditer(rf"{known}[\w./@+-]*\w|[./@+-]+", answer):
        written = match[0]
        if not (written in paths or _FILE.search(written)):
            continue
        path = written.removeprefix(f"{REPO_MOUNT}/").removeprefix("./")
        if path not in paths and len(matches := endings.get(path, [])) == 1:
            path = matches[0]
        if path not in paths and _HOST.fullmatch(path):
            continue
        place = _AFTER.match(answer, match.end()) or _BEFORE.search(
            answer, max(match.start() - _BEFORE_REACH, 0), match.start()
        )
        ranges = re.findall(_RANGE, place["lines"], re.IGNORECASE) if place else []
        bounds = [sorted((int(start), int(end or start))) for start, end in ranges]
        yield path, [Span(path, start, end) for start, end in bounds]


def _endings(paths: set[str]) -> dict[str, list[str]]:
    """The files that each shortened path could stand for."""
    endings = defaultdict(list)
    for path in paths:
        rest = path
        while rest := rest.partition("/")[2]:
            endings[rest].append(path)
    return endings


def _covered(span: Span, shown: list[Span]) -> bool:
    return any(
        each.start_line <= span.start_line <= span.end_line <= each.end_line for each in shown
    )


def _citation(span: Span, *, verified: bool, cited: bool) -> Citation:
    return Citation(span.path, span.start_line, span.end_line, verified, cited)

"""Reads the citations in an answer and checks them against the lines that the model was shown."""

from collections.abc import Iterator

from readroom_daemon.answering.citations.line_numbers import places
from readroom_daemon.answering.citations.mentions import mentions, normalized
from readroom_daemon.conversations.conversation import Citation
from readroom_daemon.core.spans import by_path
from readroom_sandbox.protocol.wire import Span


def cite(answer: str, shown: list[Span], given: list[Span]) -> list[Citation]:
    """`shown` is all that the model has read in the session; `given` is this question's share.

    Both are merged. An answer with no verified citation also lists what the model was given.
    """
    shown_of, given_of = by_path(shown), by_path(given)
    files = list(_named(answer, shown_of))
    with_lines = {path for path, spans in files if spans}
    named = dict.fromkeys(
        span
        for path, spans in files
        for span in (spans if path in with_lines else given_of.get(path, []))
    )
    cited = [
        _citation(span, verified=_covered(span, shown_of.get(span.path, [])), cited=True)
        for span in named
    ]
    if any(citation.verified for citation in cited):
        return cited
    return [*cited, *(_citation(span, verified=True, cited=False) for span in given)]


def _named(answer: str, shown_of: dict[str, list[Span]]) -> Iterator[tuple[str, list[Span]]]:
    """Each file that the answer names, with the lines that it gives there."""
    text = normalized(answer)
    found = mentions(text, shown_of)
    located = [(each.path, place) for each, place in zip(found, places(text, found), strict=True)]
    # A file's name alone must not vouch for what may be a line that was never shown.
    doubted = {
        path
        for path, place in located
        for lines in place.possible
        if not _covered(Span(path, *lines), shown_of.get(path, []))
    }
    for path, place in located:
        if place.lines or path not in doubted:
            yield path, [Span(path, start, end) for start, end in place.lines]


def _covered(span: Span, shown: list[Span]) -> bool:
    return any(
        each.start_line <= span.start_line <= span.end_line <= each.end_line for each in shown
    )


def _citation(span: Span, *, verified: bool, cited: bool) -> Citation:
    return Citation(span.path, span.start_line, span.end_line, verified, cited)

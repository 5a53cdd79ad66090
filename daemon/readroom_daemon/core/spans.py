"""Groups and joins spans of lines."""

from collections.abc import Iterable, Iterator

from readroom_sandbox.protocol.wire import Span


def by_path(spans: Iterable[Span]) -> dict[str, list[Span]]:
    """Files keep the order in which they first came."""
    files: dict[str, list[Span]] = {}
    for span in spans:
        files.setdefault(span.path, []).append(span)
    return files


def merged(spans: Iterable[Span]) -> list[Span]:
    """Joins spans that touch."""
    return [span for path, parts in by_path(spans).items() for span in _joined(path, parts)]


def _joined(path: str, spans: list[Span]) -> Iterator[Span]:
    (first, last), *rest = sorted((span.start_line, span.end_line) for span in spans)
    for start, end in rest:
        if start > last + 1:
            yield Span(path, first, last)
            first = start
        last = max(last, end)
    yield Span(path, first, last)

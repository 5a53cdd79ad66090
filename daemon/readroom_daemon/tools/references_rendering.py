"""A `references` result as compact text for the model."""

from readroom_daemon.core.wording import EXTRACTED, POSSIBLE, tally
from readroom_daemon.tools.rendering import label, unsearched
from readroom_daemon.tools.rows import Rendering, Row, incomplete
from readroom_sandbox.protocol.references import Reference, ReferenceList
from readroom_sandbox.protocol.wire import Span

# More would push the references themselves out of a small context.
_SHOWN_DEFINITIONS = 5


def render_references(result: ReferenceList, offset: int = 0) -> Rendering:
    summary = tally(result.total, result.total_certain)
    rows = [Row(f"{summary}."), *(Row(f"[{note}]") for note in result.notes)]
    rows += unsearched(result, is_empty=not result.total)
    for definition in result.definitions[:_SHOWN_DEFINITIONS]:
        span = Span(definition.path, definition.line, definition.line)
        rows.append(Row(f"Defined at {label(span)}: {definition.signature.strip()}", span))
    certain = None
    for index, each in enumerate(result.references, offset):
        if each.certain != certain:
            rows.append(Row("Certain:" if each.certain else f"{POSSIBLE}:"))
            certain = each.certain
        rows.append(Row(_line(each), Span(each.path, each.line, each.line), f"offset={index}"))
    if result.next_offset is not None:
        rows.append(incomplete(f"offset={result.next_offset}"))
    return Rendering(rows, summary)


def _line(each: Reference) -> str:
    where = f"{each.path}:{each.line}{f' ({EXTRACTED})' * each.extracted}"
    if each.callee:
        where += f" calls {each.callee}"
    elif each.within and each.kind != "implementation":
        where += f" in {each.within}"
    defined = f" (see {label(each.definition)})" if each.definition else ""
    return f"{where}{defined}: {each.text.strip()}"

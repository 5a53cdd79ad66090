"""The program that `extraction` starts. Only this process loads the libraries for documents."""

import re
import signal
import warnings
from collections.abc import Iterable

from readroom_sandbox.guest import lazy
from readroom_sandbox.guest.documents.extraction import ExtractedText, ExtractText
from readroom_sandbox.guest.left_out import LeftOutError
from readroom_sandbox.guest.serving import handlers_for
from readroom_sandbox.guest.subprocesses import serve_as_subprocess

_LINE_END = re.compile(r"\r\n?|[\v\f]")
_UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1f\ud800-\udfff]")


def _extract(call: ExtractText) -> ExtractedText:
    parts_of = lazy.document_reader(call.reader)
    signal.setitimer(signal.ITIMER_PROF, call.cpu_seconds)
    try:
        return ExtractedText(_joined(parts_of(call.content), call.most_chars))
    except LeftOutError as left_out:
        return ExtractedText(reason=left_out.reason)
    except Exception:
        return ExtractedText(reason="extraction_failed")
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _joined(parts: Iterable[str], room: int) -> str:
    lines = []
    for part in parts:
        if (room := room - len(part) - 1) < 0:
            raise LeftOutError("extraction_failed")
        lines.append(_UNPRINTABLE.sub("", _LINE_END.sub("\n", part)))
    if not lines:
        raise LeftOutError("no_text")
    return "\n".join(lines).rstrip() + "\n"


def main() -> None:
    warnings.simplefilter("ignore")  # A library's warning may quote the document.
    serve_as_subprocess(handlers_for(_extract))


if __name__ == "__main__":
    main()

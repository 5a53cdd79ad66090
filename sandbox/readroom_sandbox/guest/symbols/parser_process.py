"""The program that `isolation` starts. Only this process loads tree-sitter."""

import resource
import signal
from contextlib import suppress

from readroom_sandbox.guest.serving import handlers_for, serve
from readroom_sandbox.guest.symbols.grammars import GRAMMARS
from readroom_sandbox.guest.symbols.isolation import ParsedFile, ParseFile
from readroom_sandbox.guest.symbols.parsed import parse

_MOST_BYTES = 384 * 2**20


def _parse(call: ParseFile) -> ParsedFile:
    signal.setitimer(signal.ITIMER_PROF, call.cpu_seconds)
    return parse(GRAMMARS[call.extension], call.path, call.source)


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The sandbox's own limit is lower still.
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    serve(handlers_for(_parse))


if __name__ == "__main__":
    main()

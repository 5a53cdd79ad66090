"""The program that `isolation` starts. Only this process loads tree-sitter."""

import signal

from readroom_sandbox.guest.serving import handlers_for
from readroom_sandbox.guest.subprocesses import serve_as_subprocess
from readroom_sandbox.guest.symbols.grammars import GRAMMARS
from readroom_sandbox.guest.symbols.isolation import ParsedFile, ParseFile
from readroom_sandbox.guest.symbols.parsed import parse


def _parse(call: ParseFile) -> ParsedFile:
    signal.setitimer(signal.ITIMER_PROF, call.cpu_seconds)
    return parse(GRAMMARS[call.extension], call.path, call.source)


def main() -> None:
    serve_as_subprocess(handlers_for(_parse))


if __name__ == "__main__":
    main()

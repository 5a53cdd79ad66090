"""Runs the grammars in a process of their own, so that no file can end or stall a build.

On odd text a grammar can take quadratic time and memory, in steps that nothing can interrupt:
15 kB of `/*` lines cost Python's over 2 GB.
"""

from msgspec import field

from readroom_sandbox.guest.subprocesses import call_in_subprocess
from readroom_sandbox.guest.symbols.symbol import Symbol
from readroom_sandbox.protocol.wire import Call, Result

_MOST_CPU_SECONDS = 3.0
_PROGRAM = "readroom_sandbox.guest.symbols.parser_process"


class ParsedFile(Result, frozen=True):
    """A file's definitions and, if the code graph covers its language, its encoded facts."""

    symbols: list[Symbol] = field(default_factory=list)
    facts: bytes = b""


class ParseFile(Call[ParsedFile], frozen=True, tag="parse"):
    """Asks the parser process to parse one file."""

    result = ParsedFile
    extension: str
    path: str
    source: bytes
    cpu_seconds: float


def parse_in_subprocess(extension: str, path: str, source: bytes) -> ParsedFile | None:
    """None if the grammar ran out of time or memory, or crashed."""
    return call_in_subprocess(_PROGRAM, ParseFile(extension, path, source, _MOST_CPU_SECONDS))

"""Runs the grammars in a process of their own, so that no file can end or stall a build.

On odd text a grammar can take quadratic time and memory, in steps that nothing can interrupt:
15 kB of `/*` lines cost Python's over 2 GB.
"""

import atexit
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec

from readroom_sandbox.guest.serving import read_frame
from readroom_sandbox.guest.symbols.symbol import Symbol
from readroom_sandbox.protocol.wire import Call, Ping, Reply, Result, frame

_MOST_CPU_SECONDS = 3.0
_PROGRAM = "readroom_sandbox.guest.symbols.parser_process"


class ParsedFile(Result, frozen=True):
    """The parser process's reply."""

    symbols: list[Symbol] | None = None


class ParseFile(Call[ParsedFile], frozen=True, tag="parse"):
    """Asks the parser process for the definitions in one file."""

    extension: str
    source: bytes
    cpu_seconds: float


_REPLIES = msgspec.msgpack.Decoder(Reply[ParsedFile])


def parse_in_subprocess(extension: str, source: bytes) -> list[Symbol] | None:
    """None if the grammar ran out of time or memory, or crashed."""
    return _parser(os.getpid()).parse(ParseFile(extension, source, _MOST_CPU_SECONDS))


class _Parser:
    """Its process starts when needed, and ends when its input closes."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def parse(self, call: ParseFile) -> list[Symbol] | None:
        if self._process is None:
            command = [sys.executable, "-m", _PROGRAM]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            _ask(self._process, Ping())  # One that cannot start fails the build.
        with suppress(BrokenPipeError, msgspec.DecodeError):
            if parsed := _ask(self._process, call):
                return parsed.symbols
        self._stop()
        return None

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._process = None


@cache
def _parser(process_id: int) -> _Parser:
    """One for each of a build's processes, which would otherwise share the one they forked with."""
    return _Parser()


def _ask(process: subprocess.Popen[bytes], call: Call[Any]) -> ParsedFile | None:
    assert process.stdin
    assert process.stdout
    process.stdin.write(frame(call))
    process.stdin.flush()
    return _REPLIES.decode(read_frame(process.stdout)).result

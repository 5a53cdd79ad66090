"""Reads what is piped into a command, in the encodings that shells use."""

import io
import json
import sys
import threading
from collections.abc import Iterator
from typing import cast

import click

from readroom_daemon import lazy
from readroom_daemon.cli.operator import tell

MAX_BYTES = 500_000
HINT_SECONDS = 3
HINT = "Waiting for the piped input to end. To attach nothing, add `</dev/null`."


def piped_lines() -> Iterator[str]:
    """Each line as it arrives, so that a program can wait for one answer before it asks again."""
    stdin, stream = cast(io.TextIOWrapper, sys.stdin), cast(io.BufferedReader, sys.stdin.buffer)
    encoding = json.detect_encoding(stream.peek(4))
    if encoding.startswith("utf-8"):
        for line in stream:
            yield from _decoded(line).removesuffix("\n").split("\n")
    else:  # PowerShell writes UTF-16, which cannot be split into lines before it is decoded.
        stdin.reconfigure(encoding=encoding, errors="replace", newline=None)
        yield from (line.removesuffix("\n") for line in stdin)


def piped_attachments() -> list[dict[str, str]]:
    if sys.stdin is None or sys.stdin.isatty():
        return []
    hint = threading.Timer(HINT_SECONDS, tell, [HINT])
    hint.start()
    try:
        content = sys.stdin.buffer.read(MAX_BYTES + 1)
    finally:
        hint.cancel()
    if not content:
        return []
    if len(content) > MAX_BYTES:
        raise click.ClickException(f"The piped input is over {MAX_BYTES:,} bytes. Send less.")
    return [{"name": "piped input", "text": _decoded(content)}]


def _decoded(content: bytes) -> str:
    text = lazy.decoding.decode(content)
    if text is None:
        raise click.ClickException("The piped input is not text.")
    return text

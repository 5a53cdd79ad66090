"""Reads what is piped into a command, in the encodings that shells use."""

import io
import json
import sys
import threading
from typing import cast

import click

from readroom_daemon import lazy
from readroom_daemon.cli.operator import tell

MAX_BYTES = 500_000
ENCODINGS = ["utf-8", "windows-1252", "iso-8859-1"]
HINT_SECONDS = 3
HINT = "Waiting for the piped input to end. To attach nothing, add `</dev/null`."


def piped_text() -> io.TextIOWrapper:
    """For reading by the line. PowerShell writes a BOM or UTF-16, which Python would misread."""
    stdin, stream = cast(io.TextIOWrapper, sys.stdin), cast(io.BufferedReader, sys.stdin.buffer)
    encoding = json.detect_encoding(stream.peek(4))
    stdin.reconfigure(encoding=encoding, errors="replace", newline=None)
    return stdin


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
    text = lazy.dammit.UnicodeDammit(content, user_encodings=ENCODINGS).unicode_markup or ""
    if "\0" in text:
        raise click.ClickException("The piped input is not text.")
    return [{"name": "piped input", "text": text.replace("\r\n", "\n")}]

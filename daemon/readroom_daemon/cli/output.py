"""How commands print data. Text that came from users or repositories stays text."""

import io
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence

import click

from readroom_daemon import lazy

# Control characters other than tab and newline, line separators, bidi controls, lone surrogates.
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def allow_any_text() -> None:
    """Files and pipes get UTF-8, where Windows would use a code page that lacks most letters.

    A terminal keeps its encoding, and is given an escape for a character that it lacks.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def visible(text: str) -> str:
    """Spells out the characters that would command a terminal or reorder what it shows."""
    return _HIDDEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def print_json(value: object) -> None:
    text = lazy.msgspec.json.format(lazy.msgspec.json.encode(value)).decode()
    click.echo(_HIDDEN.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode())


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints one line for each row, in aligned columns. `None` shows as a dash."""
    table = [[_cell(value) for value in row] for row in (headers, *rows)]
    columns = list(zip(*table, strict=True))
    padded = [*map(_padded, columns[:-1]), columns[-1]]
    click.echo("\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True)))


def _cell(value: object) -> str:
    text = "-" if value is None else str(value)
    if text.isprintable():
        return text
    return visible(text).replace("\n", r"\n").replace("\t", r"\t")


def _padded(column: Sequence[str]) -> list[str]:
    widths = [len(cell) if cell.isascii() else sum(map(_width, cell)) for cell in column]
    widest = max(widths)
    return [cell + " " * (widest - width) for cell, width in zip(column, widths, strict=True)]


def _width(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1

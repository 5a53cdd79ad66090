"""Finds a file's definitions: with a grammar where there is one, and otherwise with patterns."""

from readroom_sandbox.guest.symbols import plain
from readroom_sandbox.guest.symbols.formats import FileFormat, format_of, written_as
from readroom_sandbox.guest.symbols.grammars import GRAMMARS
from readroom_sandbox.guest.symbols.isolation import parse_in_subprocess
from readroom_sandbox.guest.symbols.symbol import Symbol

# A syntax tree takes up to 300 times the memory of its text.
MAX_PARSED_CHARS = 2**20
MAX_SCANNED_CHARS = 32 * 2**20


def symbols_of(path: str, text: str) -> list[Symbol]:
    """The file's definitions in order of appearance, `plain.MAX_SYMBOLS` at most."""
    text = text[:MAX_SCANNED_CHARS]
    match format_of(path, text):
        case FileFormat.CODE:
            return _code_symbols(written_as(path, text), text)[: plain.MAX_SYMBOLS]
        case FileFormat.PROSE:
            return plain.headings(text)
        case FileFormat.SETTINGS:
            return plain.settings(text)
        case FileFormat.DATA:
            return []


def is_macro_table(text: str) -> bool:
    """True of the long lists of registers and the like that tools write."""
    return len(text) > 100_000 and text.count("\n#define") > 0.6 * text.count("\n")


def is_minified(text: str) -> bool:
    return len(text) > 5000 and len(text) > 500 * text.count("\n")


def _code_symbols(extension: str, text: str) -> list[Symbol]:
    if is_macro_table(text):
        return plain.plain_symbols(plain.MACROS, text)
    if extension in GRAMMARS and len(text) <= MAX_PARSED_CHARS and not is_minified(text):
        symbols = parse_in_subprocess(extension, text.encode())
        if symbols is not None:
            return symbols
    return plain.plain_symbols(plain.CODE, text)

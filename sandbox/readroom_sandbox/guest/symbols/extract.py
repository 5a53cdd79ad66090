"""Finds a file's definitions: with a grammar where there is one, and otherwise with patterns."""

from readroom_sandbox.guest.symbols import plain
from readroom_sandbox.guest.symbols.formats import FileFormat, format_of, written_as
from readroom_sandbox.guest.symbols.grammars import GRAMMARS
from readroom_sandbox.guest.symbols.isolation import ParsedFile, parse_in_subprocess
from readroom_sandbox.guest.symbols.schemas import SCANNERS

# A syntax tree takes up to 300 times the memory of its text.
MAX_PARSED_CHARS = 2**20
MAX_SCANNED_CHARS = 32 * 2**20


def parse_file(path: str, text: str) -> ParsedFile:
    """The definitions are in order of appearance, `plain.MAX_SYMBOLS` at most."""
    text = text[:MAX_SCANNED_CHARS]
    match format_of(path, text):
        case FileFormat.CODE:
            return _parse_code(path, text)
        case FileFormat.PROSE:
            return ParsedFile(plain.headings(text))
        case FileFormat.SETTINGS:
            return ParsedFile(plain.settings(text))
        case FileFormat.DATA:
            return ParsedFile()


def is_macro_table(text: str) -> bool:
    """True of the long lists of registers and the like that tools write."""
    return len(text) > 100_000 and text.count("\n#define") > 0.6 * text.count("\n")


def is_minified(text: str) -> bool:
    return len(text) > 5000 and len(text) > 500 * text.count("\n")


def _parse_code(path: str, text: str) -> ParsedFile:
    extension = written_as(path, text)
    if extension in SCANNERS:
        return ParsedFile(SCANNERS[extension](text))
    if is_macro_table(text):
        return ParsedFile(plain.plain_symbols(plain.MACROS, text))
    can_parse = extension in GRAMMARS and len(text) <= MAX_PARSED_CHARS and not is_minified(text)
    if can_parse and (parsed := parse_in_subprocess(extension, path, text.encode())):
        return ParsedFile(parsed.symbols[: plain.MAX_SYMBOLS], parsed.facts)
    return ParsedFile(plain.plain_symbols(plain.CODE, text))

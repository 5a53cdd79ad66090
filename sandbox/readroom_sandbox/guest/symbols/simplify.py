"""Removes from a file what would slow or mislead its grammar. Every byte keeps its place."""

import re

# Rust's grammar sees only tokens in `cfg_io! { items }`, but sees the items in `extern { items }`.
_RUST_ITEM_MACRO = re.compile(rb"(?m)^ *[\w:]{5,}! ?\{$")

# Most of a C file is function bodies and tables, which are slow to parse and define nothing.
_C_BODY = re.compile(
    rb"(\n(?:(?<=\)\n)|\w.*[=)] )\{\n)((?:[\t ].*\n|\n|#(?! *define).*\n|\w+:.*\n)*+)(\}?)"
)
# Macros that stand where only the preprocessor allows them.
_MACRO_LINE = re.compile(
    rb"\n[\t ]*+[A-Z][A-Z0-9]*+_[A-Z0-9_]++"
    rb"(?:(?:\([^\n;]*\)|:)?(?=\n(?![\t ]*[{}]|\w+\())|(?= [\w:]++[ *&]++\w[\w *&:]*+\())"
)
_EXPORT_MACRO = re.compile(rb"(class|struct) [A-Z][A-Z0-9]*+_[A-Z0-9_]++(?= \w+(?: final)?\s*[:{])")
# Such as `__init`, `__user` and `__printf(1, 2)`: before a type or a name, and `__packed`.
_ATTRIBUTE_MACRO = re.compile(
    rb"""__(?<=\s__)(?<!struct\ __)(?<!union\ __)(?<!enum\ __)(?<!define\s__)[a-z_]++(?<!_t)
    (?:(?:\([^()\n]*\)|\(\([^\n]*?\)\))?(?=\s++[A-Za-z_*])|(?<=packed)|(?<=aligned)(?!\())""",
    re.VERBOSE,
)
_TRAILING_MACRO = re.compile(
    rb"(?<=[\w)])(?<!define)\s++[A-Z][A-Z0-9]*+_[A-Z0-9_]++\([^()\n]*\)(?= ?[;{=]|\s+[A-Z_]+\()"
)
# Kotlin's grammar wants a line end or a semicolon after each member of a class.
_KOTLIN_ONE_LINE = re.compile(rb"\b(?:class|object|interface)\b[^\n{]*\{[^\n]*[^\s{;] \}")
BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def rust(source: bytes) -> bytes:
    return _RUST_ITEM_MACRO.sub(lambda macro: b"extern{".ljust(len(macro[0])), source)


def kotlin(source: bytes) -> bytes:
    source = _KOTLIN_ONE_LINE.sub(lambda line: re.sub(rb"(?<![{;]) \}", b";}", line[0]), source)
    return source.replace(b"} }", b"};}")


def c(source: bytes) -> bytes:
    return _MACRO_LINE.sub(_blank, _ATTRIBUTE_MACRO.sub(_blank, _C_BODY.sub(_emptied, source)))


def cpp(source: bytes) -> bytes:
    source = _EXPORT_MACRO.sub(lambda match: match[1].ljust(len(match[0])), source)
    return _MACRO_LINE.sub(_blank, _TRAILING_MACRO.sub(_blank, source))


def _blank(match: re.Match[bytes]) -> bytes:
    return match[0].translate(BLANKS)


def _emptied(match: re.Match[bytes]) -> bytes:
    opening, body, closing = match.groups()
    return opening + body.translate(BLANKS) + closing if closing else match[0]

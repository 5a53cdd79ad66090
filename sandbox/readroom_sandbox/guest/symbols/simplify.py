"""Removes from a file what would slow or mislead its grammar. Every line keeps its number."""

import re

# Rust's grammar sees only tokens in `cfg_io! { items }`, but sees the items in `extern { items }`.
_RUST_ITEM_MACRO = re.compile(rb"(?m)^ *[\w:]+! ?\{$")

# Most of a C file is function bodies and tables, which are slow to parse and define nothing.
_C_BODY = re.compile(
    rb"(\n(?:(?<=\)\n)|\w.*[=)] )\{\n)((?:[\t ].*\n|\n|#(?! *define).*\n|\w+:.*\n)*+)(\}?)"
)
# Macros that stand where only the preprocessor allows them.
_MACRO_LINE = re.compile(
    rb"\n[\t ]*+[A-Z][A-Z0-9]*+_[A-Z0-9_]++(?:\([^\n;]*\)|:)?(?=\n(?![\t ]*[{}]|\w+\())"
)
_EXPORT_MACRO = re.compile(rb"(class|struct) [A-Z][A-Z0-9]*+_[A-Z0-9_]++(?= \w+(?: final)?\s*[:{])")
_ATTRIBUTE_MACRO = re.compile(rb" __(?:(?<=void __)|(?<=int __)|(?<=bool __))[a-z_]+(?= [\w*])")


def rust(source: bytes) -> bytes:
    return _RUST_ITEM_MACRO.sub(b"extern {", source)


def c(source: bytes) -> bytes:
    return _MACRO_LINE.sub(b"\n", _ATTRIBUTE_MACRO.sub(b"", _C_BODY.sub(_emptied, source)))


def cpp(source: bytes) -> bytes:
    return _MACRO_LINE.sub(b"\n", _EXPORT_MACRO.sub(rb"\1", source))


def _emptied(match: re.Match[bytes]) -> bytes:
    opening, body, closing = match.groups()
    return opening + b"\n" * body.count(b"\n") + closing if closing else match[0]

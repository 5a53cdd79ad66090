"""Tells code, prose and settings apart by a file's name."""

import re
from enum import Enum, auto

from readroom_sandbox.guest.symbols.grammars import GRAMMARS
from readroom_sandbox.guest.symbols.kernels import notebook_extension


class FileFormat(Enum):
    """What kind of text a file holds, which decides how its definitions are found."""

    CODE = auto()
    PROSE = auto()
    SETTINGS = auto()
    DATA = auto()


_PROSE = (
    "md markdown mdx rst txt adoc asciidoc rdoc org pod tex texi textile 1 3 5 7 8 "
    "pdf docx pptx odt"
)
_SETTINGS = (
    "toml yml yaml json jsonc json5 ini cfg conf config properties env xml cmake mk mak am ac in "
    "m4 gradle bazel bzl build mod csproj vcxproj sln props targets plist neon dist cabal sbt "
    "podspec service spec dockerfile bat"
)
_DATA = (
    "csv tsv jsonl ndjson svg po pot xlf lock sum map snap log out golden dat pem crt key ipynb "
    "patch diff html htm css eps"
)
_FORMATS = {
    extension: form
    for form, extensions in {
        FileFormat.PROSE: _PROSE,
        FileFormat.SETTINGS: _SETTINGS,
        FileFormat.DATA: _DATA,
    }.items()
    for extension in extensions.split()
}
_PROSE_NAMES = ("readme", "license", "licence", "copying", "install", "news", "change", "authors")
_CPP_LINE = re.compile(
    r"""\n[ \t]*+(?:namespace\ \w|template\ ?<|class\ \w|(?:public|private|protected):
    |virtual\ \w[\w :<>*&~]*\(|explicit\ \w+\(|struct\ \w+\ ?:\ ?\w
    |\#include\ <[a-z_]+>|~\w+\(\))""",
    re.VERBOSE,
)
_CPP_PHRASES = (" std::", ") const;", ") const {")
_SHEBANG = re.compile(r"#! ?\S*/(?:env(?: +(?:-\S+|\w+=\S*))* +)?([a-z-]+)")
_INTERPRETERS = {
    interpreter: extension
    for extension, interpreters in {
        "sh": "sh bash dash ash ksh",
        "py": "python pypy uv",
        "js": "node nodejs",
        "ts": "deno bun tsx ts-node",
        "rb": "ruby",
        "php": "php",
        "lua": "lua luajit",
        "exs": "elixir",
    }.items()
    for interpreter in interpreters.split()
}


def extension_of(path: str) -> str:
    stem, _, extension = path.rpartition("/")[2].rpartition(".")
    return extension.lower() if stem else ""


def written_as(path: str, text: str) -> str:
    """The usual extension of the file's language, which is not always the file's own."""
    extension = extension_of(path)
    if extension == "ipynb":
        return notebook_extension(text) or extension
    if extension not in GRAMMARS and (shebang := _SHEBANG.match(text, 0, 200)):
        return _INTERPRETERS.get(shebang[1], extension)
    return "cpp" if extension == "h" and _is_cpp(text) else extension


def _is_cpp(header: str) -> bool:
    return any(each in header for each in _CPP_PHRASES) or bool(_CPP_LINE.search(header))


def format_of(path: str, text: str) -> FileFormat:
    """An unknown extension is taken for code, so that any language ranks as code."""
    name, extension = path.rpartition("/")[2], extension_of(path)
    if extension in GRAMMARS or text.startswith("#!") or notebook_extension(text):
        return FileFormat.CODE
    if name.lower().startswith(("cmakelists", "requirements", "makefile", "dockerfile", "kconfig")):
        return FileFormat.SETTINGS
    if extension in _FORMATS:
        return _FORMATS[extension]
    if (name.lower().startswith(_PROSE_NAMES) and not extension) or name.isupper():
        return FileFormat.PROSE
    return FileFormat.CODE if extension else FileFormat.SETTINGS

"""The languages of notebooks. A notebook's script names its language on its first line."""

import re
from typing import NamedTuple

_HEADER = re.compile(r"\S+ %% notebook \(\.(\w+)\)\n")


class Kernel(NamedTuple):
    """A notebook's language: the usual extension of its files, and how a comment starts."""

    extension: str
    comment: str

    @property
    def header(self) -> str:
        return f"{self.comment} %% notebook (.{self.extension})"


_KERNELS = {
    name: Kernel(extension, comment)
    for comment, languages in {
        "#": "python:py ipython:py r:r julia:jl ruby:rb bash:sh sh:sh elixir:ex powershell:ps1",
        "//": "javascript:js typescript:ts go:go rust:rs java:java c:c c++:cpp c#:cs csharp:cs "
        "f#:fs kotlin:kt scala:scala swift:swift dart:dart groovy:groovy",
        "--": "sql:sql lua:lua haskell:hs",
        "%": "matlab:m octave:m",
    }.items()
    for name, extension in (each.split(":") for each in languages.split())
}


def kernel_named(language: str) -> Kernel:
    """Python, unless the name is another's that is known. A version may follow, as in `C++17`."""
    return _KERNELS.get(language.lower().rstrip("0123456789. "), _KERNELS["python"])


def notebook_extension(text: str) -> str | None:
    """The language of a notebook's script. None for other text, such as a broken notebook."""
    header = _HEADER.match(text)
    return header[1] if header else None

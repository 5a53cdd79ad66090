"""Writes a Jupyter notebook as a script in its kernel's language, with all else as comments."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field

from readroom_policies.masking import mask_cells
from readroom_sandbox.guest.files import clip
from readroom_sandbox.guest.symbols.kernels import Kernel, kernel_named

OUTPUT_LINES = 20

_Text = str | list[str]
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_EMBEDDED = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{100,}")
_UNSTORABLE = re.compile("[\ud800-\udfff]")
# `%pip`, `!ls`, `x = !ls` and `len?`, with any lines that continue them.
_MAGIC = re.compile(
    r"(?m)^[ \t]*+(?:(?:\w+ *= *)?(?:%%?[A-Za-z]{2}|![^=\n])(?:.*\\\n)*+.*|\??[\w.]+\?+$)"
)
_OTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture|prun|debug|cython|(?:write)?file .*\.py\b)")


class _Output(Struct):
    text: _Text = ""
    data: dict[str, Any] = field(default_factory=dict)
    ename: str = ""
    evalue: str = ""


class _Cell(Struct):
    cell_type: str
    source: _Text = ""
    input: _Text = ""  # Before version 4, a code cell's source.
    outputs: list[_Output] = field(default_factory=list)


class _Sheet(Struct):
    cells: list[_Cell]


class _Language(Struct):
    name: str = ""
    language: str = ""


class _Metadata(Struct):
    kernelspec: _Language = field(default_factory=_Language)
    language_info: _Language = field(default_factory=_Language)


class _Book(Struct):
    cells: list[_Cell] = field(default_factory=list)
    worksheets: list[_Sheet] = field(default_factory=list)
    metadata: _Metadata = field(default_factory=_Metadata)


class _Part(NamedTuple):
    kind: str
    """One of "code", "markdown", "raw" and "output"."""
    cell: int
    text: str


class Notebook(NamedTuple):
    """A notebook's cells and outputs in order, not yet masked."""

    kernel: Kernel
    parts: list[_Part]


def parse(text: str) -> Notebook | None:
    """None if it is broken, as by a merge, or has no cells."""
    try:
        # Not msgspec's own parser, which refuses the NaN that Python writes into outputs.
        book = msgspec.convert(json.loads(text), _Book)
        cells = book.cells or [cell for sheet in book.worksheets for cell in sheet.cells]
        parts = [part for number, cell in enumerate(cells, 1) for part in _parts(number, cell)]
    except (ValueError, TypeError, RecursionError):
        return None
    language = book.metadata.kernelspec.language or book.metadata.language_info.name
    return Notebook(kernel_named(language), parts) if parts else None


def masked_script(notebook: Notebook) -> str:
    """Each part is masked whole and in its own syntax, before it is cut or made a comment."""
    kernel, parts = notebook
    texts = mask_cells([(part.text, part.kind == "code") for part in parts])
    lines = [kernel.header]
    for part, text in zip(parts, texts, strict=True):
        lines += _written(part._replace(text=text), kernel)
    return "\n".join(lines) + "\n"


def _parts(number: int, cell: _Cell) -> Iterator[_Part]:
    kind = cell.cell_type if cell.cell_type in ("code", "raw") else "markdown"
    yield _Part(kind, number, _tidy(cell.source or cell.input))
    outputs = filter(None, (_tidy(_printed(output)) for output in cell.outputs))
    if printed := "\n".join(outputs):
        yield _Part("output", number, printed)


def _printed(output: _Output) -> _Text:
    if output.ename:
        return f"{output.ename}: {output.evalue}"
    if any(kind.startswith("image/") for kind in output.data):
        return "[An image is not shown.]"
    text: _Text = (
        output.text or output.data.get("text/markdown") or output.data.get("text/plain", "")
    )
    return text


def _tidy(text: _Text) -> str:
    plain = _EMBEDDED.sub("...", _COLOUR.sub("", "".join(text)))
    return _UNSTORABLE.sub("\ufffd", plain).replace("\r\n", "\n").replace("\r", "\n").rstrip()


def _written(part: _Part, kernel: Kernel) -> list[str]:
    if part.kind == "output":
        return [_commented("\n".join(["Output:", *_opening(part.text)]), kernel)]
    label = "" if part.kind == "code" else f" [{part.kind}]"
    body = _code(part.text, kernel) if part.kind == "code" else _commented(part.text, kernel)
    return ["", f"{kernel.comment} %% cell {part.cell}{label}", *([body] if part.text else [])]


def _opening(output: str) -> list[str]:
    lines = output.split("\n")
    rest = len(lines) - OUTPUT_LINES
    note = [f"[{rest:,} more lines of output are not shown.]"] if rest > 1 else lines[OUTPUT_LINES:]
    return [clip(line) for line in lines[:OUTPUT_LINES] + note]


def _code(source: str, kernel: Kernel) -> str:
    """IPython's own syntax becomes comments, or the grammar could lose the definitions near it."""
    if kernel.extension != "py":
        return source
    if _OTHER_LANGUAGE.match(source):
        return _commented(source, kernel)
    return _MAGIC.sub(lambda magic: _commented(magic[0], kernel), source)


def _commented(text: str, kernel: Kernel) -> str:
    return "\n".join(f"{kernel.comment} {line}".rstrip() for line in text.split("\n"))

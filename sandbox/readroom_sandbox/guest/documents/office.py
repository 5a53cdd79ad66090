"""Reads the text of `.docx`, `.pptx` and `.odt` files, which are zip archives of XML.

Elements go by their local names, which Word, PowerPoint and their strict variants share.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from xml.etree.ElementTree import Element, parse
from zipfile import ZipFile

from readroom_sandbox.guest.left_out import LeftOutError

# Office keeps a document that has a password in this stream, and not in a zip archive.
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_MANIFEST = "META-INF/manifest.xml"
_OPEN_DOCUMENT = "content.xml"
# The archive's members that hold text, in reading order, and the heading for each.
_MEMBERS = {
    r"word/document(\d*)\.xml|content\.xml": "",
    r"word/(?:foot|end)notes()\.xml": "# Notes",
    r"word/(?:header|footer)(\d*)\.xml": "# Page header or footer",
    r"word/comments()\.xml": "# Comments",
    r"ppt/slides/slide(\d+)\.xml": "# Slide {}",
    r"ppt/notesSlides/notesSlide(\d+)\.xml": "# Speaker notes",
}
# Formatting, deleted text, embedded pictures, and the second copy of a text box.
_SKIPPED = {"pPr", "del", "moveFrom", "tracked-changes", "binary-data", "Fallback"}
_CHARACTERS = {
    **dict.fromkeys(("br", "cr", "line-break"), "\n"),
    "tab": "\t",
    "s": " ",
    "noBreakHyphen": "-",
}
_HEADING_STYLE = re.compile(r"(?i)heading ?([1-6])")


def parts_of(content: bytes) -> Iterator[str]:
    """A line for each paragraph and each row of a table."""
    if not content.startswith(b"PK") and _ENCRYPTED_STREAM in content:
        raise LeftOutError("encrypted")
    with ZipFile(BytesIO(content)) as archive:
        names = archive.namelist()
        if _MANIFEST in names and b"encryption-data" in archive.read(_MANIFEST):
            raise LeftOutError("encrypted")
        for name, heading in _members(names):
            with archive.open(name) as member:
                text = _text(parse(member).getroot(), is_mixed=name == _OPEN_DOCUMENT)
            if lines := [line.rstrip() for line in text.split("\n") if line.strip()]:
                yield from [heading, *lines] if heading else lines


def _members(names: list[str]) -> Iterator[tuple[str, str]]:
    for pattern, heading in _MEMBERS.items():
        found = filter(None, map(re.compile(pattern).fullmatch, names))
        for match in sorted(found, key=lambda each: int(each[1] or 0)):
            yield match[0], heading.format(match[1])


def _text(element: Element, is_mixed: bool) -> str:
    """OpenDocument mixes text with elements. Office keeps all of it in `t` elements."""
    tag = _local(element.tag)
    if tag in _SKIPPED or tag in _CHARACTERS:
        return _CHARACTERS.get(tag, "")
    pieces = [element.text or ""] if is_mixed or tag == "t" else []
    for child in element:
        pieces += [_text(child, is_mixed), (child.tail or "") if is_mixed else ""]
    if tag in ("tr", "table-row"):
        cells = (" ".join(cell.split()) for cell in pieces if cell.strip())
        return f"\n{' | '.join(cells)}\n"
    text = "".join(pieces)
    return f"\n{_heading_marks(element)}{text}\n" if tag in ("p", "h") and text.strip() else text


def _heading_marks(paragraph: Element) -> str:
    if _local(paragraph.tag) == "h":
        levels = (value for key, value in paragraph.items() if _local(key) == "outline-level")
        return "#" * min(int(next(levels, 1)), 6) + " "
    style = paragraph.find("{*}pPr/{*}pStyle")
    heading = style is not None and _HEADING_STYLE.fullmatch("".join(style.attrib.values()))
    return "#" * int(heading[1]) + " " if heading else ""


def _local(name: str) -> str:
    return name.rpartition("}")[2]

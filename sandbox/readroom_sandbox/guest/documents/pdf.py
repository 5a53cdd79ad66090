"""Reads a PDF's text with PDFium. Only `reader_process` loads this."""

from collections.abc import Iterator
from contextlib import closing

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from readroom_sandbox.guest.left_out import LeftOutError

# PDFium's marks for a hyphen that only broke a word at the end of a line.
_LINE_HYPHENS = dict.fromkeys((0x02, 0xFFFE))


def parts_of(content: bytes) -> Iterator[str]:
    """Each page, under a heading with its number."""
    has_text = False
    with closing(_open(content)) as document:
        for number, page in enumerate(document, start=1):
            with closing(page):
                text = page.get_textpage().get_text_range().translate(_LINE_HYPHENS).strip()
            has_text |= any(map(str.isalnum, text))
            yield f"# Page {number}\n{text or '[This page has no text. It may be a scan.]'}\n"
    if not has_text:
        raise LeftOutError("no_text")


def _open(content: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise LeftOutError("encrypted") from None
        raise

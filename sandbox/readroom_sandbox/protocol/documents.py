"""Which files a snapshot holds as extracted text, so that their lines are not the file's own."""

EXTRACTED_SUFFIXES = (".ipynb", ".pdf", ".docx", ".pptx", ".odt")


def is_extracted(path: str) -> bool:
    """Whether the file is a notebook, a PDF or an office document."""
    return path.lower().endswith(EXTRACTED_SUFFIXES)

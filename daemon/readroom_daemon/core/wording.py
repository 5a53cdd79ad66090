"""Phrases that messages for people and for the model share."""

EXTRACTED = "extracted text"
POSSIBLE = "Possible, since only the name matches"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def tally(total: int, certain: int) -> str:
    """How many references there are, and how sure."""
    parts = f": {certain:,} certain, {total - certain:,} possible"
    return counted(total, "reference") + parts * bool(total)

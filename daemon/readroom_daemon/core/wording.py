"""Phrases that messages for people and for the model share."""

EXTRACTED = "extracted text"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

"""Text that looks the same can be stored composed (NFC) or decomposed (NFD)."""

from collections.abc import Iterator
from unicodedata import combining, normalize


def composed(text: str) -> str:
    return normalize("NFC", text)


def loosely(text: str) -> str:
    """The same for either form and any letter case."""
    return composed(text).lower()


def letter_at(text: str, start: int) -> str:
    """A character, with any after it that are part of it: accents, or the rest of a syllable."""
    end = start + 1
    while end < len(text) and _continues(text[start:end], text[end]):
        end += 1
    return text[start:end]


def letters(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        yield (letter := letter_at(text, start))
        start += len(letter)


def forms_of(letter: str) -> tuple[str, ...]:
    """Each way to store a letter. Mere look-alikes, such as K and the Kelvin sign, stay apart."""
    decomposed = normalize("NFD", letter)
    if len(decomposed) == 1:
        return (letter,)
    return tuple(dict.fromkeys((letter, composed(letter), decomposed)))


def has_other_forms(text: str) -> bool:
    return not text.isascii() and any(len(forms_of(each)) > 1 for each in letters(text))


def _continues(letter: str, following: str) -> bool:
    if following.isascii():
        return False
    return bool(combining(following)) or len(composed(letter + following)) == len(composed(letter))

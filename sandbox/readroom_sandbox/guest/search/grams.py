"""Splits text into grams, the keys of the search index: case-folded runs of one to three bytes."""

GRAM_BYTES = 3

# More than this many grams of one text hardly narrow the candidates further.
_MOST_GRAMS = 24
# These fold together, though neither is the other's lower case.
_TWINS = str.maketrans("\u1fd3\u1fe3\ufb05", "\u0390\u03b0\ufb06")


def fold(text: str) -> bytes:
    """Unicode's simple case folding, which regex engines use: "ß" does not become "ss"."""
    folded = text.casefold()
    if len(folded) == len(text):
        return folded.encode()
    if len(text) == 1:
        return (text.lower() if len(text.lower()) == 1 else text).translate(_TWINS).encode()
    return fold(text[: len(text) // 2]) + fold(text[len(text) // 2 :])


def grams_of(text: str) -> list[int]:
    """Grams that every line holding the text must have. A short text is its own only gram."""
    folded = fold(text)
    count = max(1, len(folded) - GRAM_BYTES + 1)
    starts = range(0, count, 1 + count // _MOST_GRAMS)
    return list({int.from_bytes(folded[start : start + GRAM_BYTES]) for start in starts})

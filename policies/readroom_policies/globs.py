"""Gitignore-style patterns as regular expressions over "/" + path.

A gitignore parser will not do here. It skips what it takes for a comment or cannot read, and it
anchors a pattern that has an inner slash: each of these would quietly switch off an exclude.
"""

import functools
import re
import unicodedata

from readroom_policies import misspellings
from readroom_policies.errors import PolicyError

EVERYTHING = misspellings.EVERYTHING

_WHOLE = ("", "/", "/**")  # What may follow a folder's name, to mean all of it.
_PIECE = r"\\.|\[[!^]?+.[^\]]*\]|."


@functools.lru_cache(maxsize=2**16)
def clean(pattern: str) -> str:
    """The pattern in canonical form. Refuses one that would not match what it seems to."""
    if misspelling := misspellings.in_pattern(pattern):
        raise PolicyError(str(misspelling))
    names = [name for name in compose(pattern).split("/") if name not in ("", ".")]
    if not names:
        return EVERYTHING
    return "/".join(names) + "/" * pattern.endswith(("/", "/."))


def compose(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    """The same text for every letter case and Unicode normal form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", text).casefold())


def granting(pattern: str) -> str:
    """A regex for what a cleaned `paths` pattern names, to be matched from the root."""
    return translate(pattern) + ("/" if pattern.endswith("/") else r"(?:/|\Z)")


def excluding(pattern: str) -> str:
    """A regex for every reading of a cleaned `exclude` pattern, to be searched for."""
    return "|".join(rf"{translate(reading)}(?:/|\Z)" for reading in sorted(readings(pattern)))


def readings(pattern: str) -> set[str]:
    """The patterns that a cleaned `exclude` pattern stands for, each at any depth."""
    pattern = re.sub(r"\A(?:\*\*/)+(?=.)", "", pattern)
    brackets_as_text = re.sub(r"(?<!\\)\[", r"\\[", pattern)  # As in a route folder, app/[id]/.
    return {pattern, pattern.lower(), fold(pattern), fold(brackets_as_text)}


def spellings(path: str) -> tuple[str, ...]:
    """The forms of a path that denials are matched against. The first is the exact one."""
    exact = "/" + compose(path)
    folded = fold(exact)
    return tuple(dict.fromkeys((exact, exact.lower(), folded, folded.replace("\\", "/"))))


def pieces(name: str) -> list[str]:
    """Splits a name into its wildcards, character classes and characters."""
    return re.findall(_PIECE, name)


def translate(pattern: str) -> str:
    """A cleaned pattern as a regex, in which each name starts with a slash."""
    *folders, last = pattern.removesuffix("/").split("/")
    runs = [""]
    for name in folders:
        if name == "**":
            runs.append("")
        else:
            runs[-1] += _translate_name(name)
    runs[-1] += _translate_name(last)
    return _join_runs(runs, "(?:/[^/]+)*", ending="(?=/)")


@functools.lru_cache(maxsize=2**16)
def wider_than(pattern: str) -> frozenset[str]:
    """The other patterns that contain a cleaned one, judging by their text alone."""
    folders = [pattern[: slash.start()] for slash in re.finditer("/", pattern)]
    wider = {folder + end for folder in folders if not folder.endswith("**") for end in _WHOLE}
    # As an exclude, "a/" also names a file, which "a/**" does not.
    return frozenset({EVERYTHING, *wider} - {pattern, pattern + "**"})


def _translate_name(name: str) -> str:
    runs = [""]
    for piece in pieces(name):
        if piece == "*":
            runs.append("")
        else:
            runs[-1] += translate_piece(piece)
    return "/" + _join_runs(runs, "[^/]*")


def _join_runs(runs: list[str], star: str, ending: str = "") -> str:
    if len(runs) == 1:
        return runs[0]
    # Atomic groups commit to the first match of each inner run, so many stars cannot backtrack.
    inner = "".join(f"(?>{star}?{run}{ending})" for run in runs[1:-1] if run)
    return f"{runs[0]}{inner}{star}{runs[-1]}"


def translate_piece(piece: str) -> str:
    if piece == "?":
        return "[^/]"
    if len(piece) <= 2:
        return re.escape(piece[-1])
    negated = piece[1] in "!^"
    ranges = re.findall(r"(.)(?:-(.))?", piece[1 + negated : -1])
    members = "".join("-".join(map(re.escape, sorted((low, high or low)))) for low, high in ranges)
    return f"(?!/)[{'^' * negated}{members}]"

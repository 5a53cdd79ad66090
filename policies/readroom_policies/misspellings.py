"""Detects path patterns that are certainly misspelt, and works out what each may have meant.

A spelling that could be right, such as `a,b` or `shop/billing/`, is accepted here. Only the repo's
files can show it to be wrong, and `unmatched` checks those.
"""

import functools
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

EVERYTHING = "**"
MAX_STEPS = 200


class SpellingCheck(NamedTuple):
    """Detects one kind of misspelling. `correct` gives patterns that deny all that was meant."""

    regex: str
    advice: str
    correct: Callable[[re.Match[str]], Iterable[str]]


class Misspelling(NamedTuple):
    """A misspelt pattern, with advice for its author."""

    pattern: str
    advice: str
    meant: tuple[str, ...]
    """Patterns that cover what may have been meant: `**` if that cannot be worked out."""

    def __str__(self) -> str:
        return f"the pattern {self.pattern!r} {self.advice}"


def _everything(_: re.Match[str]) -> list[str]:
    return [EVERYTHING]


def _replaced_by(*texts: str) -> Callable[[re.Match[str]], list[str]]:
    return lambda found: [
        found.string[: found.start()] + text + found.string[found.end() :] for text in texts
    ]


def _each_choice(found: re.Match[str]) -> list[str]:
    return _replaced_by(*found[1].split(","))(found)


def _each_side(found: re.Match[str]) -> list[str]:
    sides = found.string[: found.start()], found.string[found.end() :]
    return [side for side in sides if side] or [EVERYTHING]


def _last_name(found: re.Match[str]) -> list[str]:
    """An exclude matches at any depth, so its last name denies all that the whole would."""
    name = found.string.rstrip("/").rpartition("/")[2]
    return [EVERYTHING if name in ("", "..", "~") else name]


_SLASHES = "write '/' between folders"
_FROM_ROOT = "write the path from the repo's root"
_ONE_EACH = "write one pattern for each"
_INNER_STARS = "has '**' inside a name, where it crosses no folder; write it as in 'a/**/*.py'"

# These cannot be read as a pattern at all.
_IN_ANY_PATTERN = (
    SpellingCheck(r"\A\s*\Z", "is empty", _everything),
    SpellingCheck(
        r"\A!", "starts with '!', and patterns cannot be negated; list what you mean", _each_side
    ),
    SpellingCheck(r"\A\s+|(?<!\\)\s+\Z", "starts or ends with a space; remove it", _each_side),
    SpellingCheck(r"[\x00-\x1f]", f"holds a control character; {_SLASHES}", _each_side),
    # It may be a regular expression, as in '\.sql$'.
    SpellingCheck(r"\\(?:\.|[dw][+*{])", f"holds a backslash; {_SLASHES}", _everything),
    SpellingCheck(r"\\(?![\[\]!# ])", f"holds a backslash; {_SLASHES}", _replaced_by("/")),
    SpellingCheck(r"\{([^{}]*,[^{}]*)\}", f"holds a {{a,b}} choice; {_ONE_EACH}", _each_choice),
    SpellingCheck(r"(?:\A|/)\.\.(?:/|\Z)", f"holds '..'; {_FROM_ROOT}", _last_name),
    SpellingCheck(
        r"\[\[:(?:[^/]*\])?", "holds a named class; write a range such as [0-9]", _replaced_by("*")
    ),
)

# These match less than they seem to, which is harmful only in an exclude.
_IN_AN_EXCLUDE = (
    SpellingCheck(
        r"""\A["'\u201c\u2018]|["\u201d]\Z""",
        "has quotes inside its quotes; remove them",
        lambda found: [found.string.strip("\"'\u201c\u201d\u2018\u2019")],
    ),
    SpellingCheck(
        r"[\u200b\u2060\ufeff]", "holds an invisible character; retype it", _replaced_by("")
    ),
    SpellingCheck(r"\A\^", "is a regular expression; write a pattern such as '*.sql'", _everything),
    SpellingCheck(
        r"(?:/\*?|\*\*|\.[A-Za-z]\w{0,4})[,;|]|[,;|] *(?:\*\.|\*\*/|\.?/|\Z)",
        f"is a list; {_ONE_EACH}",
        lambda found: re.split(r" *[,;|][,;| ]*", found.string.strip(",;| ")),
    ),
    SpellingCheck(
        r"(?:(?<=/)|(?<=\*\*)) +| +(?=\*\*/)|\*\.\w+ +\*\.",
        f"is a list; {_ONE_EACH}",
        lambda found: found.string.split(),
    ),
    SpellingCheck(
        r"\A(?:~/|\$HOME/|\$\{|[A-Za-z]:/|\w+://)", f"is absolute; {_FROM_ROOT}", _last_name
    ),
    # At either end of an exclude, '**' and '*' come to the same.
    SpellingCheck(r"(?<=/)\*{2,}+(?=[^/])", _INNER_STARS, _replaced_by("**/*")),
    SpellingCheck(r"(?<=[^/*])\*{2,}+(?=/.)", _INNER_STARS, _replaced_by("*/**")),
    SpellingCheck(r"(?<=[^/*])\*{2,}+(?=[^/])", _INNER_STARS, _replaced_by("*", "*/**/*")),
)


def in_pattern(pattern: str) -> Misspelling | None:
    return _examine(pattern, _IN_ANY_PATTERN)


def in_exclude(pattern: str, sources: Iterable[tuple[str, str]]) -> Misspelling | None:
    """`sources` are the name and the source of each repo that the exclude is for."""
    checks: tuple[SpellingCheck, ...] = _IN_ANY_PATTERN + _IN_AN_EXCLUDE
    if re.search(r"(?<![\w*])/", pattern):
        checks += (_path_on_the_host(sources),)
    return _examine(pattern, checks)


def _path_on_the_host(sources: Iterable[tuple[str, str]]) -> SpellingCheck:
    """Detects a checkout's absolute path. `/docs/old` is fine: it starts at the repo's root."""
    checkouts, places = [], []
    for name, source in sources:
        source = source.rstrip("/")
        checkouts += [name, source.rpartition("/")[2].removesuffix(".git") or name]
        # A repo that is kept at /app may well hold a folder named app.
        if source.startswith("/") and source.count("/") > 1:
            places.append(re.escape(source.removesuffix("/.git")))
    names = "|".join(map(re.escape, checkouts))
    places.append(rf"/(?:home|Users|root|srv|opt|var|mnt|tmp)/(?:[^/]+/)*(?:{names})")
    return SpellingCheck(
        rf"\A(?:{'|'.join(places)})(?:/+|\Z)", f"is absolute; {_FROM_ROOT}", _each_side
    )


@functools.lru_cache(maxsize=2**16)
def _examine(pattern: str, checks: tuple[SpellingCheck, ...]) -> Misspelling | None:
    first = _first(pattern, checks)
    return first and Misspelling(pattern, first[0].advice, _meant(pattern, checks))


def _first(
    pattern: str, checks: Iterable[SpellingCheck]
) -> tuple[SpellingCheck, re.Match[str]] | None:
    found = ((check, re.search(check.regex, pattern)) for check in checks)
    return next(((check, match) for check, match in found if match), None)


def _meant(pattern: str, checks: tuple[SpellingCheck, ...]) -> tuple[str, ...]:
    """Corrects one mistake after another, since a pattern may hold several."""
    pending, corrected = [pattern], set[str]()
    for _ in range(MAX_STEPS):
        if not pending:
            return (EVERYTHING,) if EVERYTHING in corrected else tuple(sorted(corrected))
        if first := _first(each := pending.pop(), checks):
            pending += first[0].correct(first[1])
        else:
            corrected.add(each)
    return (EVERYTHING,)

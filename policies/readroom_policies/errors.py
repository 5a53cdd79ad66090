"""A mistake in a policy, and where in the policy it is."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

Location = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

_NAMES_LISTED = 20


class PolicyError(ValueError):
    """A mistake that the policy's author, or whoever asked for an edit, has to correct."""

    def __init__(self, message: str, location: Location = ()) -> None:
        super().__init__(message)
        self.message = message
        self.location = location


@contextmanager
def at(*location: str | int) -> Iterator[None]:
    """Says which value a `PolicyError` raised in the block is about."""
    try:
        yield
    except PolicyError as error:
        raise PolicyError(error.message, error.location or location) from None


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one could be a misspelling of, in any letter case."""
    choices = {choice.lower(): choice for choice in known}
    found = difflib.get_close_matches(name.lower(), choices, n=1)
    return choices[found[0]] if found else None


def describe_unknown(kind: str, name: str, known: Iterable[str]) -> str:
    choices = sorted(known)
    if meant := nearest(name, choices):
        return f"unknown {kind} {name!r}; did you mean {meant!r}?"
    listed = ", ".join(choices[:_NAMES_LISTED]) or "none yet"
    more = f" and {len(choices) - _NAMES_LISTED:,} more" if len(choices) > _NAMES_LISTED else ""
    return f"unknown {kind} {name!r}; the known ones are: {listed}{more}"

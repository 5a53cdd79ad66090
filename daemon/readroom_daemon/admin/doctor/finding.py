"""The outcome of one check."""

from typing import Literal

from msgspec import Struct


class Finding(Struct, frozen=True):
    """One line of `doctor`'s report."""

    subject: str
    verdict: Literal["ok", "warning", "problem"]
    detail: str

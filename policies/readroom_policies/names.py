"""What users, groups and repos may be called: safe in a URL, a file name and a model name."""

import re
from typing import Literal

from readroom_policies.errors import PolicyError

GROUP = "group:"
OIDC = "oidc:"
USER = "user:"
MAX_NAME_LENGTH = 100


def check_name(kind: Literal["user", "group", "repo"], name: str) -> None:
    marks = "._-@" if kind == "user" else "._-"
    well_formed = re.fullmatch(f"[A-Za-z0-9][A-Za-z0-9{re.escape(marks)}]*", name)
    if not well_formed or ".." in name or len(name) > MAX_NAME_LENGTH:
        raise PolicyError(
            f"{name[:MAX_NAME_LENGTH]!r} cannot be a {kind} name: use up to {MAX_NAME_LENGTH} "
            f"ASCII letters, digits and {' '.join(marks)}, start with a letter or digit, "
            "and put no two dots in a row"
        )


def identity(entry: str) -> str:
    """The key by which a `to` entry or a group's member is compared."""
    return entry if entry.startswith((GROUP, OIDC)) else user_identity(entry)


def user_identity(name: str) -> str:
    # Prefixed, so that no user's name can pass for a group. Lowering turns some other letters
    # into ASCII ones, so it is kept to ASCII names.
    return USER + (name.lower() if name.isascii() else name)

"""What users, groups and repos may be called: safe in a URL, a file name and a model name."""

import re
from typing import Literal

from readroom_policies.document import DocumentError

MAX_NAME_LENGTH = 100


def check_name(kind: Literal["user", "group", "repo"], name: str) -> None:
    marks = "._-@" if kind == "user" else "._-"
    well_formed = re.fullmatch(f"[A-Za-z0-9][A-Za-z0-9{re.escape(marks)}]*", name)
    if not well_formed or ".." in name or len(name) > MAX_NAME_LENGTH:
        raise DocumentError(
            f"{name[:MAX_NAME_LENGTH]!r} cannot be a {kind} name: use up to {MAX_NAME_LENGTH} "
            f"ASCII letters, digits and {' '.join(marks)}, start with a letter or digit, "
            "and put no two dots in a row"
        )

"""The linear model that orders the shortlisted files."""

import re
from collections.abc import Sequence

import numpy as np

from readroom_sandbox.guest.ranking.matching import SIGNALS
from readroom_sandbox.guest.ranking.question import Question
from readroom_sandbox.guest.ranking.roles import Role
from readroom_sandbox.guest.ranking.segment import Array, Candidate
from readroom_sandbox.guest.ranking.weights import WEIGHTS

_NOT_SUBJECT = re.compile(r"^.*/|\..*|(?:unit)?tests?|spec|[_-]", re.DOTALL)


def features(question: Question, files: Sequence[Candidate], signals: Array) -> dict[str, Array]:
    """The model's inputs by name, each with a value for each file."""
    matches = dict(zip(SIGNALS, signals.T, strict=True))
    roles = np.array([each.role for each in files])
    sizes = np.log1p([each.segment.files["size"][each.file] for each in files]) / 10
    is_source, is_named = roles == Role.SOURCE, np.isin(roles, list(question.named_roles))
    return {
        **matches,
        **{f"is_{role.name.lower()}": roles == role for role in Role if role != Role.SOURCE},
        "name_share": matches["name_share"] * (1 - question.length),
        "size": sizes,
        "source_size": sizes * is_source,
        "depth": np.log1p([each.path.count("/") for each in files]),
        "echo": _echoes(files, matches["body"] + matches["passage"]) * is_source,
        "is_hinted": np.isin(roles, list(question.hinted_roles)) * (1 - question.length),
        "is_named": is_named * (1 - question.length),
        "source_if_how": is_source * question.asks_how_it_works,
        "test_if_long": (roles == Role.TEST) * question.length,
    }


def scores(columns: dict[str, Array]) -> Array:
    total: Array = np.sum([weight * columns[name] for name, weight in WEIGHTS.items()], 0)
    return total


def _echoes(files: Sequence[Candidate], matches: Array) -> Array:
    """How well the tests, headers and docs that are named after each file match."""
    subjects = [_NOT_SUBJECT.sub("", each.path.lower()) for each in files]
    best: dict[str, float] = {}
    for subject, file, match in zip(subjects, files, matches.tolist(), strict=True):
        if file.role != Role.SOURCE:
            best[subject] = max(best.get(subject, 0), match / 2)
    return np.array([best.get(subject, 0) for subject in subjects])

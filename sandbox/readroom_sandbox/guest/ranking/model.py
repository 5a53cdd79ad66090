"""The linear model that orders the shortlisted files."""

from collections.abc import Sequence

import numpy as np

from readroom_sandbox.guest.ranking.matching import SIGNALS, Candidate
from readroom_sandbox.guest.ranking.question import Question
from readroom_sandbox.guest.ranking.roles import Role
from readroom_sandbox.guest.ranking.segment import Array
from readroom_sandbox.guest.ranking.weights import WEIGHTS


def features(question: Question, files: Sequence[Candidate], signals: Array) -> dict[str, Array]:
    rows = [each.segment.files[each.file] for each in files]
    roles = np.array([row["role"] for row in rows])
    columns = dict(zip(SIGNALS, signals.T, strict=True))
    columns["size"] = np.log1p([row["size"] for row in rows]) / 10
    for role in list(Role)[1:]:
        columns[f"is_{role.name.lower()}"] = roles == role
    columns["is_asked_for"] = np.isin(roles, list(question.asked))
    return columns


def scores(columns: dict[str, Array]) -> Array:
    return np.sum([WEIGHTS[name] * column for name, column in columns.items()], 0)

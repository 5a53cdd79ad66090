"""The linear model that orders the shortlisted files."""

import re
from collections.abc import Sequence

import numpy as np

from readroom_sandbox.guest.ranking.matching import SIGNALS
from readroom_sandbox.guest.ranking.query import RankingQuery
from readroom_sandbox.guest.ranking.roles import FileRole
from readroom_sandbox.guest.ranking.segment import Array, IndexedFile
from readroom_sandbox.guest.ranking.weights import WEIGHTS

_NOT_SUBJECT = re.compile(r"^.*/|\..*|(?:unit)?tests?|spec|[_-]", re.DOTALL)


def features(query: RankingQuery, files: Sequence[IndexedFile], signals: Array) -> dict[str, Array]:
    """The model's inputs by name, each with a value for each file."""
    matches = dict(zip(SIGNALS, signals.T, strict=True))
    roles = np.array([each.role for each in files])
    sizes = np.log1p([each.segment.files["size"][each.file] for each in files]) / 10
    is_source, is_named = roles == FileRole.SOURCE, np.isin(roles, list(query.named_roles))
    return {
        **matches,
        **{
            f"is_{role.name.lower()}": roles == role for role in FileRole if role != FileRole.SOURCE
        },
        "name_share": matches["name_share"] * (1 - query.length),
        "size": sizes,
        "source_size": sizes * is_source,
        "depth": np.log1p([each.path.count("/") for each in files]),
        "echo": _echoes(files, matches["body"] + matches["passage"]) * is_source,
        "is_hinted": np.isin(roles, list(query.hinted_roles)) * (1 - query.length),
        "is_named": is_named * (1 - query.length),
        "source_if_how": is_source * query.asks_how_it_works,
        "test_if_long": (roles == FileRole.TEST) * query.length,
    }


def scores(columns: dict[str, Array]) -> Array:
    total: Array = np.sum([weight * columns[name] for name, weight in WEIGHTS.items()], 0)
    return total


def _echoes(files: Sequence[IndexedFile], matches: Array) -> Array:
    """For each file, the best match among the tests, headers and docs that share its name."""
    subjects = [_NOT_SUBJECT.sub("", each.path.lower()) for each in files]
    best: dict[str, float] = {}
    for subject, file, match in zip(subjects, files, matches.tolist(), strict=True):
        if file.role != FileRole.SOURCE:
            best[subject] = max(best.get(subject, 0), match / 2)
    return np.array([best.get(subject, 0) for subject in subjects])

"""Scores the references returned for one symbol against a compiler's. Does no I/O.

A row is a line of what `benchmarks.compilers` writes. The unit is a line of source.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Line = tuple[str, int]
Json = Mapping[str, Any]
Fraction = tuple[int, int]

SUFFIXES = {
    "python": (".py",),
    "go": (".go",),
    "java": (".java",),
    "c": (".c", ".h"),
    "cpp": (".cc", ".cpp", ".cxx", ".c", ".h", ".hh", ".hpp"),
    "typescript": (".ts", ".tsx", ".mts", ".cts"),
}


@dataclass(frozen=True)
class Score:
    """`returned` and `certain` hold only the lines that the compiler has a verdict on."""

    true: frozenset[Line]
    returned: frozenset[Line]
    certain: frozenset[Line]

    @property
    def missed(self) -> list[Line]:
        return sorted(self.true - self.returned)

    @property
    def wrongly_certain(self) -> list[Line]:
        return sorted(self.certain - self.true)

    @property
    def only_possible(self) -> list[Line]:
        return sorted(self.true & self.returned - self.certain)

    @property
    def counts(self) -> dict[str, Fraction]:
        found, sure = len(self.true & self.returned), len(self.true & self.certain)
        return {
            "true returned": (found, len(self.true)),
            "certain that are true": (sure, len(self.certain)),
            "true that are certain": (sure, len(self.true)),
            "returned that are true": (found, len(self.returned)),
        }


def score_references(row: Json, results: Sequence[Json]) -> Score:
    """For the results of `kind="all"`, where an override or a subtype is neither true nor false."""
    true = _lines(row["references"])
    declared = _lines(row["related"]) | _lines(row["implementations"])
    excused = declared - true
    kept = [r for r in results if not (r["kind"] == "implementation" and _line(r) in excused)]
    return _score(row, true, _lines(row["unjudged"]), kept)


def score_implementations(row: Json, results: Sequence[Json]) -> Score:
    """For the results of `kind="implementations"`."""
    unjudged = _lines(row["unjudged"]) | _lines(row.get("unjudged_implementations", ()))
    return _score(row, _lines(row["implementations"]), unjudged, results)


def pooled(fractions: Sequence[Fraction]) -> float | None:
    """Each line counts once, so a few much-used symbols can decide it."""
    whole = sum(whole for _, whole in fractions)
    return sum(part for part, _ in fractions) / whole if whole else None


def averaged(fractions: Sequence[Fraction]) -> float | None:
    """Each symbol counts once, unless it has nothing to divide by."""
    shares = [part / whole for part, whole in fractions if whole]
    return sum(shares) / len(shares) if shares else None


def _score(
    row: Json, true: frozenset[Line], unjudged: frozenset[Line], results: Sequence[Json]
) -> Score:
    ignored, suffixes = unjudged - true, SUFFIXES[row["language"]]
    judged = [r for r in results if r["path"].endswith(suffixes) and _line(r) not in ignored]
    return Score(
        true=true,
        returned=frozenset(_line(result) for result in judged),
        certain=frozenset(_line(result) for result in judged if result["certain"]),
    )


def _line(result: Json) -> Line:
    return result["path"], result["line"]


def _lines(pairs: Iterable[Sequence[Any]]) -> frozenset[Line]:
    return frozenset((path, line) for path, line in pairs)

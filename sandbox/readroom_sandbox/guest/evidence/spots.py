"""Finds spots: the places in the best passages where most of a question's terms are close."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from readroom_sandbox.guest.evidence.files import SCOPES, EvidenceFile, EvidenceFiles
from readroom_sandbox.guest.evidence.wording import QuestionWording, Shares
from readroom_sandbox.guest.ranking.reader import RankedFile, RankedResults, ScoredSpan

FILES = 10
PASSAGES = 24
SPOTS_PER_PASSAGE = 2
REACH = 6
IMPORTANT_SHARE = 0.05

# What a term counts for, by where it is found.
A_LINE_AWAY = 0.9
IN_SCOPE = 0.8
IN_PATH = 0.6

# What adds to a spot's score, beside the share of the question that is found near it.
ON_THE_LINE = 0.1
FILE_ODDS = 0.03
PASSAGE_SCORE = 0.15
RIGHT_SHAPE = 0.2
RIGHT_KIND = 0.15
OTHER_ROLE = -0.15
SAME_FILE = -0.03

# How the passages to look into are chosen.
SHORTLIST_SCORE = 0.4
SHORTLIST_SAME_FILE = -0.01


class Spot(NamedTuple):
    """A line that may answer the question, and the nearby lines that hold its other terms."""

    score: float
    coverage: float
    """The share of the question that is found near."""
    file: EvidenceFile
    line: int
    start: int
    end: int


def best_spots(ranked: RankedResults, wording: QuestionWording, files: EvidenceFiles) -> list[Spot]:
    spots = [
        spot._replace(score=spot.score + prior)
        for span, prior in _shortlist(ranked, wording)
        for spot in _PassageScorer(files[span.path], span, wording).spots()
    ]
    seen: Counter[EvidenceFile] = Counter()
    varied: dict[tuple[EvidenceFile, int], Spot] = {}
    for spot in sorted(spots, key=lambda spot: -spot.score):
        if (place := (spot.file, spot.line)) not in varied:  # Passages overlap a little.
            varied[place] = spot._replace(score=spot.score + SAME_FILE * seen[spot.file])
            seen[spot.file] += 1
    return sorted(varied.values(), key=lambda spot: -spot.score)


def _shortlist(ranked: RankedResults, wording: QuestionWording) -> list[tuple[ScoredSpan, float]]:
    """The passages worth reading, each with a starting score from the index."""

    def role(file: RankedFile) -> float:
        return OTHER_ROLE * wording.unlikeness(file.role)

    files = sorted(ranked.files, key=lambda file: -(FILE_ODDS * file.score + role(file)))[:FILES]
    spans = {file: ranked.passages(file.path)[:PASSAGES] for file in files}
    best = max((each.score for found in spans.values() for each in found), default=0) or 1
    candidates = []
    for file, found in spans.items():
        for place, span in enumerate(found[:1] + [each for each in found[1:] if each.score]):
            prior = PASSAGE_SCORE * span.score / best + FILE_ODDS * file.score + role(file)
            promise = prior + SHORTLIST_SCORE * span.score / best + SHORTLIST_SAME_FILE * place
            candidates.append((promise, span, prior))
    return [each[1:] for each in sorted(candidates, key=lambda each: -each[0])[:PASSAGES]]


class _PassageScorer:
    """Scores the lines of one passage. Its arrays have rows for lines and columns for terms."""

    def __init__(self, file: EvidenceFile, span: ScoredSpan, wording: QuestionWording) -> None:
        self._source = file
        self._wording = wording
        self._numbers = range(max(span.start_line - 2, 1), span.end_line + 3)
        self._lines = [file.line(number) for number in self._numbers]
        self._symbols = file.overlapping(self._numbers[0], self._numbers[-1])
        self._scopes = [each for each in self._symbols if each.kind in SCOPES]
        self._own = wording.matches(self._lines)

    def spots(self) -> Iterator[Spot]:
        weights, nearness, around = self._wording.weights, self._nearness(), self._around()
        pull = nearness[:, :, None] * self._own
        near = pull.max(axis=1)
        coverage = np.maximum(near, around) @ weights
        scores = coverage + ON_THE_LINE * self._own @ weights + self._fitness()
        for _ in range(SPOTS_PER_PASSAGE):
            row = int(scores.argmax())
            if scores[row] <= 0:
                return
            # A spot reaches to the nearest line that holds each important term.
            important = (near[row] > around[row]) & (weights > IMPORTANT_SHARE)
            lines = [self._numbers[each] for each in (row, *pull[row].argmax(axis=0)[important])]
            yield Spot(scores[row], coverage[row], self._source, lines[0], min(lines), max(lines))
            scores[max(row - 3, 0) : row + 4] = 0

    def _nearness(self) -> Shares:
        """How much a term on one line counts for another. A definition is near all its comment."""
        rows = np.arange(len(self._lines))
        distances = np.abs(rows[:, None] - rows)
        for scope in self._scopes:
            if scope.line in self._numbers:
                row = scope.line - self._numbers[0]
                first = self._source.comment_start(scope.line) - self._numbers[0]
                distances[row, max(first, 0) : row] = 1
        return np.where(distances <= REACH, A_LINE_AWAY**distances, 0)

    def _around(self) -> Shares:
        """The terms in the path, and in the names of the definitions that a line lies within."""
        names = [scope.name for scope in self._scopes]
        in_path, *in_names = self._wording.matches([self._source.path, *names])
        around = np.tile(IN_PATH * in_path, (len(self._lines), 1))
        first = self._numbers[0]
        for scope, found in zip(self._scopes, in_names, strict=True):
            rows = slice(max(scope.start_line - first, 0), scope.end_line - first + 1)
            around[rows] = np.maximum(around[rows], IN_SCOPE * found)
        return around

    def _fitness(self) -> Shares:
        """Favours the lines that look like the kind of thing asked for."""
        defining = {each.line for each in self._symbols if each.kind in self._wording.kinds}
        return np.array(
            [
                RIGHT_SHAPE * self._wording.has_shape(line) + RIGHT_KIND * (number in defining)
                for number, line in zip(self._numbers, self._lines, strict=True)
            ]
        )

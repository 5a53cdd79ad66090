"""Finds the few lines, within the best passages, around which a question's terms gather."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from readroom_sandbox.guest.evidence.sources import Source, Sources
from readroom_sandbox.guest.evidence.wording import Shares, Wording
from readroom_sandbox.guest.ranking.reader import Ranked, ScoredSpan

FILES = 10
PASSAGES = 24
REACH = 6
FADING = 0.87  # What a term counts for one line away.
IN_SCOPE = 0.8
IN_PATH = 0.6

FILE_WEIGHT = 0.03
PASSAGE_WEIGHT = 0.15
SHAPE_WEIGHT = 0.15
DEFINITION_WEIGHT = 0.1
FILE_PULL = 0.08


class Spot(NamedTuple):
    score: float
    coverage: float
    """The share of the question that is found here."""
    source: Source
    line: int
    start: int
    end: int


def best_spots(ranked: Ranked, wording: Wording, sources: Sources) -> list[Spot]:
    files = {each.path: each.score - ranked.files[0].score for each in ranked.files[:FILES]}
    spans = [span for path in files for span in ranked.passages(path)[:PASSAGES]]
    best = max((span.score for span in spans), default=0) or 1
    spans.sort(key=lambda span: -(span.score / best + FILE_PULL * files[span.path]))
    spots = [
        spot._replace(
            score=spot.score + FILE_WEIGHT * files[span.path] + PASSAGE_WEIGHT * span.score / best
        )
        for span in spans[:PASSAGES]
        for spot in _spots(sources[span.path], span, wording)
    ]
    return sorted(spots, key=lambda spot: -spot.score)


def _spots(source: Source, span: ScoredSpan, wording: Wording) -> Iterator[Spot]:
    first, last = max(span.start_line - 2, 1), min(span.end_line + 2, len(source.lines))
    numbers = np.arange(first, last + 1)
    lines = [source.line(number) for number in range(first, last + 1)]
    own = wording.matches(lines)
    distances = np.abs(numbers[:, None] - numbers)
    nearness = np.where(distances <= REACH, FADING**distances, 0)
    near = (nearness[:, :, None] * own).max(axis=1, initial=0)
    around, is_definition = _surroundings(source, first, last, wording)
    coverage = np.maximum(near, around) @ wording.weights
    shaped = np.array([wording.has_shape(line) for line in lines])
    bonus = SHAPE_WEIGHT * shaped + DEFINITION_WEIGHT * is_definition * wording.wants_definition
    scores = coverage + bonus + 0.1 * own @ wording.weights
    for _ in range(2):
        row = int(scores.argmax())
        if scores[row] <= 0:
            return
        # The spot stretches to the nearest line that holds each term.
        nearest = (nearness[row][:, None] * own).argmax(axis=0)
        rows = [row, *nearest[(near[row] > around[row]) & (wording.weights > 0.05)].tolist()]
        yield Spot(
            float(scores[row]),
            float(coverage[row]),
            source,
            first + row,
            first + min(rows),
            first + max(rows),
        )
        scores[distances[row] <= REACH] = 0


def _surroundings(source: Source, first: int, last: int, wording: Wording) -> tuple[Shares, Shares]:
    """For each line: the terms in its path and the names around it, and whether it has a name."""
    scopes = source.scopes(first, last)
    in_path, *in_names = wording.matches([source.path, *(each.name for each in scopes)])
    around = np.tile(IN_PATH * in_path, (last - first + 1, 1))
    is_definition = np.zeros(last - first + 1)
    for scope, found in zip(scopes, in_names, strict=True):
        rows = slice(max(scope.start_line - first, 0), scope.end_line - first + 1)
        around[rows] = np.maximum(around[rows], IN_SCOPE * found)
        if first <= scope.line <= last:
            is_definition[scope.line - first] = 1
    return around, is_definition

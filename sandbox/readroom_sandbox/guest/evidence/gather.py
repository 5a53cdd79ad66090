"""Gathers the evidence for a question, within a budget of characters."""

from itertools import chain, islice, zip_longest

from readroom_sandbox.guest.evidence.constants import ConstantFinder
from readroom_sandbox.guest.evidence.files import EvidenceFiles
from readroom_sandbox.guest.evidence.intent import queries_for, subject_of
from readroom_sandbox.guest.evidence.overview import is_title, overview
from readroom_sandbox.guest.evidence.selection import LineSelection
from readroom_sandbox.guest.evidence.spots import Spot, best_spots
from readroom_sandbox.guest.evidence.wording import QuestionWording, is_foreign
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.protocol.evidence import Evidence, GatherEvidence

SPOTS = 12
SPARING_SPOTS = 5
ROOMY_BUDGET = 5_000
LEAST_COVERAGE = 0.05
SCORE_RANGE = 0.6
SPARING_RANGE = 0.3
MARGIN = 1
STATEMENT_LINES = 2
BODY_REACH = 40
SHORT_BODY = 15
CONSTANTS_PER_SPOT = 1
CONSTANTS_IN_BODY = 2


def gather(ranking: Ranking, call: GatherEvidence) -> Evidence:
    files, subject = EvidenceFiles(ranking), subject_of(call)
    if not subject or is_title(subject, ranking, files):
        return overview(ranking, files, call.max_chars)
    selection = LineSelection(call.max_chars)
    searches = [_QueryEvidence(query, ranking, files, selection) for query in queries_for(call)]
    rounds = zip_longest(*([(search, spot) for spot in search.spots] for search in searches))
    found = list(filter(None, chain.from_iterable(rounds)))
    for search, spot in found:
        search.add(spot)
    for search, spot in found:
        search.widen(spot)
    return Evidence(selection.passages())


class _QueryEvidence:
    """The best spots for one query, and how to add their lines to the selection."""

    def __init__(
        self, query: str, ranking: Ranking, files: EvidenceFiles, selection: LineSelection
    ) -> None:
        ranked = ranking.rank(query)
        terms = ranked.terms()
        self._wording = QuestionWording(query, terms)
        self._constants = ConstantFinder(ranking, files, self._wording)
        self._selection = selection
        # A small budget means a slow model, so a question about one fact gets fewer lines.
        self._is_sparing = self._wording.seeks_one_line and selection.budget < ROOMY_BUDGET
        spots = [] if is_foreign(query, terms) else best_spots(ranked, self._wording, files)
        score_range = SPARING_RANGE if self._is_sparing else SCORE_RANGE
        self.spots = [
            spot
            for spot in spots[: SPARING_SPOTS if self._is_sparing else SPOTS]
            if spot.coverage >= LEAST_COVERAGE and spot.score >= spots[0].score - score_range
        ]

    def add(self, spot: Spot) -> None:
        """Adds the spot and the constants that it uses."""
        lines, is_best = _lines_of(spot), spot is self.spots[0]
        if is_best and self._wording.seeks_value:  # Then the constant is the likelier answer.
            self._add_constants(spot, lines, CONSTANTS_PER_SPOT)
        if not self._selection.add(spot.file, lines):
            if is_best:
                self._selection.add(spot.file, [spot.line])
            return
        self._add_constants(spot, lines, CONSTANTS_PER_SPOT)
        if is_best and spot.file.function_at(spot.line):
            self._add_from_body(spot)

    def widen(self, spot: Spot) -> None:
        """Spends spare room on the rest of the spot's function."""
        body = _body(spot)
        is_short = len(body) <= SHORT_BODY and spot.file.function_at(spot.line)
        is_wanted = not self._is_sparing or (spot is self.spots[0] and is_short)
        if is_wanted and self._selection.holds(spot.file, spot.line):
            self._selection.add(spot.file, body)

    def _add_from_body(self, spot: Spot) -> None:
        """The answer is often elsewhere in the function."""
        body = sorted(_body(spot), key=lambda line: abs(line - spot.line))
        shaped = (line for line in body if self._wording.has_shape(spot.file.line(line)))
        if nearest := next(shaped, None):
            self._selection.add(spot.file, [nearest - 1, nearest])
        self._add_constants(spot, _body(spot), CONSTANTS_IN_BODY)

    def _add_constants(self, spot: Spot, lines: range, most: int) -> None:
        found = self._constants.used_in(spot.file, lines, spot.line)
        for file, definition in islice(found, most):
            self._selection.add(file, definition)


def _lines_of(spot: Spot) -> range:
    """The spot with a margin that ends at a blank line, and the rest of an open statement."""
    line, start, end = spot.file.line, spot.start, spot.end
    while start > max(spot.line - MARGIN, 1) and line(start - 1).strip():
        start -= 1
    while end < spot.line + MARGIN and line(end + 1).strip():
        end += 1
    while end < spot.end + STATEMENT_LINES and line(end).rstrip().endswith((",", "(", "=")):
        end += 1
    return range(start, end + 1)


def _body(spot: Spot) -> range:
    """As much of the spot's function as is near, or else the lines around."""
    if function := spot.file.function_at(spot.line):
        start, end = function.start_line, function.end_line
    else:
        start, end = spot.line - BODY_REACH // 4, spot.line + BODY_REACH // 4
    return range(max(start, spot.line - BODY_REACH, 1), min(end, spot.line + BODY_REACH) + 1)

"""Gathers the evidence for a question."""

from readroom_sandbox.guest.evidence.constants import Constants
from readroom_sandbox.guest.evidence.selection import Selection
from readroom_sandbox.guest.evidence.sources import Sources
from readroom_sandbox.guest.evidence.spots import Spot, best_spots
from readroom_sandbox.guest.evidence.wording import Wording
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.symbols.symbol import FUNCTIONS
from readroom_sandbox.protocol import Evidence, GatherEvidence

MARGIN = 2
SPOTS = 12
DROP = 1.0


def gather(ranking: Ranking, call: GatherEvidence) -> Evidence:
    sources, selection = Sources(ranking), Selection(call.max_chars)
    ranked = ranking.rank(call.question)
    wording = Wording(call.question, ranked.terms())
    constants = Constants(ranking, sources, wording)
    spots = best_spots(ranked, wording, sources)
    for spot in spots[:SPOTS]:
        if spot.score < spots[0].score - DROP:
            break
        lines = range(
            max(min(spot.start, spot.line - MARGIN), 1),
            min(max(spot.end, spot.line + MARGIN), len(spot.source.lines)) + 1,
        )
        if selection.add(spot.source, lines):
            for each in spot.source.scopes(spot.line, spot.line)[-1:]:
                if each.kind in FUNCTIONS:
                    selection.add(spot.source, [each.line])
            for source, definition in constants.used_at(spot, lines):
                selection.add(source, definition)
    return Evidence(selection.passages())

"""How often the first prompt's evidence holds the answer. No model is involved.

    python -m benchmarks.evidence CORPORA QUESTIONS.jsonl... [--chars N] [--indexes FOLDER]

A question counts when its `answer` pattern is found in a passage from one of its `files`.
The looser count, of the pattern in any passage, is shown too.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path
from statistics import median

import msgspec
from msgspec import Struct

from benchmarks.ranking import Labelled, build_index
from readroom_daemon.llm.models import LEAST_EVIDENCE
from readroom_daemon.tools.rendering import render_evidence
from readroom_sandbox.guest.evidence.gather import gather
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.protocol.evidence import GatherEvidence


class Fact(Labelled, frozen=True):
    answer: str


class Outcome(Struct, frozen=True):
    in_right_file: bool
    anywhere: bool
    chars: int
    milliseconds: float


def measure(fact: Fact, ranking: Ranking, chars: int) -> Outcome:
    started = time.process_time()
    evidence = gather(ranking, GatherEvidence(fact.question, chars))
    milliseconds = (time.process_time() - started) * 1000
    holders = {
        each.path
        for each in evidence.passages
        if re.search(fact.answer, f"{each.within}\n{each.text}", re.I)
    }
    right = not holders.isdisjoint(fact.files)
    return Outcome(right, bool(holders), len(render_evidence(evidence).text), milliseconds)


def report(questions: Path, corpora: Path, indexes: Path, chars: int) -> None:
    outcomes = []
    for fact in msgspec.json.Decoder(Fact).decode_lines(questions.read_bytes()):
        if not (indexes / fact.repo).exists():
            build_index(corpora / fact.repo, indexes / fact.repo)
        outcomes.append(measure(fact, Ranking(corpora / fact.repo, indexes / fact.repo), chars))
        if not outcomes[-1].in_right_file:
            print(f"  missed in {fact.repo}: {fact.question}")
    print(
        f"{questions.name}: {sum(each.in_right_file for each in outcomes)} of {len(outcomes)}"
        f" ({sum(each.anywhere for each in outcomes)} in any file);"
        f" median {median(each.chars for each in outcomes):.0f} characters"
        f" (most {max(each.chars for each in outcomes)})"
        f" and {median(each.milliseconds for each in outcomes):.1f} ms of CPU"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("questions", type=Path, nargs="+")
    parser.add_argument("--chars", type=int, default=LEAST_EVIDENCE)
    parser.add_argument("--indexes", type=Path, help="keep the indexes here between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for questions in options.questions:
            report(questions, options.corpora, options.indexes or Path(scratch), options.chars)


if __name__ == "__main__":
    main()

"""Fits the weights of `find_code`, and scores them on repositories left out of the fit.

python -m benchmarks.ranking CORPORA QUESTIONS.jsonl... [--write]
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

import msgspec
import numpy as np
from msgspec import Struct

from benchmarks.scoring import in_top_5, ndcg_at_10
from readroom_sandbox.guest.ranking import weights
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.ranking.segment import Array
from readroom_sandbox.guest.ranking.writer import RankingWriter, analyse

RIDGE = 0.1


class Labelled(Struct, frozen=True):
    repo: str
    question: str
    files: list[str]


class Case(Struct, frozen=True):
    """A question, with a row of features for each file on its shortlist."""

    group: str
    label: Labelled
    paths: list[str]
    features: dict[str, Array]

    def matrix(self, names: Sequence[str]) -> Array:
        return np.array([self.features[name] for name in names], float).T

    def ranked(self, model: dict[str, float]) -> list[str]:
        scores = self.matrix(list(model)) @ list(model.values())
        return [self.paths[row] for row in np.argsort(-scores, kind="stable")]


def build_index(repo: Path, folder: Path) -> None:
    writer = RankingWriter(folder, None, [])
    for path in sorted(repo.rglob("*")):
        if path.is_file() and not path.is_symlink():
            text = path.read_text("utf-8-sig", "replace")
            if "\0" not in text:
                writer.add(analyse(path.relative_to(repo).as_posix(), text))
    writer.finish()


def cases_of(corpora: Path, indexes: Path, question_files: Sequence[Path]) -> Iterator[Case]:
    for file in question_files:
        for label in msgspec.json.Decoder(Labelled).decode_lines(file.read_bytes()):
            if not (indexes / label.repo).exists():
                build_index(corpora / label.repo, indexes / label.repo)
            ranked = Ranking(corpora / label.repo, indexes / label.repo).rank(label.question)
            paths = sorted(each.path for each in ranked.files)
            yield Case(file.stem, label, paths, ranked.features)


def fit(cases: Sequence[Case], names: Sequence[str]) -> dict[str, float]:
    """Newton's method on a softmax over each shortlist, whose target is the right files.

    A right file pulls by the root of its chance, so that one which shares no word with its
    question does not bend the model.
    """
    lists = [(case.matrix(names), np.isin(case.paths, case.label.files)) for case in cases]
    lists = [(rows, right) for rows, right in lists if right.any()]
    model = np.zeros(len(names))
    for _ in range(50):
        gradient, hessian = RIDGE * model, RIDGE * np.eye(len(names))
        for rows, right in lists:
            odds = np.exp(rows @ model - np.max(rows @ model))
            chances = odds / odds.sum()
            centred = rows - chances @ rows
            gradient -= np.average(centred[right], 0, np.sqrt(chances[right]))
            hessian += centred.T * chances @ centred
        step = np.linalg.solve(hessian, gradient)
        model -= step / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-3:
            break
    return dict(zip(names, model.round(2).tolist(), strict=True))


def left_out_rankings(cases: Sequence[Case], names: Sequence[str]) -> list[list[str]]:
    """Ranks each question by weights that were fitted without its repository."""
    models = {
        repo: fit([case for case in cases if case.label.repo != repo], names)
        for repo in {case.label.repo for case in cases}
    }
    return [case.ranked(models[case.label.repo]) for case in cases]


def report(title: str, cases: Sequence[Case], rankings: Sequence[list[str]]) -> None:
    for group in dict.fromkeys(case.group for case in cases):
        pairs = [
            (ranking, case.label.files)
            for case, ranking in zip(cases, rankings, strict=True)
            if case.group == group
        ]
        ndcg, top = (mean(score(*pair) for pair in pairs) for score in (ndcg_at_10, in_top_5))
        print(f"{title:9} {group:10} {len(pairs):4} questions  NDCG@10 {ndcg:.3f}  top 5 {top:.0%}")


def write_weights(model: dict[str, float]) -> None:
    entries = "".join(f'    "{name}": {weight},\n' for name, weight in model.items())
    header = '"""Written by `python -m benchmarks.ranking --write`."""'
    Path(weights.__file__).write_text(f"{header}\n\nWEIGHTS = {{\n{entries}}}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds a folder for each repository")
    parser.add_argument("questions", type=Path, nargs="+")
    parser.add_argument("--indexes", type=Path, help="keep the indexes here between runs")
    parser.add_argument("--write", action="store_true", help="replace the product's weights")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cases = list(cases_of(options.corpora, options.indexes or Path(scratch), options.questions))
    names = list(cases[0].features)
    model = fit(cases, names)
    report("fitted", cases, [case.ranked(model) for case in cases])
    report("left out", cases, left_out_rankings(cases, names))
    if options.write:
        write_weights(model)


if __name__ == "__main__":
    main()

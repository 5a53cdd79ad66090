"""Fits the weights of `find_code`, and scores them on repositories left out of the fit.

    python -m benchmarks.ranking CORPORA QUESTIONS.jsonl... [--write]

The committed weights come from `short.jsonl`, `long.jsonl` and `issues.jsonl`, which are other
people's (see docs/benchmarks.md), and `benchmarks/project.jsonl`. That one was written and labelled
by a model, and mostly asks for docs, settings, tests and headers. CORPORA holds the releases that
`benchmarks/corpora.txt` lists.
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
from readroom_sandbox.guest.ranking.analysis import analyse
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.ranking.segment import Array
from readroom_sandbox.guest.ranking.writer import RankingWriter
from readroom_sandbox.guest.symbols.extract import parse_file

RIDGE = 0.1
# Questions about these repositories are scored, and never fitted to.
HELD_OUT = {"click", "django", "itsdangerous", "jinja2", "starlette", "urllib3", "werkzeug"}
# Each of these sets asks for one kind of file, and at full weight would favour it everywhere.
SET_WEIGHTS = {"issues": 0.5, "project": 0.5}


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
                name = path.relative_to(repo).as_posix()
                writer.add(analyse(name, text, parse_file(name, text).symbols))
    writer.finish()


def read_labels(file: Path) -> Iterator[Labelled]:
    for row in msgspec.json.Decoder().decode_lines(file.read_bytes()):
        if "repo" not in row:  # SWE-bench names it in an id such as `pydata__xarray-3095`.
            row["repo"] = row["id"].partition("__")[2].rpartition("-")[0]
        yield msgspec.convert(row, Labelled)


def cases_of(corpora: Path, indexes: Path, question_files: Sequence[Path]) -> Iterator[Case]:
    for file in question_files:
        labels = list(read_labels(file))
        usable = [
            label
            for label in labels
            if all((corpora / label.repo / path).is_file() for path in label.files)
        ]
        if skipped := len(labels) - len(usable):
            print(f"{file.name}: skipped {skipped} questions whose files are not in the corpora")
        for label in usable:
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
    lists = [
        (case.matrix(names), right, SET_WEIGHTS.get(case.group, 1))
        for case in cases
        if (right := np.isin(case.paths, case.label.files)).any()
    ]
    model = np.zeros(len(names))
    for _ in range(50):
        gradient, hessian = RIDGE * model, RIDGE * np.eye(len(names))
        for rows, right, weight in lists:
            odds = np.exp(rows @ model - np.max(rows @ model))
            chances = odds / odds.sum()
            centred = rows - chances @ rows
            gradient -= weight * np.average(centred[right], 0, np.sqrt(chances[right]))
            hessian += weight * centred.T * chances @ centred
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
    header = '"""The ranking model\'s weights. `python -m benchmarks.ranking --write` fits them."""'
    Path(weights.__file__).write_text(f"{header}\n\nWEIGHTS = {{\n{entries}}}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds a folder for each repository")
    parser.add_argument("questions", type=Path, nargs="+")
    parser.add_argument("--indexes", type=Path, help="keep the indexes here between runs")
    parser.add_argument("--write", action="store_true", help="replace the product's weights")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        found = list(cases_of(options.corpora, options.indexes or Path(scratch), options.questions))
    cases = [case for case in found if case.label.repo not in HELD_OUT]
    held_out = [case for case in found if case.label.repo in HELD_OUT]
    names = list(cases[0].features)
    model = fit(cases, names)
    report("fitted", cases, [case.ranked(model) for case in cases])
    report("left out", cases, left_out_rankings(cases, names))
    report("held out", held_out, [case.ranked(model) for case in held_out])
    print("The fit", "gives" if model == weights.WEIGHTS else "differs from", "the current weights")
    if options.write:
        write_weights(model)


if __name__ == "__main__":
    main()

"""How well `find_code` ranks files, through HTTP.

python -m benchmarks.relevance CORPORA QUESTIONS.jsonl...
"""

import argparse
import statistics
from collections import defaultdict
from pathlib import Path

from benchmarks.rig import read_questions, rigged
from benchmarks.scoring import in_top_5, ndcg_at_10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("questions", type=Path, nargs="+")
    arguments = parser.parse_args()
    rows = [(path.name, row) for path in arguments.questions for row in read_questions(path)]
    repos = sorted({row["repo"] for _, row in rows})
    scores: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    with rigged() as rig, rig.serving(sandbox__spares=0):
        for repo in repos:
            rig.add_repo(repo, arguments.corpora / repo)
        api = rig.add_user("reader", *repos)
        for repo in repos:
            with api.session(repo) as session:
                for name, row in (each for each in rows if each[1]["repo"] == repo):
                    hits = api.tool(session, "find_code", query=row["question"])["hits"]
                    ranked = list(dict.fromkeys(hit["path"] for hit in hits))
                    right = row["files"]
                    scores[name].append((ndcg_at_10(ranked, right), in_top_5(ranked, right)))
    for name, results in scores.items():
        ndcg, top_five = map(statistics.mean, zip(*results, strict=True))
        print(f"{name}: {len(results)} questions, NDCG@10 {ndcg:.3f}, top 5 {top_five:.0%}")


if __name__ == "__main__":
    main()

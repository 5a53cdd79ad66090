"""The `references` tool through HTTP, beside a compiler's answers and a whole-word search.

    python -m benchmarks.references TRUTH.jsonl... --corpora FOLDER... [--jedi N]
    python -m benchmarks.references --time-only CORPUS [--symbols N]

`benchmarks.compilers` writes the truth. Each corpus is looked for by name in the folders.
`--jedi` needs jedi, and times the first N symbols.
`--time-only` needs no truth: it draws symbols from the corpus's outlines.
"""

import argparse
import random
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.compilers.facts import source_files
from benchmarks.reference_scores import (
    SUFFIXES,
    Json,
    Score,
    averaged,
    pooled,
    score_implementations,
    score_references,
)
from benchmarks.rig import milliseconds, read_questions, rigged

REPO = "corpus"
WARM_UPS = 10
WORD = re.compile(r"#?[\w$]+")

Tool = Callable[..., Any]


@contextmanager
def session_on(corpus: Path) -> Iterator[Tool]:
    with rigged() as rig:
        rig.add_repo(REPO, corpus)
        with rig.serving(sandbox__spares=0, limits__idle_seconds=7200):
            api, started = rig.add_user("reader", REPO), time.perf_counter()
            with api.session(REPO) as session:
                print(f"\n{corpus.name}: first snapshot in {time.perf_counter() - started:.1f} s")
                yield partial(api.tool, session)


def naming(row: Json) -> dict[str, Any]:
    return {name: row[name] for name in ("symbol", "path", "line")}


def outlined(tool: Tool, corpus: Path, seed: int) -> Iterator[Json]:
    """One definition from each source file, in a random order."""
    rng, suffixes = random.Random(seed), {each for group in SUFFIXES.values() for each in group}
    files = sorted(p for p in corpus.rglob("*") if p.suffix in suffixes and not p.is_symlink())
    rng.shuffle(files)
    for path in (str(file.relative_to(corpus)) for file in files):
        with suppress(RuntimeError):  # The snapshot left this file out.
            if definitions := tool("outline", path=path)["definitions"]:
                drawn = rng.choice(definitions)
                yield {"symbol": drawn["name"], "path": path, "line": drawn["line"]}


def every_page(tool: Tool, row: Json, **arguments: object) -> tuple[list[Json], float]:
    """The results, and the milliseconds to their first page. A refusal returns nothing."""
    ask = partial(tool, "references", **naming(row), **arguments)
    started = time.perf_counter()
    try:
        page = ask()
    except RuntimeError as error:
        print(f"  refused: {naming(row)}: {error}")
        page = {"references": [], "complete": True}
    elapsed, results = (time.perf_counter() - started) * 1000, list(page["references"])
    while not page["complete"] and page.get("next_offset"):
        page = ask(offset=page["next_offset"])
        results += page["references"]
    return results, elapsed


def warm_up(tool: Tool, corpus: Path, measured: Sequence[Json]) -> None:
    names = {row["symbol"] for row in measured}
    others = (row for row in outlined(tool, corpus, seed=1_000_003) if row["symbol"] not in names)
    for row in islice(others, WARM_UPS):
        every_page(tool, row)


def whole_words(corpus: Path, rows: Sequence[Json]) -> dict[str, list[Json]]:
    """What a case-sensitive search finds for each symbol."""
    names = {row["symbol"] for row in rows}
    found: dict[str, list[Json]] = defaultdict(list)
    for path in source_files(corpus, rows[0]["language"]):
        lines = (corpus / path).read_bytes().decode(errors="replace").split("\n")
        for number, line in enumerate(lines, 1):
            words = WORD.findall(line)
            for name in names.intersection([*words, *(word.lstrip("#") for word in words)]):
                found[name].append({"path": path, "line": number, "kind": "", "certain": False})
    return found


def print_scores(title: str, ours: Sequence[Score], search: Sequence[Score]) -> None:
    if not ours:
        return
    heading = f"{title}: {len(ours)} symbols, {sum(len(each.true) for each in ours):,} lines"
    print(f"{heading:<46}{'pooled':>8}{'mean':>8}   whole word: pooled, mean")
    for measure in ours[0].counts:
        columns = shares(ours, measure) + ("" if "certain" in measure else shares(search, measure))
        print(f"  {measure:<44}{columns[:16]}{columns[16:]:>27}".rstrip())


def shares(scores: Sequence[Score], measure: str) -> str:
    fractions = [score.counts[measure] for score in scores]
    figures = pooled(fractions), averaged(fractions)
    return "".join(f"{'-':>8}" if figure is None else f"{figure:>8.1%}" for figure in figures)


def print_times(title: str, times: Sequence[float]) -> None:
    median, p95 = statistics.median(times), sorted(times)[int(0.95 * (len(times) - 1))]
    print(f"{title}, {len(times)} symbols: median {median:.1f} ms,", end=" ")
    print(f"p95 {p95:.1f} ms, max {max(times):.1f} ms")


def compare_jedi(corpus: Path, rows: Sequence[Json], ours: Sequence[float]) -> None:
    """Jedi is timed on its second search for each symbol, when it has parsed the files."""
    import jedi  # type: ignore[import-not-found, import-untyped, unused-ignore]

    project, times = jedi.Project(corpus, added_sys_path=[str(corpus / "src")]), []
    for row in rows:
        script = jedi.Script(path=corpus / row["path"], project=project)
        line = (corpus / row["path"]).read_text().split("\n")[row["line"] - 1]
        column = next(word.start() for word in WORD.finditer(line) if word[0] == row["symbol"])
        search = partial(script.get_references, row["line"], column, scope="project")
        try:
            search()
            times.append(milliseconds(search))
        except Exception as error:  # Jedi fails in many ways.
            print(f"  jedi failed: {naming(row)}: {error!r}")
    print_times("warm jedi", times)
    ratio = statistics.median(times) / statistics.median(ours)
    print(f"  its median is {ratio:.1f}x ours on the same symbols")


def measure(corpus: Path, rows: Sequence[Json], jedi_symbols: int) -> None:
    drawn = [row for row in rows if "only" not in row]
    types = [row for row in rows if row["implementations"]]
    with session_on(corpus) as tool:
        warm_up(tool, corpus, rows)
        answers, times = zip(*(every_page(tool, row) for row in drawn), strict=True)
        subtypes = [every_page(tool, row, kind="implementations")[0] for row in types]
    words = whole_words(corpus, rows)
    for title, score, asked, results in (
        ("references", score_references, drawn, answers),
        ("implementations", score_implementations, types, subtypes),
    ):
        ours = [score(row, each) for row, each in zip(asked, results, strict=True)]
        print_scores(title, ours, [score(row, words[row["symbol"]]) for row in asked])
    print_times("first page", times)
    if jedi_symbols and rows[0]["language"] == "python":
        compare_jedi(corpus, drawn[:jedi_symbols], times[:jedi_symbols])


def time_only(corpus: Path, symbols: int, seed: int) -> None:
    with session_on(corpus) as tool:
        rows = list(islice(outlined(tool, corpus, seed), symbols))
        warm_up(tool, corpus, rows)
        times = [milliseconds(partial(tool, "references", **naming(row))) for row in rows]
    print_times("first page", times)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("truth", type=Path, nargs="*")
    parser.add_argument("--corpora", type=Path, nargs="+", default=[], metavar="FOLDER")
    parser.add_argument("--jedi", type=int, nargs="?", const=200, default=0, metavar="N")
    parser.add_argument("--time-only", type=Path, metavar="CORPUS")
    parser.add_argument("--symbols", type=int, default=200, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for rows in map(read_questions, arguments.truth):
        name = rows[0]["corpus"]
        if not (found := [each / name for each in arguments.corpora if (each / name).is_dir()]):
            parser.error(f"no folder of --corpora holds {name}")
        measure(found[0].resolve(), rows, arguments.jedi)
    if arguments.time_only:
        time_only(arguments.time_only.resolve(), arguments.symbols, arguments.seed)


if __name__ == "__main__":
    main()

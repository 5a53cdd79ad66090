"""Draws symbols from a corpus, and prints a compiler's references to each as a line of JSON.

    python -m benchmarks.compilers LANGUAGE CORPUS > truth.jsonl

python      needs basedpyright beside this Python, and the corpus's dependencies in --venv
go          needs go
java        needs a JDK, and the corpus's dependencies in CLASSPATH
typescript  needs node, and typescript in NODE_PATH
c, cpp      need c++, libclang 19 or later in --llvm, and --commands for this very folder
"""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.compilers.clang import clang_facts
from benchmarks.compilers.drawing import draw
from benchmarks.compilers.facts import HERE, Facts, printed, source_files
from benchmarks.compilers.pyright import running_pyright
from benchmarks.compilers.python import PythonFacts, jedi_resolver
from benchmarks.reference_scores import SUFFIXES

# Each runs in the corpus, and reads the paths of its source files.
PROGRAMS: dict[str, list[str | Path]] = {
    "go": ["go", "run", HERE / "facts.go"],
    "java": ["java", "-XX:TieredStopAtLevel=1", "-Xss16m", HERE / "Facts.java"],
    "typescript": ["node", HERE / "facts.cjs"],
}


@contextmanager
def compiled(corpus: Path, arguments: argparse.Namespace) -> Iterator[Facts]:
    paths = source_files(corpus, arguments.language)
    if arguments.language == "python":
        venv = arguments.venv.resolve()
        fallback = [jedi_resolver(corpus, venv)] if arguments.jedi else []
        with running_pyright(corpus, paths, venv) as pyright:
            yield PythonFacts(corpus, paths, [pyright.definitions, *fallback])
    elif arguments.language in PROGRAMS:
        facts = Facts()
        for fact in printed(PROGRAMS[arguments.language], corpus, "\n".join(paths)):
            facts.add(*fact)
        yield facts
    else:
        yield clang_facts(corpus, paths, arguments.commands, arguments.llvm)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("language", choices=SUFFIXES)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--venv", type=Path, default=Path(sys.prefix))
    parser.add_argument("--jedi", action="store_true", help="ask jedi where pyright has no verdict")
    parser.add_argument("--commands", type=Path, default=Path("compile_commands.json"))
    parser.add_argument("--llvm", type=Path, default=Path("/usr/lib/llvm-19"))
    arguments = parser.parse_args()
    corpus = arguments.corpus.resolve()
    with compiled(corpus, arguments) as facts:
        for row in draw(facts, arguments.seed):
            print(json.dumps({"corpus": corpus.name, "language": arguments.language, **row}))


if __name__ == "__main__":
    main()

"""What a compiler says about a corpus, in one shape for every language.

The programs in other languages print one fact a line, with tabs between its fields:

    define     ID PATH LINE NAME KIND   a definition that may be drawn
    declare    ID PATH LINE             a prototype, an overload, or a definition that may not
    use        ID PATH LINE
    unknown    NAME PATH LINE           the name stands in code, and resolves to nothing
    overrides  ID ID
    extends    ID ID
    twin       ID ID                    two symbols to the compiler, and one to a reader
    undecided  ID PATH LINE             may be a subtype of ID, or of any type if ID is "*"
"""

import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.reference_scores import SUFFIXES, Line

HERE = Path(__file__).parent


@dataclass(frozen=True, order=True)
class Definition:
    path: str
    line: int
    name: str
    kind: str
    id: str


class Facts:
    def __init__(self) -> None:
        self.definitions: dict[str, Definition] = {}
        self.declarations: dict[str, set[Line]] = defaultdict(set)
        self.uses: dict[str, set[Line]] = defaultdict(set)
        self.unknown: dict[str, set[Line]] = defaultdict(set)
        self.undecided: dict[str, set[Line]] = defaultdict(set)
        self.overridden: dict[str, set[str]] = defaultdict(set)
        self.overriders: dict[str, set[str]] = defaultdict(set)
        self.subtypes: dict[str, set[str]] = defaultdict(set)
        self.twins: dict[str, set[str]] = defaultdict(set)

    def resolve(self, name: str) -> None:
        """A compiler that is asked about one name at a time adds that name's uses here."""

    def add(self, *fact: str) -> None:
        match fact:
            case "define", symbol, path, line, name, kind:
                self.definitions.setdefault(symbol, Definition(path, int(line), name, kind, symbol))
                self.declarations[symbol].add((path, int(line)))
            case "overrides", member, base:
                self.overridden[member].add(base)
                self.overriders[base].add(member)
            case "extends", subtype, base:
                self.subtypes[base].add(subtype)
            case "twin", one, other:
                self.twins[one].add(other)
                self.twins[other].add(one)
            case verb, key, path, line:
                self._lines(verb)[key].add((path, int(line)))
            case _:
                raise ValueError(f"not a fact: {fact}")

    def _lines(self, verb: str) -> dict[str, set[Line]]:
        return {
            "declare": self.declarations,
            "use": self.uses,
            "unknown": self.unknown,
            "undecided": self.undecided,
        }[verb]


def reachable(edges: dict[str, set[str]], start: str) -> set[str]:
    found, waiting = {start}, [start]
    while waiting:
        fresh = edges.get(waiting.pop(), set()) - found
        found |= fresh
        waiting += fresh
    return found - {start}


def source_files(corpus: Path, language: str) -> list[str]:
    paths = (path for path in corpus.rglob("*") if path.suffix in SUFFIXES[language])
    return sorted(str(p.relative_to(corpus)) for p in paths if p.is_file() and not p.is_symlink())


def printed(command: Sequence[str | Path], corpus: Path, stdin: str) -> Iterator[list[str]]:
    output = subprocess.check_output(command, cwd=corpus, input=stdin, text=True)
    return (line.split("\t") for line in output.splitlines())

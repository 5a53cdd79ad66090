"""The facts of C and C++: links what facts.cpp says of each file, and finds what it passed over."""

import json
import re
import shlex
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.compilers.facts import HERE, Facts, printed

TOKEN = re.compile(
    rb"""//[^\n]* | /\*.*?\*/ | R"(\w*)\(.*?\)\1" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | \#[ \t]*include[^\n]* | (?P<word>\w+)""",
    re.DOTALL | re.VERBOSE,
)


def clang_facts(corpus: Path, paths: list[str], commands: Path, llvm: Path) -> Facts:
    words = {at: word for path in paths for at, word in read_words(corpus, path)}
    said = run_libclang(corpus, commands, llvm)
    linker = Linker(words, [fact[1:] for fact in said if fact[0] == "define"])
    for verb, *fields in said:
        if verb in ("use", "declare"):
            linker.mention(verb, *fields)
        elif verb != "define":
            linker.relate(verb, *fields)
    return linker.finish()


class Linker:
    """A symbol's id is the place of its definition."""

    def __init__(self, words: dict[str, str], definitions: list[list[str]]) -> None:
        self._facts, self._words = Facts(), words
        self._judged: set[str] = set()
        self._defined_at: dict[str, set[str]] = defaultdict(set)
        for at, name, kind, usr in definitions:
            self._defined_at[usr].add(at)
            if words.get(at) == name:  # Pasted and anonymous names are not in the text.
                self._judged.add(at)
                self._facts.add("define", at, *line_of(at), name, kind)

    def mention(self, verb: str, target: str, at: str, name: str) -> None:
        symbol = self._link(target)
        if symbol and self._words.get(at) == name.partition("<")[0]:
            self._judged.add(at)
            self._facts.add(verb, symbol, *line_of(at))

    def relate(self, verb: str, one: str, other: str) -> None:
        first, second = self._link(one), self._link(other)
        if first and second and "outside" not in (first, second):
            self._facts.add(verb, first, second)

    def finish(self) -> Facts:
        for at in self._words.keys() - self._judged:
            self._facts.add("unknown", self._words[at], *line_of(at))
        self._pair_typedefs()
        return self._facts

    def _link(self, target: str) -> str | None:
        """With several programs in a corpus, only their link commands could choose."""
        places = self._defined_at.get(target, {target})
        return next(iter(places)) if len(places) == 1 else None

    def _pair_typedefs(self) -> None:
        """`struct a` and its `typedef` as `a` are one type to a reader."""
        types = defaultdict(list)
        for usr, places in self._defined_at.items():
            for at in places & self._facts.definitions.keys():
                if tag := re.fullmatch(r"usr c:[^@]*@([SUET])@(\w+)", usr):
                    types[tag[2], tag[1] == "T"].append(at)
        for (name, is_typedef), typedefs in types.items():
            for tagged in types.get((name, False), ()) if is_typedef else ():
                for typedef in typedefs:
                    self._facts.add("twin", typedef, tagged)


def line_of(at: str) -> list[str]:
    return at.rsplit(":", 2)[:2]


def read_words(corpus: Path, path: str) -> Iterator[tuple[str, str]]:
    """Each word outside comments and strings, after its place."""
    text, line, counted = (corpus / path).read_bytes(), 1, 0
    for token in TOKEN.finditer(text):
        if word := token["word"]:
            start = token.start()
            line, counted = line + text.count(b"\n", counted, start), start
            column = start - text.rfind(b"\n", 0, start)
            yield f"{path}:{line}:{column}", word.decode()


def run_libclang(corpus: Path, commands: Path, llvm: Path) -> list[list[str]]:
    (builtins,) = llvm.glob("lib/clang/??")
    # A file that is built into many programs is read as it is for the first.
    entries = reversed(json.loads(commands.read_text()))
    lines = []
    for entry in {(each["directory"], each["file"]): each for each in entries}.values():
        compiler, *flags = entry.get("arguments") or shlex.split(entry["command"])
        quiet = ["-w", "-ferror-limit=0", f"-resource-dir={builtins}"]
        lines.append("\t".join([entry["directory"], compiler, *quiet, *flags]))
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "facts"
        library = [f"-I{llvm}/include", f"-L{llvm}/lib", f"-Wl,-rpath,{llvm}/lib", "-lclang"]
        build = ["c++", "-std=c++20", "-O1", str(HERE / "facts.cpp"), "-o", str(program)]
        subprocess.run([*build, *library], check=True)
        return list(printed([program], corpus, "\n".join(lines)))

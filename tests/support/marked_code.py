"""Small repositories whose lines are marked with what a query should make of them."""

from collections import defaultdict
from textwrap import dedent

from readroom_sandbox.protocol.references import References
from tests.support.snapshots import build_snapshot, open_snapshot


class MarkedRepo:
    """`== path` starts a file. After `<<`, a line has its marks: `a` is certain, `a?` possible."""

    def __init__(self, folder, text):
        self._marks = defaultdict(dict)
        self.files = self.files_of(text, self._marks)
        self.call = open_snapshot(build_snapshot(folder, self.files))

    @staticmethod
    def files_of(text, marked=None):
        files = defaultdict(str)
        for line in dedent(text).strip().split("\n"):
            if line.startswith("== "):
                path = line[3:]
                continue
            code, _, marks = line.partition("  << ")
            files[path] += f"{code.rstrip()}\n"
            for mark in marks.split() if marked is not None else ():
                marked[mark.rstrip("?")][path, files[path].count("\n")] = not mark.endswith("?")
        return files

    def marked(self, mark):
        assert self._marks[mark]
        return self._marks[mark]

    def ask(self, symbol, kind="all", **arguments):
        return self.call(References(symbol, kind, **arguments))

    def found(self, symbol, kind="all", **arguments):
        result = self.ask(symbol, kind, **arguments)
        assert result.complete
        return {(each.path, each.line): each.certain for each in result.references}

"""Asks pyright's language server where a name is defined."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from benchmarks.compilers.python_names import Position

SERVER = Path(sys.executable).with_name("basedpyright-langserver")


class Pyright:
    def __init__(self, root: Path, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._root, self._requests, self._replies = root, requests, replies
        folders = [{"uri": root.as_uri(), "name": "corpus"}]
        self._call("initialize", rootUri=root.as_uri(), workspaceFolders=folders, capabilities={})
        self._send(method="initialized", params={})
        self._send(method="workspace/didChangeConfiguration", params={"settings": {}})
        # It knows nothing of a file until it has listed them all.
        while "source file" not in str(self._receive().get("params")):
            pass

    def definitions(self, at: Position) -> list[Position]:
        """A definition outside the corpus keeps its whole address as its path."""
        found = self._call(
            "textDocument/definition",
            textDocument={"uri": (self._root / at.path).as_uri()},
            position={"line": at.line - 1, "character": at.column + 1},
        )
        return [self._position(each) for each in found or ()]

    def _position(self, location: Any) -> Position:
        path = unquote(location["uri"]).removeprefix(f"file://{self._root}/")
        start = location["range"]["start"]
        return Position(path, start["line"] + 1, start["character"])

    def _call(self, method: str, **params: object) -> Any:
        self._send(id=0, method=method, params=params)
        while "method" in (message := self._receive()):
            pass
        return message["result"]

    def _send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._requests.flush()

    def _receive(self) -> Any:
        length = int(self._replies.readline().partition(b":")[2])
        self._replies.readline()
        return json.loads(self._replies.read(length))


@contextmanager
def running_pyright(corpus: Path, paths: list[str], venv: Path) -> Iterator[Pyright]:
    """On a copy, since a project's own settings often leave out its tests."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for path in paths:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(corpus / path, root / path)
        settings = {"extraPaths": ["src", "tests"], "venvPath": str(venv.parent), "venv": venv.name}
        (root / "pyrightconfig.json").write_text(json.dumps(settings))
        pipe = subprocess.PIPE
        with subprocess.Popen([SERVER, "--stdio"], stdin=pipe, stdout=pipe) as server:
            assert server.stdin
            assert server.stdout
            yield Pyright(root, server.stdin, server.stdout)

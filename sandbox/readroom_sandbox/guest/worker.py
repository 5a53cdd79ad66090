"""A session's role: answer tool calls from one snapshot.

The session opens when the first Ping is answered, so the tools are loaded only after that.
"""

import importlib
import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from readroom_sandbox.guest import presenting
from readroom_sandbox.guest.files import Files
from readroom_sandbox.guest.serving import Handlers
from readroom_sandbox.protocol import (
    INDEX_MOUNT,
    REPO_MOUNT,
    Evidence,
    FindCode,
    GatherEvidence,
    ListFiles,
    Outline,
    Ping,
    ReadFile,
    RecognizeLines,
    Result,
    SearchCode,
)

if TYPE_CHECKING:
    from readroom_sandbox.guest.browsing import Browser
    from readroom_sandbox.guest.ranking.reader import Ranking
    from readroom_sandbox.guest.search.reader import Search

_TOOL_MODULES = ("browsing", "search.reader", "search.dense", "ranking.reader", "evidence.gather")
# Long enough for the reply to the Ping to leave first.
_PRELOAD_AFTER_SECONDS = 0.02


def handlers(repo: Path = Path(REPO_MOUNT), index: Path = Path(INDEX_MOUNT)) -> Handlers:
    tools = _Tools(repo, index)
    return {
        Ping: tools.ping,
        SearchCode: lambda call: tools.search.search(call),
        RecognizeLines: lambda call: tools.search.recognize(call),
        ReadFile: lambda call: tools.browser.read(call),
        ListFiles: lambda call: tools.browser.list(call),
        FindCode: lambda call: tools.ranking.find(call),
        Outline: lambda call: tools.ranking.outline(call),
        GatherEvidence: tools.gather,
        **presenting.handlers(Files(repo)),
    }


class _Tools:
    def __init__(self, repo: Path, index: Path) -> None:
        self._repo = repo
        self._index = index
        self._preload = threading.Timer(_PRELOAD_AFTER_SECONDS, _import_tools)
        self._preload.daemon = True

    def ping(self, _: Ping) -> Result:
        if self._preload.ident is None:
            self._preload.start()
        return Result()

    @cached_property
    def browser(self) -> "Browser":
        from readroom_sandbox.guest.browsing import Browser

        return Browser(Files(self._repo))

    @cached_property
    def search(self) -> "Search":
        from readroom_sandbox.guest.search.reader import Search

        return Search(Files(self._repo), self._index / "search")

    @cached_property
    def ranking(self) -> "Ranking":
        from readroom_sandbox.guest.ranking.reader import Ranking

        return Ranking(self._repo, self._index / "ranking")

    def gather(self, call: GatherEvidence) -> Evidence:
        from readroom_sandbox.guest.evidence.gather import gather

        return gather(self.ranking, call)


def _import_tools() -> None:
    for module in _TOOL_MODULES:
        importlib.import_module(f"readroom_sandbox.guest.{module}")

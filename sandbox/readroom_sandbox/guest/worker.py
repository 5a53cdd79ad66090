"""A session's role: answer tool calls from one snapshot.

The session opens when the first Ping is answered, so the tools are loaded only after that.
"""

import importlib
import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from readroom_sandbox.guest import presenting
from readroom_sandbox.guest.files import Files, Folder
from readroom_sandbox.guest.serving import Handlers
from readroom_sandbox.protocol.evidence import Evidence, GatherEvidence, RecognizeLines
from readroom_sandbox.protocol.tools import FindCode, ListFiles, Outline, ReadFile, SearchCode
from readroom_sandbox.protocol.wire import INDEX_MOUNT, REPO_MOUNT, Ping, Result

if TYPE_CHECKING:
    from readroom_sandbox.guest.browsing import Browser
    from readroom_sandbox.guest.ranking.reader import Ranking
    from readroom_sandbox.guest.search.reader import Search

_TOOL_MODULES = ("browsing", "search.reader", "search.dense", "ranking.reader", "evidence.gather")
# Long enough for the reply to the Ping to leave first.
_PRELOAD_AFTER_SECONDS = 0.02
_REHEARSED = "What is the default size limit?"


def handlers(repo: Folder = REPO_MOUNT, index: Folder = INDEX_MOUNT) -> Handlers:
    tools = _Tools(repo, index)
    answering: Handlers = {
        SearchCode: lambda call: tools.search.search(call),
        RecognizeLines: lambda call: tools.search.recognize(call),
        ReadFile: lambda call: tools.browser.read(call),
        ListFiles: lambda call: tools.browser.list(call),
        FindCode: lambda call: tools.ranking.find(call),
        Outline: lambda call: tools.ranking.outline(call),
        GatherEvidence: tools.gather,
        **presenting.handlers(Files(repo)),
    }
    return {
        Ping: tools.ping,
        **{call: tools.after_rehearsal(each) for call, each in answering.items()},
    }


class _Tools:
    def __init__(self, repo: Folder, index: Folder) -> None:
        self._repo = repo
        self._index = index
        self._preload = threading.Timer(_PRELOAD_AFTER_SECONDS, self._get_ready)
        self._rehearsal = threading.Lock()
        self._is_in_use = False
        self._preload.daemon = True

    def ping(self, _: Ping) -> Result:
        if self._preload.ident is None:
            self._preload.start()
        return Result()

    def after_rehearsal(self, handler: Callable[[Any], Result]) -> Callable[[Any], Result]:
        """The tools are not safe to use from two threads."""

        def handle(call: Any) -> Result:
            with self._rehearsal:
                self._is_in_use = True
            return handler(call)

        return handle

    @cached_property
    def browser(self) -> "Browser":
        from readroom_sandbox.guest.browsing import Browser

        return Browser(Files(self._repo))

    @cached_property
    def search(self) -> "Search":
        from readroom_sandbox.guest.search.reader import Search

        return Search(Files(self._repo), f"{self._index}/search")

    @cached_property
    def ranking(self) -> "Ranking":
        from readroom_sandbox.guest.ranking.reader import Ranking

        return Ranking(self._repo, f"{self._index}/ranking")

    def gather(self, call: GatherEvidence) -> Evidence:
        from readroom_sandbox.guest.evidence.gather import gather

        return gather(self.ranking, call)

    def _get_ready(self) -> None:
        """Spends the wait for a first question on opening indexes and compiling patterns."""
        for module in _TOOL_MODULES:
            importlib.import_module(f"readroom_sandbox.guest.{module}")
        with self._rehearsal:
            if not self._is_in_use:
                self.search.recognize(RecognizeLines([_REHEARSED]))
                self.gather(GatherEvidence(_REHEARSED, max_chars=2000))

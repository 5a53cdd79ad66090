"""The worker sandbox: answers a session's calls from one snapshot, with the modules in `tools`.

The session opens when the first Ping is answered, so the tools are loaded only after that.
"""

import os
import threading
from functools import cache
from typing import Any

from readroom_sandbox.guest import lazy, tools
from readroom_sandbox.guest.files import Folder
from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.serving import Handler, Handlers, call_type_of
from readroom_sandbox.protocol.evidence import GatherEvidence, RecognizeLines
from readroom_sandbox.protocol.wire import INDEX_MOUNT, REPO_MOUNT, Call, Ping, Result

# Long enough for the reply to the Ping to leave first.
_PRELOAD_AFTER_SECONDS = 0.02
# These load quickly, so they go ahead of the tools that need NumPy.
_PRELOADED_FIRST = ("read_file", "list_files", "search_code")
# Only the web app calls these, so other sessions are spared their libraries.
_NEVER_PRELOADED = ("highlight", "markdown")
_WARM_UP_QUESTION = "What is the default size limit?"
_WARM_UP_CALLS = (
    RecognizeLines([_WARM_UP_QUESTION]),
    GatherEvidence(_WARM_UP_QUESTION, max_chars=2000),
)


def handlers(repo: Folder = REPO_MOUNT, index: Folder = INDEX_MOUNT) -> Handlers:
    return cache(_Worker(MountedSnapshot(repo, index)).handler)


class _Worker:
    def __init__(self, snapshot: MountedSnapshot) -> None:
        self._snapshot = snapshot
        self._preloader = threading.Timer(_PRELOAD_AFTER_SECONDS, self._preload)
        self._preloader.daemon = True
        # Held by a call, or by the warm-up: the tools are not safe to use from two threads.
        self._busy = threading.Lock()
        self._is_in_use = False

    def handler(self, name: str) -> Handler:
        if name == Ping.tool_name():
            return Handler(Ping, self._ping)
        with self._busy:
            self._is_in_use = True
            return Handler(call_type_of(_executor(name)), self._answer)

    def _ping(self, _: Ping) -> Result:
        if self._preloader.ident is None:
            self._preloader.start()
        return Result()

    def _answer(self, call: Call[Any]) -> Result:
        with self._busy:
            return self._execute(call)

    def _execute(self, call: Call[Any]) -> Result:
        result: Result = _executor(call.tool_name())(call, self._snapshot)
        return result

    def _preload(self) -> None:
        """Spends the wait for a first question on loading the tools and opening the indexes."""
        for name in (*_PRELOADED_FIRST, *_tool_names()):
            if name not in _NEVER_PRELOADED:
                self._wait_until_idle()
                _executor(name)
        lazy.dense_line_counter()
        with self._busy:
            if not self._is_in_use:
                for call in _WARM_UP_CALLS:
                    self._execute(call)

    def _wait_until_idle(self) -> None:
        """Loading would take the GIL from a call that someone is waiting for."""
        with self._busy:
            pass


@cache
def _executor(name: str) -> Any:
    return lazy.guest_module(f"tools.{name}").execute


def _tool_names() -> list[str]:
    files = sorted(os.listdir(tools.__path__[0]))
    return [file.removesuffix(".py") for file in files if file[0] != "_" and file.endswith(".py")]

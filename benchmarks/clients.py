"""What MCP and the chat protocols add to the plain HTTP call. Exits non-zero past 5 ms.

    python -m benchmarks.clients CORPUS

The model is scripted and answers at once. The interfaces take turns, so they share any noise.
"""

import argparse
import asyncio
import json
import statistics
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.rig import Rig, milliseconds, rigged
from tests.support.scripted_ollama import ScriptedOllama, prompt_of

ROUNDS = 40
ALLOWED_MILLISECONDS = 5
PLAIN = "plain HTTP"
SEARCH = {"query": "return"}
QUESTION = "How are errors reported?"
DOOMED = "This one is to fail."
ANSWER = (
    "They are raised, as in `errors.py:3`:\n\n```python\nraise Error(message)\n```\n\nThat is all."
)

Action = Callable[[], object]


class Caller:
    """Reads replies as bytes, so that no client library's time is counted."""

    def __init__(self, rig: Rig) -> None:
        self.api = rig.add_user("user", "corpus")
        self._connection = HTTPConnection("127.0.0.1", rig.port)

    def post(self, path: str, body: object, expected: bytes, streamed: bool = False) -> None:
        accept = "application/json, text/event-stream" if streamed else "application/json"
        headers = {"Authorization": f"Bearer {self.api.token}", "Accept": accept}
        self._connection.request("POST", path, json.dumps(body).encode(), headers)
        if expected not in (reply := self._connection.getresponse().read()):
            raise SystemExit(f"{path}: {reply!r}")


def mcp_call(tool: str, **arguments: object) -> object:
    params = {"name": tool, "arguments": {"repo": "corpus", **arguments}}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def searches(caller: Caller, session: str) -> dict[str, Action]:
    post = partial(caller.post, expected=b'"hits":[{')
    return {
        PLAIN: partial(post, f"/api/v1/sessions/{session}/tools/search_code", SEARCH),
        "MCP": partial(post, "/mcp", mcp_call("search_code", **SEARCH)),
    }


def questions(caller: Caller, session: str, streamed: bool) -> dict[str, Action]:
    post = partial(caller.post, expected=b"That is all.", streamed=streamed)
    messages = [{"role": "user", "content": QUESTION}]
    chat = {"model": "corpus", "messages": messages, "stream": streamed}
    return {
        PLAIN: partial(post, f"/api/v1/sessions/{session}/questions", {"question": QUESTION}),
        "MCP": partial(post, "/mcp", mcp_call("ask", question=QUESTION)),
        "OpenAI-style": partial(post, "/v1/chat/completions", chat),
        "Ollama-style": partial(post, "/api/chat", chat),
    }


def round_of(caller: Caller, actions: Callable[[str], dict[str, Action]]) -> dict[str, float]:
    """History would slow the plain call alone, so each round has a session with none.

    A failed question warms its sandbox and is not remembered.
    """
    session = caller.api.call("POST", "sessions", {"repo": "corpus", "save": False})["id"]
    caller.api.tool(session, "search_code", **SEARCH)
    doomed = {"question": f"{QUESTION} {DOOMED}"}
    caller.post(f"/api/v1/sessions/{session}/questions", doomed, b'"error"')
    named = actions(session)
    named["MCP"]()  # After a failure the daemon inspects the model again.
    times = {name: milliseconds(action) for name, action in named.items()}
    caller.api.close(session)
    return times


def compare(caller: Caller, title: str, actions: Callable[[str], dict[str, Action]]) -> float:
    """Returns the most that any interface adds."""
    rounds = [round_of(caller, actions) for _ in range(ROUNDS)]
    medians = {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
    for name, median in medians.items():
        print(f"{title:20}{name:14}{median:7.2f} ms{median - medians[PLAIN]:+7.2f} ms")
    return max(medians.values()) - medians[PLAIN]


def measure(corpus: Path, model_url: str) -> float:
    with rigged() as rig, rig.serving(model_url, sandbox__spares=0):
        rig.add_repo("corpus", corpus)
        caller = Caller(rig)
        return max(
            compare(caller, "search_code", partial(searches, caller)),
            compare(caller, "question", partial(questions, caller, streamed=False)),
            compare(caller, "streamed question", partial(questions, caller, streamed=True)),
        )


async def main(corpus: Path) -> None:
    def reply(request: object) -> str:
        return "" if DOOMED in prompt_of(request) else ANSWER

    async with ScriptedOllama(default=reply) as model:
        added = await asyncio.to_thread(measure, corpus, model.url)
    if added > ALLOWED_MILLISECONDS:
        raise SystemExit(f"An interface adds {added:.1f} ms.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    asyncio.run(main(parser.parse_args().corpus.resolve()))

"""How long /healthz waits while the daemon handles long or awkward text.

    python -m benchmarks.stalls CORPUS

Every user shares one event loop, so the wait is what one user's text costs all the others. The
scripted model answers at once. Questions come through OpenAI-style chat, which does the most.
"""

import argparse
import asyncio
import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.clients import ANSWER, QUESTION, Caller
from benchmarks.rig import Rig, milliseconds, rigged
from readroom_daemon.cli.output import print_table
from tests.support.scripted_ollama import Reply, ScriptedOllama

PIECE_CHARS = 4
REPLY_SIZES = (10_000, 100_000, 1_000_000)
REPLIES = {
    "prose": f"{ANSWER}\n\n",
    "brackets": '{"a":[',
    "backticks": "` `` ```\n",
    "links": "[a](https://a.invalid) ",
    "tags": "<a><b c=d>",
    "citations": "app.py:1,2 ",
    "quoted lists": "> - a\nb\n",
}


def streamed(text: str) -> Reply:
    pieces = (text[at : at + PIECE_CHARS] for at in range(0, len(text), PIECE_CHARS))
    chunks = (json.dumps({"message": {"content": piece}}) for piece in pieces)
    return Reply(
        raw=(f"{chunk}\n".encode() for part in (chunks, ['{"done": true}']) for chunk in part)
    )


def cases(caller: Caller, model: ScriptedOllama) -> Iterator[tuple[str, Callable[[], object]]]:
    def chat(*contents: object) -> None:
        roles = ("user", "assistant")
        messages = [{"role": roles[n % 2], "content": each} for n, each in enumerate(contents)]
        body = {"model": "corpus", "messages": messages, "stream": True}
        caller.post("/v1/chat/completions", body, b"[DONE]")

    chat(QUESTION)
    yield "A usual question", partial(chat, QUESTION)
    yield "A question of 16,000 characters", partial(chat, f"{QUESTION} " * 640)
    yield "20,001 messages", partial(chat, *[QUESTION[:10]] * 20_001)
    yield "An attachment of 1 MB", partial(chat, f"```a.py\n{'x = 1; ' * 143_000}\n```\n{QUESTION}")
    with caller.api.session("corpus") as session:
        for number in range(1, 201):
            ask = partial(caller.api.ask, session, f"{QUESTION} Case {number}.")
            if number in (20, 200):
                yield f"A conversation's question {number}", ask
            else:
                ask()
    for name, unit in REPLIES.items():
        for size in REPLY_SIZES:
            model.queue(streamed(f"So: {unit * (size // len(unit))}"))
            yield f"A reply of {size // 1000:,} KB of {name}", partial(chat, QUESTION)


def timed(rig: Rig, action: Callable[[], object]) -> tuple[int, int]:
    """The action's time, and the longest wait for /healthz meanwhile."""
    with ThreadPoolExecutor(1) as pool, closing(HTTPConnection("127.0.0.1", rig.port)) as health:

        def check() -> None:
            health.request("GET", "/healthz")
            health.getresponse().read()

        running, worst = pool.submit(milliseconds, action), 0.0
        while not running.done():
            worst = max(worst, milliseconds(check))
            time.sleep(0.005)
        return round(running.result()), round(worst)


def measure(corpus: Path, model: ScriptedOllama) -> None:
    with rigged() as rig, rig.serving(model.url, sandbox__spares=0):
        rig.add_repo("corpus", corpus)
        rows = [(name, *timed(rig, action)) for name, action in cases(Caller(rig), model)]
    print_table(("CASE", "TOTAL MS", "WORST /healthz MS"), rows)


async def main(corpus: Path) -> None:
    async with ScriptedOllama(default=ANSWER) as model:
        await asyncio.to_thread(measure, corpus, model)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    asyncio.run(main(parser.parse_args().corpus.resolve()))

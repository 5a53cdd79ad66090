"""Four users at once, through the queue and then straight at a real Ollama.

    python -m benchmarks.sharing CORPUS --model NAME

A relay has the real model read every prompt and write a short reply, then tells the daemon to read
another file, so that each question takes four turns. The same requests are then replayed directly.
"""

import argparse
import asyncio
import os
import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any

import httpx

from benchmarks.rig import rigged
from readroom_daemon.llm.ollama.address import parse_address
from tests.support.scripted_ollama import Model, Reply, ScriptedOllama, calls

TURNS = 4
CONTEXT = 8192
REPLY_TOKENS = 16
LINES_READ = 20
QUESTIONS = (
    "How are errors handled and reported?",
    "Where is the configuration loaded?",
    "How does the command line start?",
    "What happens to a request before it is dispatched?",
)

Request = dict[str, Any]


async def timed(askers: Iterable[Awaitable[object]]) -> list[float]:
    """How long each waited for their answer."""
    started = time.perf_counter()

    async def wait(asker: Awaitable[object]) -> float:
        await asker
        return time.perf_counter() - started

    return await asyncio.gather(*map(wait, askers))


async def through_readroom(
    corpus: Path, model: str, send: Callable[[Request], Awaitable[None]]
) -> tuple[list[float], list[list[Request]]]:
    conversations: dict[str, list[Request]] = defaultdict(list)
    sources = (path for path in corpus.rglob("*.py") if path.stat().st_size > 5000)  # noqa: ASYNC240
    paths = [str(path.relative_to(corpus)) for path in sorted(sources)]

    async def relay(request: Request) -> Reply:
        sent = conversations[request["messages"][1]["content"]]
        sent.append(request)
        await send(request)
        if len(sent) == TURNS:
            return Reply("That is all.")
        read: Reply = calls("read_file", path=paths.pop(), end_line=LINES_READ)
        return read

    async with ScriptedOllama(default=relay, models={model: Model(context=CONTEXT)}) as relaying:
        with rigged() as rig, rig.serving(relaying.url, model__name=model, sandbox__spares=0):
            rig.add_repo("corpus", corpus)
            users = [rig.add_user(f"user{number}", "corpus") for number in range(len(QUESTIONS))]
            sessions = [api.open("corpus") for api in users]
            waits = await timed(
                asyncio.to_thread(api.ask, session, question)
                for api, session, question in zip(users, sessions, QUESTIONS, strict=True)
            )
    return waits, list(conversations.values())


async def compare(corpus: Path, model: str) -> None:
    address = parse_address(os.environ.get("OLLAMA_HOST"))
    async with httpx.AsyncClient(base_url=address.url, auth=address.login, timeout=None) as real:

        async def send(request: Request) -> None:
            options = request["options"] | {"num_predict": REPLY_TOKENS}
            reply = await real.post("/api/chat", json=request | {"options": options})
            reply.raise_for_status()

        async def converse(requests: list[Request]) -> None:
            for request in requests:
                await send(request)

        # This loads the model, and leaves nothing of use in its cache.
        greeting = [{"role": "user", "content": "Hello"}]
        reset = {"model": model, "messages": greeting, "options": {"num_ctx": CONTEXT}}
        await send(reset)
        queued, conversations = await through_readroom(corpus, model, send)
        await send(reset)
        direct = await timed(map(converse, conversations))
    print(f"turns: {[len(requests) for requests in conversations]}")
    for name, measure in (("all answered in", max), ("mean wait", statistics.mean)):
        ours, theirs = measure(queued), measure(direct)
        print(f"{name}: {ours:.1f} s queued, {theirs:.1f} s direct, {theirs / ours:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="A Python project")
    parser.add_argument("--model", required=True)
    arguments = parser.parse_args()
    asyncio.run(compare(arguments.corpus, arguments.model))


if __name__ == "__main__":
    main()

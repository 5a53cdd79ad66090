"""Right answers and times, with a real model: Readroom, a peer, and the model alone.

    python -m benchmarks.answers CORPORA benchmarks/unseen-facts.jsonl --peer AGENT.py

Each question goes to Readroom and to the peer in turn, so that a slow spell falls on both. Each has
an Ollama of its own on the same model, or they would evict each other's prompt cache.
"""

import argparse
import asyncio
import re
import runpy
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, aclosing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import ollama

from benchmarks.rig import read_questions, rigged
from readroom_daemon.answering.loop import NO_SOURCES
from readroom_daemon.core.settings import STAND_IN_MODEL, LimitSettings, ModelSettings
from readroom_daemon.llm.ollama.backend import OllamaBackend, OllamaModel
from scripts import local_ollama

SCORED_CHARS = 400
WARM_UP = "Which licence does this project have?"

Side = Callable[[str, str], tuple[str, int]]
"""From a repository and a question to the answer and the turns that it took."""


@dataclass(frozen=True)
class Outcome:
    right: bool
    seconds: float
    turns: int


@contextmanager
def readroom_side(host: str, model: str, corpora: Path, repos: list[str]) -> Iterator[Side]:
    with rigged() as rig, rig.serving(host, model__name=model, sandbox__spares=0):
        for repo in repos:
            rig.add_repo(repo, corpora / repo)
        api = rig.add_user("asker", *repos)
        started = time.perf_counter()
        for repo in repos:
            api.close(api.open(repo))
        print(f"Snapshots, built once and not counted below: {time.perf_counter() - started:.1f} s")

        def ask(repo: str, question: str) -> tuple[str, int]:
            with api.session(repo) as session:
                try:
                    text = api.ask(session, question)["answer"].removesuffix(NO_SOURCES)
                except RuntimeError as error:
                    print(f"  Readroom failed: {error}")
                    text = ""
            return text, rig.records("question.ended")[-1]["turns"]

        yield ask


def peer_side(host: str, name: str, model: OllamaModel, corpora: Path, script: Path) -> Side:
    """The peer gets the context, the longest reply and the time that Readroom has."""
    agent = runpy.run_path(str(script))["ask_agent"]
    options = {"num_ctx": model.context_tokens, "num_predict": model.reply_tokens}
    think = model.thinking()

    def ask(repo: str, question: str) -> tuple[str, int]:
        text, turns = "", 0
        deadline = time.monotonic() + LimitSettings().question_seconds

        def chat(**request: Any) -> Any:
            nonlocal turns
            turns += 1
            seconds = max(deadline - time.monotonic(), 0.001)
            with ollama.Client(host, timeout=seconds, trust_env=False) as client:
                return client.chat(**request, options=options, think=think, keep_alive=-1)

        agent.__globals__.update(chat=chat, MODEL=name, PROJECT_ROOT=(corpora / repo).resolve())
        try:
            text = agent(question)
        except (httpx.TimeoutException, ollama.ResponseError) as error:
            print(f"  The peer failed: {error!r}")
        return text, turns

    return ask


def unaided_side(host: str, name: str, model: OllamaModel) -> Side:
    options = {"num_ctx": model.context_tokens, "num_predict": SCORED_CHARS // 3}

    def ask(repo: str, question: str) -> tuple[str, int]:
        prompt = f"Answer briefly, about the {repo} repository: {question}"
        with ollama.Client(host, trust_env=False) as client:
            return client.generate(name, prompt, options=options, think=False).response or "", 1

    return ask


async def examined(host: str, name: str) -> OllamaModel:
    settings = ModelSettings(name=name)
    async with aclosing(OllamaBackend(host, settings)) as backend:
        model = await backend.inspect(name)
        await model.prepare()
    return model


def compare(sides: dict[str, Side], rows: list[dict[str, Any]]) -> dict[str, list[Outcome]]:
    outcomes: dict[str, list[Outcome]] = {name: [] for name in sides}
    for side in sides.values():
        side(rows[0]["repo"], WARM_UP)  # It loads the model, and caches the shared prefix.
    for number, row in enumerate(rows):
        print(f"{number + 1}. {row['repo']}: {row['question']}")
        for name in list(sides)[:: -1 if number % 2 else 1]:
            started = time.perf_counter()
            text, turns = sides[name](row["repo"], row["question"])
            seconds = time.perf_counter() - started
            right = bool(re.search(row["answer"], text[:SCORED_CHARS], re.IGNORECASE))
            outcomes[name].append(Outcome(right, seconds, turns))
            print(f"  {name}: {right:d} {seconds:5.1f} s {turns} {text[:120]!r}", flush=True)
    return outcomes


def print_table(outcomes: dict[str, list[Outcome]]) -> None:
    print("\n| | Right | Mean time | Median time | In one turn |\n|---|---|---|---|---|")
    for name, seen in outcomes.items():
        seconds = [outcome.seconds for outcome in seen]
        print(
            f"| {name} | {sum(outcome.right for outcome in seen)} of {len(seen)} "
            f"| {statistics.mean(seconds):.1f} s | {statistics.median(seconds):.1f} s "
            f"| {sum(outcome.turns == 1 for outcome in seen)} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("facts", type=Path)
    parser.add_argument("--peer", type=Path, help="A script with ask_agent(), MODEL and chat")
    parser.add_argument("--model", default=STAND_IN_MODEL)
    parser.add_argument("--models", type=Path, default=local_ollama.TEST_MODELS, help="Its folder")
    arguments = parser.parse_args()
    rows, corpora, name = read_questions(arguments.facts), arguments.corpora, arguments.model
    with ExitStack() as stack:
        apis = [stack.enter_context(local_ollama.serving_apart(arguments.models)) for _ in "ab"]
        if name == STAND_IN_MODEL:
            local_ollama.provide_stand_in(apis[0])
        ours, theirs = (str(api.address.url) for api in apis)
        model = asyncio.run(examined(theirs, name))
        if arguments.peer and (model.layout.lost or not model.calls_tools):
            parser.error(f"The template of {name} would give the peer a faulty prompt.")
        repos = sorted({row["repo"] for row in rows})
        sides = {"Readroom": stack.enter_context(readroom_side(ours, name, corpora, repos))}
        if arguments.peer:
            sides["The peer"] = peer_side(theirs, name, model, corpora, arguments.peer)
        outcomes = compare(sides, rows)
        outcomes |= compare({"The model alone": unaided_side(theirs, name, model)}, rows)
    print_table(outcomes)


if __name__ == "__main__":
    main()

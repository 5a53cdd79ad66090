"""Right answers and model time, with a real Ollama: Readroom, no evidence, and a peer.

    python -m benchmarks.answers CORPORA FACTS.jsonl --model NAME [--peer tutorial_agent.py]

The sides run one after another, so that each keeps its own prompt cache.
"""

import argparse
import re
import runpy
import statistics
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import ollama

from benchmarks.rig import read_questions, rigged
from readroom_daemon.agent.agent import NO_SOURCES

SCORED_CHARS = 400
PEER_TURN_SECONDS = 120

Row = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    text: str
    model_seconds: float
    turns: int


def with_readroom(rows: list[Row], corpora: Path, model: str) -> Iterator[Outcome]:
    repos = sorted({row["repo"] for row in rows})
    with rigged() as rig, rig.serving(model__name=model, sandbox__spares=0):
        for repo in repos:
            rig.add_repo(repo, corpora / repo)
        api = rig.add_user("asker", *repos)
        for row in rows:
            text = ""
            with api.session(row["repo"]) as session, suppress(RuntimeError):
                text = api.ask(session, row["question"])["answer"].removesuffix(NO_SOURCES)
            ended = rig.records("question.ended")[-1]
            yield Outcome(text, ended["model_seconds"], ended["turns"])


def without_evidence(rows: list[Row], model: str) -> Iterator[Outcome]:
    for row in rows:
        started = time.perf_counter()
        prompt = f"Answer briefly, about the {row['repo']} repository: {row['question']}"
        reply = ollama.generate(model, prompt, options={"num_predict": SCORED_CHARS // 3})
        yield Outcome(reply.response or "", time.perf_counter() - started, 1)


def with_peer(rows: list[Row], corpora: Path, model: str, peer: Path) -> Iterator[Outcome]:
    ask = runpy.run_path(str(peer))["ask_agent"]
    client, turns = ollama.Client(timeout=PEER_TURN_SECONDS), list[float]()

    def timed_chat(**request: Any) -> Any:
        started = time.perf_counter()
        try:
            return client.chat(**request)
        finally:
            turns.append(time.perf_counter() - started)

    for row in rows:
        root, text = (corpora / row["repo"]).resolve(), ""
        ask.__globals__.update(chat=timed_chat, MODEL=model, PROJECT_ROOT=root)
        turns.clear()
        with suppress(httpx.TimeoutException, ollama.ResponseError):
            text = ask(row["question"])
        yield Outcome(text, sum(turns), len(turns))


def report(side: str, rows: list[Row], outcomes: Iterable[Outcome]) -> list[Outcome]:
    seen, right = [], 0
    for row, outcome in zip(rows, outcomes, strict=True):
        found = bool(re.search(row["answer"], outcome.text[:SCORED_CHARS], re.IGNORECASE))
        seen.append(outcome)
        right += found
        print(f"  {found:d} {outcome.model_seconds:5.1f} s {outcome.turns} {outcome.text[:90]!r}")
    seconds = statistics.mean(outcome.model_seconds for outcome in seen)
    one_turn = sum(outcome.turns == 1 for outcome in seen)
    print(f"{side}: {right} of {len(rows)} right, {seconds:.1f} s each, {one_turn} in one turn")
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("facts", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--peer", type=Path, help="A script with ask_agent(), MODEL and chat")
    parser.add_argument("--peer-every", type=int, default=1, help="Ask it only every Nth question")
    arguments = parser.parse_args()
    rows, corpora, model = read_questions(arguments.facts), arguments.corpora, arguments.model
    ours = report("Readroom", rows, with_readroom(rows, corpora, model))
    if arguments.peer:
        sample = rows[:: arguments.peer_every]
        report("The peer", sample, with_peer(sample, corpora, model, arguments.peer))
        report("Readroom, on those", sample, ours[:: arguments.peer_every])
    report("No evidence", rows, without_evidence(rows, model))


if __name__ == "__main__":
    main()

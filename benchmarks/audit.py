"""Measures the audit log: what a record costs, and how long a large log takes to search and verify.

    python -m benchmarks.audit [--records 1000000] [--folder DIR]

The log is synthetic, and is made in a temporary folder inside DIR. Choose a DIR on the disk that
will hold the real log. Searches run as whole commands, start-up included, on a warm page cache.
"""

import argparse
import asyncio
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from readroom_daemon.admin.installation import initialize
from readroom_daemon.audit.events import Digest, Event, QuestionAsked, QuestionEnded, ToolCalled
from readroom_daemon.audit.folder import log_files
from readroom_daemon.audit.key import open_chain
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.audit.records import render
from readroom_daemon.audit.writer import Writer
from readroom_daemon.cli.output import print_table
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import AuditSettings
from readroom_sandbox.protocol.wire import Span

SAMPLES = 2000
COMMAND = [sys.executable, "-c", "from readroom_daemon.cli.audit import audit; audit()"]
# All but the first have to read the whole log, since they match next to nothing.
COMMANDS = [
    "show --user user7 --since 7d --event question.asked",
    "show --user nobody",
    "show --path billing/",
    "show --path src/par",
    "show --repo repo3 --text refund",
    "show --text refund",
    "show --until 2020-01-01",
    "usage",
    "verify",
]
JQ_FILTER = 'select(any(.released[]?.path; startswith("billing/")))'


def traffic() -> Iterator[Event]:
    """Questions of 200 users about 100 repositories, each with four tool calls."""
    pick = random.Random(0).randrange
    while True:
        user, repo = f"user{pick(200)}", f"repo{pick(100)}"
        session, commit = f"{pick(2**64):016x}", f"{pick(2**160):040x}"
        digest = Digest(f"{pick(2**128):032x}", 60)
        about: dict[str, Any] = {"user": user, "session": session, "repo": repo, "commit": commit}
        question = f"Where does the scheduler decide how often to retry job {pick(10**6)}?"
        yield QuestionAsked(**about, question=question, digest=digest, model="qwen3")
        for _ in range(4):
            top = "billing" if pick(20_000) == 0 else "src"
            spans = [Span(f"{top}/part{pick(50)}/file{pick(99)}.py", 10, 80) for _ in range(3)]
            yield ToolCalled(
                **about,
                tool="search_code",
                caller="agent",
                arguments=digest,
                outcome="ok",
                released=spans,
            )
        yield QuestionEnded(
            **about,
            outcome="answered",
            turns=3,
            prompt_tokens=pick(9000),
            output_tokens=pick(900),
            seconds=12.5,
            model_seconds=11.25,
            queue_seconds=1.0,
        )


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def bare_syncs(path: Path) -> list[float]:
    with path.open("ab", buffering=0) as file:

        def append() -> None:
            file.write(b"x" * 600)
            os.fdatasync(file.fileno())

        return [seconds(append) for _ in range(SAMPLES)]


async def record_waits(home: Home, writers: int) -> list[float]:
    events = iter(list(islice(traffic(), SAMPLES * min(writers, 5))))
    waits = []

    async def write(log: AuditLog) -> None:
        for event in events:
            start = time.perf_counter()
            await log.record(event)
            waits.append(time.perf_counter() - start)

    with AuditLog(home, AuditSettings()) as log:
        await log.record(next(events))
        await asyncio.gather(*(write(log) for _ in range(writers)))
    return waits


def latency_row(name: str, waits: list[float], writers: int = 1) -> list[str]:
    cuts = statistics.quantiles(waits, n=100)
    rate = writers / statistics.mean(waits)
    return [name, f"{cuts[49] * 1000:.2f}", f"{cuts[98] * 1000:.2f}", f"{rate:,.0f}"]


def report_latency(home: Home) -> None:
    rows = [
        latency_row("bare write and fdatasync", bare_syncs(home.root / "bare")),
        latency_row("record, alone", asyncio.run(record_waits(home, 1))),
        latency_row("record, 50 writers", asyncio.run(record_waits(home, 50)), 50),
    ]
    print_table(["WRITING", "MEDIAN MS", "P99 MS", "PER SECOND"], rows)


def fill(home: Home, count: int) -> None:
    bodies = map(render, islice(traffic(), count))
    with closing(Writer(home, AuditSettings(), open_chain(home))) as writer:
        while batch := list(islice(bodies, 1000)):
            writer.write(batch)


def plain_json_search(files: list[Path]) -> int:
    found = 0
    for path in files:
        with path.open("rb") as file:
            for line in file:
                spans = json.loads(line).get("released", ())
                found += any(span["path"].startswith("billing/") for span in spans)
    return found


def report_reading(home: Home, count: int) -> None:
    initialize(home)
    fill(home, count)
    files = log_files(home)
    environment = os.environ | {"READROOM_HOME": str(home.root)}
    run = partial(subprocess.run, env=environment, check=True, capture_output=True)
    actions: dict[str, Callable[[], object]] = {
        f"readroom audit {words}": partial(run, [*COMMAND, *words.split()]) for words in COMMANDS
    }
    actions["json.loads on each line, for billing/"] = partial(plain_json_search, files)
    if shutil.which("jq"):
        actions["jq, for billing/"] = partial(run, ["jq", "-c", JQ_FILTER, *files])
    megabytes = sum(path.stat().st_size for path in files) / 2**20
    print_table(
        [f"READING {count:,} RECORDS ({megabytes:,.0f} MB)", "SECONDS"],
        [(name, f"{seconds(action):.2f}") for name, action in actions.items()],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as root:
        report_latency(Home(Path(root)))
    print()
    with tempfile.TemporaryDirectory(dir=options.folder) as root:
        report_reading(Home(Path(root)), options.records)


if __name__ == "__main__":
    main()

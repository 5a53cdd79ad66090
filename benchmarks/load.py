"""A hundred users at once, with a scripted model. Fails on any error, leak or growth.

    python -m benchmarks.load [--large CORPUS]

Each repo holds a marker of its own and each question another, which the model echoes. With
`--large`, that corpus's first snapshot builds during the load.
"""

import argparse
import asyncio
import os
import random
import re
import statistics
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple, Self

import aiohttp

from benchmarks.rig import Rig, milliseconds, private_mebibytes, rigged
from tests.support.scripted_ollama import ScriptedOllama, prompt_of

USERS, REPOS, ROUNDS, REQUESTS_EACH_ROUND = 100, 10, 5, 10
# From the second round to the last. Conversations lengthen, and a build comes and goes.
GROWTH = 1.1
MARKER = re.compile(r"(?:repo|user)mark\d+")


@dataclass
class User:
    number: int
    http: aiohttp.ClientSession
    session: str = ""

    @property
    def markers(self) -> set[str]:
        return {f"usermark{self.number}", f"repomark{self.number % REPOS}"}

    async def post(self, path: str, /, **body: object) -> Any:
        async with self.http.post(f"/api/v1/{path}", json=body) as response:
            reply = await response.json()
            if not response.ok:
                raise SystemExit(f"{path}: {reply}")
            return reply

    async def work(self, rng: random.Random, sent: Counter[str]) -> None:
        for _ in range(REQUESTS_EACH_ROUND):
            route, body = rng.choice(
                [
                    ("questions", {"question": f"I am usermark{self.number}. What is OWNER?"}),
                    ("tools/search_code", {"query": "repomark"}),
                    ("tools/read_file", {"path": "owner.py"}),
                    ("tools/find_code", {"query": "owner"}),
                ]
            )
            reply = await self.post(f"sessions/{self.session}/{route}", **body)
            seen = set(MARKER.findall(str(reply)))
            if not seen or seen - self.markers:
                raise SystemExit(f"user{self.number} was shown {seen}")
            sent[route.partition("/")[0]] += 1


def write_repo(folder: Path, number: int) -> Path:
    folder.mkdir()
    (folder / "owner.py").write_text(f'OWNER = "repomark{number}"\n')
    for module in range(200):
        functions = (f"def step_{module}_{n}(value):\n    return value + {n}\n" for n in range(30))
        (folder / f"module_{module}.py").write_text("\n\n".join(functions))
    return folder


def watch_health(port: int, stop: Path) -> list[tuple[float, float]]:
    """When each check began, and its milliseconds. The load's own process would delay them."""
    connection, times = HTTPConnection("127.0.0.1", port), []

    def check() -> None:
        connection.request("GET", "/healthz")
        connection.getresponse().read()

    while not stop.exists():
        times.append((time.monotonic(), milliseconds(check)))
        time.sleep(0.01)
    return times


class Footprint(NamedTuple):
    mebibytes: int
    descriptors: int
    containers: int

    @classmethod
    def of(cls, rig: Rig) -> Self:
        descriptors = len(os.listdir(f"/proc/{rig.pid}/fd"))
        return cls(round(private_mebibytes(rig.pid)), descriptors, len(rig.containers()))

    def exceeds(self, earlier: Self) -> bool:
        return any(now > then * GROWTH for now, then in zip(self, earlier, strict=True))


def report_health(checks: list[tuple[float, float]], loaded_until: float) -> None:
    under_load = [took for began, took in checks if began < loaded_until]
    afterwards = [took for _, took in checks[len(under_load) :]]
    for phase, times in (("under the load", under_load), ("for the rest of the build", afterwards)):
        if len(times) >= 100:
            p99 = statistics.quantiles(times, n=100)[98]
            print(f"/healthz {phase}, {len(times)} checks: p99 {p99:.0f}, max {max(times):.0f} ms")


async def connect(rig: Rig, number: int, repo: str) -> User:
    token = (await asyncio.to_thread(rig.add_user, f"user{number}", repo)).token
    headers = {"Authorization": f"Bearer {token}"}
    patient = aiohttp.ClientTimeout(total=1800)
    http = aiohttp.ClientSession(f"http://127.0.0.1:{rig.port}", headers=headers, timeout=patient)
    return User(number, http)


async def apply_load(rig: Rig, large: bool) -> Counter[str]:
    users = [await connect(rig, number, f"repo{number % REPOS}") for number in range(USERS)]
    outsider = await connect(rig, USERS, "large" if large else "repo0")
    started = time.perf_counter()
    opened = await asyncio.gather(
        *(u.post("sessions", repo=f"repo{u.number % REPOS}") for u in users)
    )
    print(f"{USERS} sessions opened at once in {time.perf_counter() - started:.0f} s")
    for user, session in zip(users, opened, strict=True):
        user.session = session["id"]
    rng, sent, stop = random.Random(0), Counter[str](), rig.home.root.parent / "stop"
    footprints = []
    with ProcessPoolExecutor(1) as watcher:
        health = watcher.submit(watch_health, rig.port, stop)
        try:
            build = asyncio.create_task(
                outsider.post("sessions", repo="large" if large else "repo0")
            )
            for _ in range(ROUNDS):
                started = time.perf_counter()
                await asyncio.gather(*(user.work(rng, sent) for user in users))
                seconds = time.perf_counter() - started
                footprints.append(Footprint.of(rig))
                print(f"{sent.total()} requests (+{seconds:.1f} s): {footprints[-1]}")
            loaded_until = time.monotonic()
            await build
        finally:
            stop.touch()
            await asyncio.gather(*(user.http.close() for user in (*users, outsider)))
    report_health(health.result(), loaded_until)
    if footprints[-1].exceeds(footprints[1]):
        raise SystemExit("The daemon's footprint grew.")
    return sent


async def run(large: Path | None) -> None:
    def echo(request: dict[str, Any]) -> str:
        return " ".join(sorted(set(MARKER.findall(prompt_of(request)))))

    async with ScriptedOllama(default=echo) as model:
        with rigged() as rig:
            for number in range(REPOS):
                rig.add_repo(
                    f"repo{number}", write_repo(rig.home.root.parent / str(number), number)
                )
            if large:
                rig.add_repo("large", large)
            with rig.serving(model.url, model__parallel=4):
                sent = await apply_load(rig, large is not None)
            direct = sum(record["caller"] == "user" for record in rig.records("tool.called"))
            recorded = Counter(tools=direct, questions=len(rig.records("question.ended")))
            print(f"sent {dict(sent)}, recorded {dict(recorded)}")
            if recorded != sent or rig.containers():
                raise SystemExit("A record is missing, or a container is left.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=Path)
    asyncio.run(run(parser.parse_args().large))

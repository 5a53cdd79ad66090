"""Each input at a usual size and at ten times that, through HTTP, with an instant model.

    python -m benchmarks.growth [CASE...]

Each run has its own daemon. Memory is the peak private memory of that daemon and its sandboxes.
Exits non-zero if time or memory grows faster than the input.
"""

import argparse
import asyncio
import random
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from benchmarks.rig import Api, Rig, rigged
from tests.support.repos import write_files
from tests.support.scripted_ollama import ScriptedOllama

TIMES = 10
NOISE = 1.3
WORDS = ("order", "price", "stock", "buyer", "parcel", "refund", "basket", "invoice", "tariff")

Job = Callable[[Api], object]


def functions(count: int, seed: int = 0) -> str:
    rng = random.Random(seed)
    return "".join(
        "def {}_{}_{}(value):\n    return value.{} + {}\n".format(
            *rng.sample(WORDS, 2), rng.getrandbits(24), rng.choice(WORDS), number
        )
        for number in range(count)
    )


def prose(characters: int) -> str:
    return " ".join(random.Random(0).choices(WORDS, k=characters // 5))[:characters]


def stock(rig: Rig, files: dict[str, str]) -> None:
    rig.add_repo("shop", write_files(rig.home.root.parent / "shop", files))


def exploring(rig: Rig, files: dict[str, str]) -> Job:
    """Builds the snapshot, and uses every tool on it."""

    def job(api: Api) -> None:
        session, path = api.open("shop"), max(files)
        api.tool(session, "list_files", path=path.rpartition("/")[0])
        api.tool(session, "read_file", path=path)
        api.tool(session, "outline", path=path)
        api.tool(session, "search_code", query="refund")
        api.tool(session, "search_code", query=r"tariff_\w+_\d+", regex=True)
        api.tool(session, "find_code", query="price of a parcel")
        api.ask(session, "How is a refund's price found?")

    stock(rig, files)
    return job


def files(rig: Rig, size: int) -> Job:
    return exploring(rig, {f"module_{n}.py": functions(40, n) for n in range(size)})


def file_lines(rig: Rig, size: int) -> Job:
    return exploring(rig, {"module.py": functions(size // 2)})


def line_characters(rig: Rig, size: int) -> Job:
    return exploring(rig, {"bundle.js": prose(size).replace(" ", "();")})


def depth(rig: Rig, size: int) -> Job:
    return exploring(rig, {f"{n}/{'in/' * (size - 2)}a.py": functions(5, n) for n in range(100)})


def repeating(rig: Rig, times: int, call: Callable[[Api, str], object]) -> Job:
    def job(api: Api) -> None:
        session = api.open("shop")
        for _ in range(times):
            call(api, session)

    stock(rig, {f"module_{n}.py": functions(40, n) for n in range(20)})
    return job


def question_characters(rig: Rig, size: int) -> Job:
    return repeating(rig, 20, partial(Api.ask, question=prose(size)))


def conversation_questions(rig: Rig, size: int) -> Job:
    return repeating(rig, size, partial(Api.ask, question=prose(200)))


def calls(rig: Rig, size: int) -> Job:
    return repeating(rig, size, partial(Api.tool, tool="read_file", path="module_1.py"))


def request_bytes(rig: Rig, size: int) -> Job:
    turn = [{"role": role, "content": prose(200)} for role in ("assistant", "user")]
    body = {"model": "shop", "messages": turn * (size // 500)}
    return repeating(rig, 20, lambda api, _: api.call("POST", "/v1/chat/completions", body))


def policy_users(rig: Rig, size: int) -> Job:
    """With half as many repos. Loads the policy, and lists who may read what."""
    stock(rig, {"module.py": functions(1)})
    tables = [f'[repos.repo{n}]\nsource = "{rig.home.root.parent}/shop"' for n in range(size // 2)]
    for number in range(size):
        rig.accounts.add_user(f"user{number}", "member")
        repos = [f"repo{each % (size // 2)}" for each in range(number, number + 10)]
        tables.append(f'[[grants]]\nto = ["user{number}"]\nrepos = {repos}\nexclude = ["legal/"]')

    def job(api: Api) -> None:
        rig.home.policy.write_text("\n\n".join([rig.home.policy.read_text(), *tables, ""]))
        for path in ("repos", "admin/users", "admin/repos"):
            api.call("GET", path)

    return job


USUAL_SIZES = {
    files: 2_000,
    file_lines: 50_000,
    line_characters: 1_000_000,
    depth: 10,
    question_characters: 1_600,
    conversation_questions: 100,
    request_bytes: 100_000,
    calls: 1_000,
    policy_users: 200,
}


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def cost_of(case: Callable[[Rig, int], Job], size: int, ollama: str) -> Cost:
    with rigged() as rig:
        job = case(rig, size)
        api = rig.add_user("reader", "shop")
        rig.accounts.set_role("reader", "auditor")
        with rig.serving(ollama, sandbox__spares=0), rig.watching_memory() as peak:
            started = time.perf_counter()
            job(api)
            seconds = time.perf_counter() - started
        return Cost(seconds, peak.daemon + peak.sandboxes)


async def run(names: list[str]) -> None:
    too_steep = []
    async with ScriptedOllama(default=prose(600)) as model:
        for case, size in USUAL_SIZES.items():
            if names and case.__name__ not in names:
                continue
            usual = await asyncio.to_thread(cost_of, case, size, model.url)
            large = await asyncio.to_thread(cost_of, case, size * TIMES, model.url)
            slower, bigger = (after / before for before, after in zip(usual, large, strict=True))
            print(
                f"{case.__name__:<24}{size:>10,}  "
                f"{usual.seconds:6.2f} to {large.seconds:6.2f} s ({slower:4.1f}x)  "
                f"{usual.mebibytes:4.0f} to {large.mebibytes:4.0f} MiB ({bigger:3.1f}x)"
            )
            if max(slower, bigger) > TIMES * NOISE:
                too_steep.append(case.__name__)
    if too_steep:
        raise SystemExit(f"These grow faster than their input: {', '.join(too_steep)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    asyncio.run(run(parser.parse_args().cases))

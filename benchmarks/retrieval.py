"""Snapshots, searches and sessions on one corpus, through HTTP, beside their peers.

    python -m benchmarks.retrieval CORPUS

Queries are drawn from the corpus by a seed, so nothing here can be tuned to. Needs ripgrep; uses
csearch if it is there.
"""

import argparse
import asyncio
import os
import random
import re
import shutil
import statistics
import subprocess
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import docker

from benchmarks.rig import Api, Rig, git, milliseconds, rigged
from readroom_daemon.core.settings import SandboxSettings
from readroom_daemon.sessions.runtimes import create_runtime
from readroom_sandbox.host.runtime import Spec

REPO = "corpus"
SOURCE_SUFFIXES = {".py", ".c", ".h", ".go", ".rs", ".java", ".js", ".rb", ".php", ".hpp"}


@dataclass(frozen=True)
class Query:
    kind: str
    text: str
    regex: bool = False


class BareSpec(Spec):
    @property
    def command(self) -> list[str]:
        return ["python3", "-c", "print(input(), flush=True); input()"]


def sample_sources(tree: Path, rng: random.Random) -> list[Path]:
    sources = sorted(path for path in tree.rglob("*") if path.suffix in SOURCE_SUFFIXES)
    return rng.sample([path for path in sources if path.is_file()], min(300, len(sources) // 2))


def draw_queries(text: str, rng: random.Random) -> list[Query]:
    names = Counter(re.findall(r"\b[A-Za-z]\w{4,30}\b", text, re.ASCII))
    rare = rng.sample([name for name, count in names.items() if count <= 3 and "_" in name], 8)
    common = rng.sample([name for name, _ in names.most_common(200)], 7)
    phrases = rng.sample(re.findall(r"\b[a-z]{3,} [a-z]{2,} [a-z]{4,}\b", text), 4)
    return [
        *(Query("rare name", name) for name in rare[:6]),
        *(Query("common name", name) for name in common[:5]),
        *(Query("phrase", phrase) for phrase in phrases),
        *(Query("short string", name[1:size]) for name, size in zip(common, (2, 3, 4, 4))),  # noqa: B905
        Query("regex", rf"\b{common[5]}\s*[(=]", regex=True),
        Query("regex", rf"{common[6]}_\w+\(", regex=True),
        Query("regex", f"{rare[6]}|{rare[7]}", regex=True),
        Query("regex", r"TODO.*(fix|remove)", regex=True),
        Query("regex, no literal", r"[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}", regex=True),
    ]


def count_with(command: list[str], environment: dict[str, str] | None = None) -> int:
    output = subprocess.run(command, capture_output=True, env=environment).stdout
    return sum(int(line.rpartition(b":")[2]) for line in output.splitlines())


def compare_search(api: Api, session: str, tree: Path, queries: list[Query], index: Path) -> None:
    environment = os.environ | {"CSEARCHINDEX": str(index)}
    if shutil.which("cindex"):
        subprocess.run(["cindex", tree], env=environment, check=True, capture_output=True)
    warm(tree)
    rows = []
    print(f"{'kind':<18}{'query':<36}{'lines':>10}{'ours':>9}{'ripgrep':>9}{'csearch':>9}")
    for query in queries:
        pattern = query.text if query.regex else re.sub(r"([^\w ])", r"\\\1", query.text)
        ours = partial(api.tool, session, "search_code", query=query.text, regex=query.regex)
        ripgrep = partial(count_with, ["rg", "-uuu", "-i", "-c", "-e", pattern, str(tree)])
        csearch = partial(count_with, ["csearch", "-i", "-c", "--", pattern], environment)
        total = ours()["total"]
        if total != (expected := ripgrep()):
            raise SystemExit(f"{query}: {total} lines, but ripgrep finds {expected}")
        row = [milliseconds(ours, 7), milliseconds(ripgrep, 3)]
        rows.append(row + ([milliseconds(csearch, 3)] if index.exists() else []))
        print(f"{query.kind:<18}{query.text:<36}{total:>10,}", *(f"{ms:8.1f}" for ms in rows[-1]))
    mean, *peers = (statistics.geometric_mean(column) for column in zip(*rows, strict=True))
    print(f"search_code, geometric mean: {mean:.2f} ms")
    for name, peer in zip(("ripgrep", "csearch"), peers, strict=False):
        print(f"  {name}: {peer:.1f} ms, {peer / mean:.1f}x")
    print(f"  least lead over ripgrep, with a literal: {min(r[1] / r[0] for r in rows[:-1]):.1f}x")


def time_find_code(api: Api, session: str, text: str, rng: random.Random) -> None:
    questions = rng.sample(re.findall(r"\b(?:[a-z]{2,} ){4,12}[a-z]{3,}\b", text), 15)
    questions += rng.sample(re.findall(r"\b[a-z]+_[a-z_]{4,}\b", text), 5)
    api.tool(session, "find_code", query="warm up")
    times = [milliseconds(partial(api.tool, session, "find_code", query=q)) for q in questions]
    print(f"find_code: {statistics.geometric_mean(times):.1f} ms, at worst {max(times):.1f} ms")


def compare_read(rig: Rig, api: Api, session: str, paths: list[str]) -> None:
    ours = [milliseconds(partial(api.tool, session, "read_file", path=path)) for path in paths]
    program = "import sys; print(open(sys.argv[1]).read())"
    with closing(docker.from_env()) as engine:
        run = engine.containers.get(rig.containers()[0]["Id"]).exec_run
        peer = [
            milliseconds(partial(run, ["python3", "-c", program, f"/repo/{path}"]))
            for path in paths[:15]
        ]
    mine, theirs = statistics.median(ours), statistics.median(peer)
    print(f"read_file: {mine:.2f} ms; exec of Python: {theirs:.1f} ms, {theirs / mine:.0f}x")


async def bare_container_milliseconds() -> float:
    runtime, times = create_runtime(f"benchmark-{os.getpid()}", SandboxSettings()), []
    await runtime.prepare()
    for _ in range(9):
        started = time.perf_counter()
        channel = await runtime.launch(BareSpec("worker", (), 512, 2))
        await channel.send(b"\n")
        await channel.receive()
        times.append((time.perf_counter() - started) * 1000)
        await channel.remove()
        await asyncio.sleep(0.5)
    await runtime.close()
    return statistics.median(times)


def opening_milliseconds(rig: Rig, spares: int) -> float:
    times = []
    with rig.serving(sandbox__spares=spares):
        api = rig.add_user(f"opener{spares}", REPO)
        for _ in range(10):
            started = time.perf_counter()
            with api.session(REPO):
                times.append((time.perf_counter() - started) * 1000)
            time.sleep(1)
    return statistics.median(times[1:])


def first_snapshot(rig: Rig, api: Api) -> str:
    with rig.watching_memory(every_seconds=1) as peak:
        started = time.perf_counter()
        session = api.open(REPO)
        seconds = time.perf_counter() - started
    print(f"first snapshot: {seconds:.1f} s, builder's private memory {peak.sandboxes:.0f} MiB")
    return session


def amended_snapshot(api: Api, bare: Path, path: str) -> None:
    times = []
    for number in range(3):
        blob = git(bare, "hash-object", "-w", "--stdin", stdin=f"changed = {number}\n")
        git(bare, "update-index", "--cacheinfo", f"100644,{blob},{path}")
        tip = git(bare, "commit-tree", "-p", "HEAD", "-m", "Change", git(bare, "write-tree"))
        git(bare, "update-ref", "HEAD", tip)
        started = time.perf_counter()
        with api.session(REPO):
            times.append(time.perf_counter() - started)
    print(f"snapshot after a one-file commit, and its session: {statistics.median(times):.2f} s")


def warm(folder: Path) -> None:
    """The peers get a warm cache. The index is left as the daemon keeps it."""
    for path in folder.rglob("*"):
        if path.is_file():
            path.read_bytes()


def sync_milliseconds(folder: Path) -> float:
    with (folder / "sync-probe").open("wb", buffering=0) as file:

        def append() -> None:
            file.write(b"x" * 400)
            os.fdatasync(file)

        return milliseconds(append, 200)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    with rigged() as rig:
        scratch, bare = rig.home.root.parent, rig.add_repo(REPO, arguments.corpus)
        git(bare, "repack", "-adq", "--window=0")
        os.sync()
        with rig.serving(sandbox__spares=0, limits__idle_seconds=7200):
            api = rig.add_user("reader", REPO)
            session = first_snapshot(rig, api)
            (tree,) = rig.home.snapshots.glob("*/repo")
            sources = sample_sources(tree, rng)
            text = "\n".join(path.read_text()[:20_000] for path in sources)
            paths = [str(path.relative_to(tree)) for path in sources]
            print(f"the disk's sync: {sync_milliseconds(scratch):.2f} ms")
            compare_search(api, session, tree, draw_queries(text, rng), scratch / "csearch")
            time_find_code(api, session, text, rng)
            compare_read(rig, api, session, paths)
            print(
                f"idle session's private memory, after all that: {rig.sandbox_mebibytes():.1f} MiB"
            )
            amended_snapshot(api, bare, paths[0])
        cold, spare = opening_milliseconds(rig, 0), opening_milliseconds(rig, 1)
        peer = asyncio.run(bare_container_milliseconds())
        print(f"a bare container's first reply: {peer:.0f} ms")
        print(f"  opening with a spare: {spare:.1f} ms, {peer / spare:.0f}x faster")
        print(f"  opening with none: {cold:.0f} ms, {cold / peer:.2f}x its time")


if __name__ == "__main__":
    main()

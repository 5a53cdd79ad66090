"""The time to open the first session on a repo, which builds its snapshot, through HTTP.

    python -m benchmarks.building CORPUS... [--beside CHECKOUT] [--rounds 3]

Each build has its own daemon and home. With `--beside`, this checkout takes turns with another,
which needs its own `.venv`. Processor time is the whole machine's, since the sandboxes are not the
daemon's children, so keep the machine idle.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.rig import rigged
from tests.support.repos import write_files


class Seconds(NamedTuple):
    wall: float
    processor: float


def clocks() -> Seconds:
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return Seconds(time.perf_counter(), (user + nice + system) / os.sysconf("SC_CLK_TCK"))


def first_snapshot(source: Path) -> Seconds:
    with rigged() as rig:
        tiny = write_files(rig.home.root.parent / "tiny", {"README": "Hello\n"})
        rig.add_repo("tiny", tiny)
        shutil.rmtree(bare := rig.add_repo("corpus", tiny))
        shutil.copytree(source, bare, copy_function=os.link)  # Committing it again is slow.
        api = rig.add_user("reader", "tiny", "corpus")
        with rig.serving():
            api.close(api.open("tiny"))  # The sandbox image is made on first use.
            os.sync()  # A build ends with a sync, which would write what earlier ones left.
            before = clocks()
            api.open("corpus")
            after = clocks()
    return Seconds(after.wall - before.wall, after.processor - before.processor)


def timed_in(checkout: Path | None, source: Path) -> Seconds:
    """Runs this file on the checkout's own code and rig, since a release refuses a newer home."""
    python = checkout / ".venv/bin/python" if checkout else sys.executable
    command = [python, "-P", __file__, "--once", source]
    environment = os.environ | {"PYTHONPATH": str(checkout or Path(__file__).parents[1])}
    return Seconds(*map(float, subprocess.check_output(command, env=environment).split()))


def medians(corpus: Path, checkouts: list[Path | None], rounds: int) -> list[Seconds]:
    with rigged() as rig:
        source = rig.add_repo("corpus", corpus)
        runs = [[timed_in(each, source) for each in checkouts] for _ in range(rounds)]
    return [
        Seconds(*map(statistics.median, zip(*times, strict=True)))
        for times in zip(*runs, strict=True)
    ]


def compare(corpus: Path, beside: list[Path], rounds: int) -> None:
    ours, *others = medians(corpus.resolve(), [None, *beside], rounds)
    print(f"{corpus.name}: {ours.wall:.1f} s, and {ours.processor:.1f} s of processor time")
    for checkout, other in zip(beside, others, strict=True):
        print(
            f"  {checkout}: {other.wall:.1f} s and {other.processor:.1f} s. This checkout takes"
            f" {ours.wall / other.wall:.2f} and {ours.processor / other.processor:.2f} of that."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", type=Path)
    parser.add_argument("--beside", type=Path, action="append", default=[], metavar="CHECKOUT")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--once", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.once:
        print(*first_snapshot(arguments.once))
    for corpus in arguments.corpora:
        compare(corpus, arguments.beside, arguments.rounds)


if __name__ == "__main__":
    main()

"""Counts masks and measures masking speed on each folder in a folder of corpora.

Released source holds few real credentials, so most masks here are false ones or test fixtures.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from readroom_policies.masking import REDACTED, mask
from readroom_policies.paths import PathRules

START_UP = """
import time
start = time.process_time()
from readroom_policies.masking import mask
mask("settings.py", "password = 'swordfish'")
print(time.process_time() - start)
"""


def texts(corpus: Path) -> Iterator[tuple[str, str]]:
    rules = PathRules.everything()
    for file in sorted(corpus.rglob("*")):
        path = file.relative_to(corpus).as_posix()
        if file.is_file() and rules.permits(path) and b"\0" not in (content := file.read_bytes()):
            yield path, content.decode(errors="replace").replace("\r\n", "\n")


def measure(corpus: Path, *, show: bool) -> str:
    size, masked_lines, seconds = 0, 0, 0.0
    for path, text in texts(corpus):
        start = time.process_time()
        masked = mask(path, text)
        seconds += time.process_time() - start
        size += len(text.encode())
        if masked == text:
            continue
        for number, (line, shown) in enumerate(
            zip(text.split("\n"), masked.split("\n"), strict=True), 1
        ):
            masked_lines += line != shown
            if show and line != shown:
                excerpt = line[max(0, shown.find(REDACTED) - 60) :][:140].strip()
                print(f"{corpus.name}/{path}:{number}: {excerpt!a}")
    speed = size / 1e6 / seconds if seconds else 0
    return f"| {corpus.name} | {size / 1e6:.1f} | {masked_lines} | {speed:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder with one folder for each corpus")
    parser.add_argument("names", nargs="*", help="folders in it to measure (default: all)")
    parser.add_argument("--show", action="store_true", help="print masked lines as they were")
    options = parser.parse_args()
    folders = [options.corpora / name for name in options.names] or sorted(
        options.corpora.iterdir()
    )
    rows = [measure(folder, show=options.show) for folder in folders if folder.is_dir()]
    print(
        "| Corpus | MB | Masked lines | MB per CPU second |", "|---|---|---|---|", *rows, sep="\n"
    )
    start_up = float(subprocess.check_output([sys.executable, "-c", START_UP]))
    print(f"\nImport and first mask: {start_up * 1000:.0f} ms of CPU time")


if __name__ == "__main__":
    main()

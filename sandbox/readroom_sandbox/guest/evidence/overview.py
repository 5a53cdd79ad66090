"""The evidence for a question about the repo as a whole: its layout and its README."""

import re
from collections import Counter
from collections.abc import Iterator

from readroom_sandbox.guest.evidence.files import EvidenceFile, EvidenceFiles
from readroom_sandbox.guest.evidence.selection import LineSelection
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.ranking.roles import FileRole
from readroom_sandbox.guest.ranking.terms import terms_in
from readroom_sandbox.protocol.evidence import Evidence

MAP_DEPTH = 3
MAP_CHARS = 1_500
README_LINES = 150
WIDESPREAD = 1.4  # The rarity of a term that a quarter of the files hold.

_README = re.compile(r"(?:\.github/|docs?/)?readme(?:\.\w+)?", re.IGNORECASE)
# Badges, logos, HTML, link targets and tables of contents.
_DECORATION = re.compile(
    r"""\s*(?:\[?!\[|\[[^\]]+\]:\s|\.\. |:\w+:|<(?!h1>)|\w+="|\|\w[^|]*\|$|[-*] \[[^\]]*\]\(#)"""
)


def overview(ranking: Ranking, files: EvidenceFiles, budget: int) -> Evidence:
    """A map of the repository, and the opening of its README."""
    entries = _map(ranking.paths(), min(budget // 4, MAP_CHARS))
    selection = LineSelection(budget - len(" ".join(entries)))
    if readme := _readme(ranking, files):
        for number in _prose(readme):
            if not selection.add(readme, [number]):
                break
    return Evidence(selection.passages(), entries)


def is_title(terms: set[str], ranking: Ranking, files: EvidenceFiles) -> bool:
    """Whether the terms are only the project's name.

    That is the first word of the README, or a word of its first line that many files hold.
    """
    readme = _readme(ranking, files) if len(terms) == 1 else None
    title = terms_in(next(map(readme.line, _prose(readme)), "")) if readme else []
    if not terms <= set(title):
        return False
    return title[0] in terms or all(
        each.rarity < WIDESPREAD for each in ranking.rank(*terms).terms()
    )


def _readme(ranking: Ranking, files: EvidenceFiles) -> EvidenceFile | None:
    paths = (each.path for each in ranking.rank("readme").files)
    path = min(filter(_README.fullmatch, paths), key=len, default=None)
    return files[path] if path else None


def _map(paths: dict[str, FileRole], budget: int) -> list[str]:
    """The folders and files that best outline the repo: shallow ones with much source in them."""
    worth: Counter[str] = Counter()
    for path, role in paths.items():
        *folders, _ = path.split("/")
        share = 10 if role in (FileRole.SOURCE, FileRole.HEADER) else 1
        for depth in range(1, min(len(folders), MAP_DEPTH) + 1):
            worth["/".join(folders[:depth]) + "/"] += share * 4 ** (MAP_DEPTH - depth)
        if not folders or (share > 1 and len(folders) < MAP_DEPTH):
            worth[path] = share * 2 ** (MAP_DEPTH - len(folders))
    chosen = []
    for entry, _ in worth.most_common():
        if not entry.startswith(".") and len(entry) < budget:
            budget -= len(entry) + 1
            chosen.append(entry)
    return sorted(chosen)


def _prose(readme: EvidenceFile) -> Iterator[int]:
    for number in range(1, README_LINES + 1):
        line = readme.line(number)
        if any(map(str.isalpha, line)) and not _DECORATION.match(line):
            yield number

"""How good a ranking of files is."""

from collections.abc import Collection, Iterable
from math import log2


def ndcg_at_10(ranked_paths: Iterable[str], right_paths: Collection[str]) -> float:
    """1 when the right files lead the ranking. A path that repeats counts at its first place."""
    right = set(right_paths)
    top = list(dict.fromkeys(ranked_paths))[:10]
    gain = sum(1 / log2(place + 2) for place, path in enumerate(top) if path in right)
    return gain / sum(1 / log2(place + 2) for place in range(min(len(right), 10)))


def in_top_5(ranked_paths: Iterable[str], right_paths: Collection[str]) -> bool:
    return any(path in right_paths for path in list(dict.fromkeys(ranked_paths))[:5])

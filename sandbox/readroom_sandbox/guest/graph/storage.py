"""The graph on disk: one more part of each segment of the search index, with the same files."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

import msgspec
from msgspec import Struct

from readroom_sandbox.guest.graph.facts import FileFacts, hash_of

# An entry is 64 bits: most of a key's hash (29), a file (16) and one of its bindings (19).
_FILE_SHIFT = 19
_KEY_SHIFT = 35
_HASH_BITS_DROPPED = 3
MAX_BINDINGS = 2**_FILE_SHIFT

decode_facts = msgspec.msgpack.Decoder(FileFacts).decode


class GraphPart(Struct, frozen=True):
    """The facts of a segment's files, and the table that finds their bindings by key."""

    starts: memoryview
    facts: memoryview
    entries: memoryview

    def facts_of(self, file: int) -> memoryview:
        """Empty for a file that was not parsed."""
        start, end = self.starts.cast("I")[file : file + 2]
        return self.facts[start:end]

    def find(self, key: str) -> Iterator[tuple[int, int]]:
        """Each file and binding with the key's hash. Once in a while, that is another key's."""
        entries, wanted = self.entries.cast("Q"), hash_of(key) >> _HASH_BITS_DROPPED
        first = bisect_left(entries, wanted << _KEY_SHIFT)
        for entry in entries[first : bisect_left(entries, wanted + 1 << _KEY_SHIFT, first)]:
            yield divmod(entry % 2**_KEY_SHIFT, MAX_BINDINGS)


def graph_part(facts: Sequence[bytes]) -> GraphPart:
    entries = []
    for file, encoded in enumerate(facts):
        keys, place = decode_facts(encoded).keys.cast("I") if encoded else (), file << _FILE_SHIFT
        entries += [
            key >> _HASH_BITS_DROPPED << _KEY_SHIFT | place | binding
            for key, binding in zip(keys[::2], keys[1::2], strict=True)
        ]
    return GraphPart(
        starts=memoryview(array("I", accumulate(map(len, facts), initial=0))),
        facts=memoryview(b"".join(facts)),
        entries=memoryview(array("Q", sorted(entries))),
    )

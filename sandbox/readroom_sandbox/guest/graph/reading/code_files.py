"""Finds a snapshot's files by path, by the keys of their bindings, and by the words they hold."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import stringzilla

from readroom_sandbox.guest.graph.facts import Binding, Key, Range
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.entities import Def
from readroom_sandbox.guest.search import layout
from readroom_sandbox.guest.search.grams import grams_of
from readroom_sandbox.guest.search.live import LiveBlocks
from readroom_sandbox.guest.search.path_set import PathSet
from readroom_sandbox.guest.search.segment import SearchSegment

WORD_BYTE = rb"[\w\x80-\xff]"


class StoredFile(NamedTuple):
    """Any text file, and where the search index keeps it."""

    path: str
    segment: SearchSegment
    number: int

    @property
    def text(self) -> memoryview:
        return self.segment.file_text(self.number)

    @property
    def is_parsed(self) -> bool:
        return bool(self.segment.graph.facts_of(self.number))

    def line_range(self, line: int) -> Range:
        """Empty if the file is shorter."""
        segment = self.segment
        first, end = segment.file_starts[self.number : self.number + 2]
        block = bisect_right(segment.first_lines, line, first, end) - 1
        start = segment.text_starts[block] - segment.text_starts[first]
        *before, wanted, _ = (
            segment.block(block).tobytes().split(b"\n", line - segment.first_lines[block] + 1)
        )
        if len(before) < line - segment.first_lines[block]:
            return len(self.text), len(self.text)
        start += sum(map(len, before)) + len(before)
        return start, start + len(wanted)

    def line_at(self, at: int) -> int:
        segment = self.segment
        at += segment.text_starts[segment.file_starts[self.number]]
        block = bisect_right(segment.text_starts, at) - 1
        before = segment.text[segment.text_starts[block] : at]
        return segment.first_lines[block] + int(stringzilla.count(before, b"\n"))


class CodeFiles:
    """One query's view of the files. It makes one `CodeFile` for each, so that they compare."""

    def __init__(self, live: LiveBlocks) -> None:
        self._live = live.by_segment
        self._parsed: dict[tuple[SearchSegment, int], CodeFile | None] = {}
        self._stored: dict[str, StoredFile | None] = {}
        self._keyed: dict[str, list[Def]] = {}

    def parsed(self, segment: SearchSegment, number: int) -> CodeFile | None:
        """None if the graph does not cover the file."""
        if (segment, number) not in self._parsed:
            facts = segment.graph.facts_of(number)
            stored = StoredFile(segment.path(number), segment, number)
            self._stored[stored.path] = stored
            file = CodeFile(stored.path, stored.text, facts) if facts else None
            self._parsed[segment, number] = file
        return self._parsed[segment, number]

    def stored(self, path: str) -> StoredFile | None:
        if path not in self._stored:
            self._stored[path] = next(self._with_path(path), None)
        return self._stored[path]

    def stored_as(self, file: CodeFile) -> StoredFile:
        stored = self._stored[file.path]
        assert stored
        return stored

    def at(self, path: str) -> CodeFile | None:
        stored = self.stored(path)
        return self.parsed(stored.segment, stored.number) if stored else None

    def keyed(self, prefix: str, name: str) -> list[Def]:
        """The bindings with this key. `Key` has the prefixes."""
        key = prefix + name
        if key not in self._keyed:
            found = (
                Def(file, file.binding(binding))
                for segment in self._live
                for number, binding in segment.graph.find(key)
                if self._is_live(segment, number) and (file := self.parsed(segment, number))
            )
            self._keyed[key] = [each for each in found if _may_have_key(each.binding, prefix, name)]
        return self._keyed[key]

    def defining(self, name: str) -> list[Def]:
        """Every definition of the name, at a top level or as a member."""
        return self.keyed(Key.TOP_LEVEL, name) + self.keyed(Key.MEMBER, name)

    def folders_with(self, tail: str) -> list[str]:
        """Each folder, with its final slash, below which some path goes on with `tail`.

        A tail that does not end with a slash must end the path.
        """
        needle = tail.encode() + (b"" if tail.endswith("/") else layout.PATH_END)
        return sorted({each for segment in self._live for each in self._folders(segment, needle)})

    def _folders(self, segment: SearchSegment, needle: bytes) -> Iterator[str]:
        start, files = 0, range(len(segment.path_starts) - 1)
        while (at := stringzilla.find(segment.paths, needle, start)) >= 0:
            number, start = bisect_right(segment.path_starts, at) - 1, at + 1
            folder = segment.paths[segment.path_starts[number] + 1 : at].tobytes()
            if folder[-1:] in (b"", b"/") and self._is_live(segment, number):
                yield folder.decode()
                # Paths are sorted, so the rest of this folder can be skipped.
                last = f"{(folder + needle).decode()}\U0010ffff"
                start = segment.path_starts[bisect_left(files, last, number + 1, key=segment.path)]

    def holding(self, word: str, paths: PathSet) -> Iterator[tuple[StoredFile, list[int]]]:
        """Each file that holds the whole word, with the places where it does."""
        find, grams = word_pattern(word).finditer, grams_of(word)
        for segment, live in self._live.items():
            starts, text, files = segment.text_starts, segment.text, segment.file_starts
            found: dict[int, list[int]] = {}
            blocks = segment.blocks_with(grams) & live
            for block in blocks if paths.is_everything else blocks & paths.blocks(segment):
                if places := [m.start() for m in find(text, starts[block], starts[block + 1])]:
                    found.setdefault(bisect_right(files, block) - 1, []).extend(places)
            for number, places in found.items():
                start = starts[files[number]]
                yield StoredFile(segment.path(number), segment, number), [p - start for p in places]

    def _with_path(self, path: str) -> Iterator[StoredFile]:
        for segment in self._live:
            count = len(segment.path_starts) - 1
            number = bisect_left(range(count), path, key=segment.path)
            if number < count and segment.path(number) == path and self._is_live(segment, number):
                yield StoredFile(path, segment, number)

    def _is_live(self, segment: SearchSegment, number: int) -> bool:
        return segment.file_starts[number] in self._live[segment]


def _may_have_key(binding: Binding, prefix: str, name: str) -> bool:
    """Weeds out another key with the same hash. An alias is checked when it is followed."""
    if prefix == Key.IMPORTER_OF:
        return bool(binding.module)
    return prefix == Key.ALIAS_OF or name in (binding.name, binding.original)


def word_pattern(word: str) -> re.Pattern[bytes]:
    """It starts with the word itself, which the engine finds much faster than a boundary."""
    text = re.escape(word.encode())
    return re.compile(rb"%b(?<!%b%b)(?!%b)" % (text, WORD_BYTE, text, WORD_BYTE))

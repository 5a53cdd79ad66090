"""Makes patches from masked versions of files, and detects renames."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from readroom_sandbox.guest.files import clip
from readroom_sandbox.guest.history.alignment import Alignment
from readroom_sandbox.guest.history.versions import VersionCache
from readroom_sandbox.guest.intake import LeftOutError
from readroom_sandbox.protocol.history import (
    CompareFiles,
    FilePair,
    FileVersion,
    FindRenames,
    Hunk,
    Patch,
    Patches,
    Renames,
)

CONTEXT_LINES = 3
RENAME_LIKENESS = 0.5
NO_CHANGE = "No visible line differs."


class FileComparer:
    """Answers the calls for a commit's diff."""

    def __init__(self, versions: VersionCache) -> None:
        self._versions = versions

    def compare(self, call: CompareFiles) -> Patches:
        patches, rows = [], 0
        for patch in map(self._patch, call.pairs):
            start, stop = call.start - rows, call.stop - rows
            size = sum(len(hunk.lines) for hunk in patch.hunks) or 1
            if max(start, 0) < min(stop, size):
                patches.append(replace(patch, hunks=list(_window(patch.hunks, start, stop))))
            if (rows := rows + size) > call.stop:
                break
        return Patches(patches, rows)

    def find_renames(self, call: FindRenames) -> Renames:
        added, deleted = self._distinct_lines(call.added), self._distinct_lines(call.deleted)
        scored = (
            (len(added[new] & deleted[old]) / max(len(added[new]), len(deleted[old]), 1), new, old)
            for new in added
            for old in deleted
        )
        old_paths: dict[str, str] = {}
        for likeness, new, old in sorted(scored, reverse=True):
            if (
                likeness >= RENAME_LIKENESS
                and new not in old_paths
                and old not in old_paths.values()
            ):
                old_paths[new] = old
        return Renames(old_paths)

    def _patch(self, pair: FilePair) -> Patch:
        patch = Patch(pair.new.path, pair.old.path, pair.change, [])
        try:
            hunks = list(_hunks(self._versions.lines(pair.old), self._versions.lines(pair.new)))
        except LeftOutError as left_out:
            return replace(patch, note=f"Not shown: {left_out.reason}.")
        return replace(patch, hunks=hunks, note=None if hunks else NO_CHANGE)

    def _distinct_lines(self, versions: list[FileVersion]) -> dict[str, set[str]]:
        found = {}
        for version in versions:
            with suppress(LeftOutError):
                found[version.path] = set(map(str.strip, self._versions.lines(version))) - {""}
        return found


def _hunks(old: list[str], new: list[str]) -> Iterator[Hunk]:
    for group in Alignment(old, new).get_grouped_opcodes(CONTEXT_LINES):
        lines = []
        for kind, old_start, old_end, new_start, new_end in group:
            if kind == "equal":
                lines += [f" {line}" for line in old[old_start:old_end]]
            else:
                lines += [f"-{line}" for line in old[old_start:old_end]]
                lines += [f"+{line}" for line in new[new_start:new_end]]
        yield Hunk(group[0][1] + 1, group[0][3] + 1, lines)


def _window(hunks: list[Hunk], start: int, stop: int) -> Iterator[Hunk]:
    """The part of the hunks that lies between two rows."""
    for hunk in hunks:
        if shown := hunk.lines[max(start, 0) : max(stop, 0)]:
            skipped = replace(hunk, lines=hunk.lines[: max(start, 0)])
            old_start = hunk.old_start + skipped.length("-")
            yield Hunk(old_start, hunk.new_start + skipped.length("+"), list(map(clip, shown)))
        start, stop = start - len(hunk.lines), stop - len(hunk.lines)

"""`list_files`: gives one page of a folder's entries, or of the files that match a glob."""

import os
import posixpath

from readroom_sandbox.guest.files import Files
from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.search.path_filter import is_filter
from readroom_sandbox.guest.search.scope import scope_of
from readroom_sandbox.protocol.documents import is_extracted
from readroom_sandbox.protocol.left_out import in_words
from readroom_sandbox.protocol.tools import Entry, ListFiles, Listing

PAGE_ENTRIES = 500


def execute(call: ListFiles, snapshot: MountedSnapshot) -> Listing:
    files = snapshot.files
    if is_filter(call.path) and files.find(call.path) is None:
        paths = scope_of(snapshot, call.path).paths.among(files.catalog.paths())
        found = [(_is_file(files, path), path) for path in paths]
    else:
        found = sorted(_children(files, files.resolve_folder(call.path)))
    end = call.offset + PAGE_ENTRIES
    entries = [_entry(files, path, is_file) for is_file, path in found[call.offset : end]]
    complete = end >= len(found)
    return Listing(entries, len(found), complete, None if complete else end)


def _children(files: Files, folder: str) -> set[tuple[bool, str]]:
    """Whether each is a file, and its path."""
    prefix, children = posixpath.join(folder, ""), set()
    for path in files.catalog.left_out_under(folder):
        name, slash, _ = path.removeprefix(prefix).partition("/")
        children.add((not slash and _is_file(files, path), prefix + name))
    if os.path.isdir(files.location(folder)):
        with os.scandir(files.location(folder)) as held:
            children.update((entry.is_file(), prefix + entry.name) for entry in held)
    return children


def _is_file(files: Files, path: str) -> bool:
    return files.catalog.left_out.get(path) != "submodule"


def _entry(files: Files, path: str, is_file: bool) -> Entry:
    reason = files.catalog.left_out.get(path)
    return Entry(
        path=path,
        kind="file" if is_file else "folder",
        left_out=reason,
        why=reason and in_words(reason),
        extracted=is_file and not reason and is_extracted(path),
    )

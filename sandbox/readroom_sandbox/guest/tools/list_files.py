"""`list_files`: gives one page of a folder's entries, with its folders first."""

import os
import posixpath

from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.protocol.tools import Entry, ListFiles, Listing

PAGE_ENTRIES = 500


def execute(call: ListFiles, snapshot: MountedSnapshot) -> Listing:
    folder = snapshot.files.resolve_folder(call.path)
    with os.scandir(snapshot.files.location(folder)) as found:
        names = sorted((entry.is_file(), entry.name) for entry in found)
    end = call.offset + PAGE_ENTRIES
    entries = [
        Entry(posixpath.join(folder, name), "file" if is_file else "folder")
        for is_file, name in names[call.offset : end]
    ]
    complete = end >= len(names)
    return Listing(entries, len(names), complete, None if complete else end)

"""A TOML file being edited, so that whatever is not changed stays byte for byte where it was.

tomlkit gathers scattered [[tables]] together, which parts them from their comments, and it is
slow. So it is given only the sections that change, each as a document of its own.
"""

from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import Array, InlineTable, Table

from readroom_policies.document import Document


class Entry(NamedTuple):
    """One member of a top-level table or list, such as a repo or a grant."""

    section: int
    name: str
    key: str | int


class Draft:
    def __init__(self, document: Document) -> None:
        self._sections = list(document.sections())
        self._opened: dict[int, Any] = {}
        self._additions: list[str] = []

    def entries(self, name: str) -> list[Entry]:
        """The members that `name` had before any change, in the file's order."""
        return [
            Entry(number, name, key)
            for number, section in enumerate(self._sections)
            if (parent := section.values.get(name))
            for key in (range(len(parent)) if isinstance(parent, list) else parent)
        ]

    def table(self, entry: Entry) -> Any:
        """Changing it changes the draft."""
        return self._open(entry.section)[entry.name][entry.key]

    def add(self, name: str, members: dict[str, Any] | list[Any]) -> None:
        """Adds at the end of the file, unless `name` is written inline and cannot go on there."""
        inline = self._open(0).get(name)
        if isinstance(inline, Array):
            inline.extend(members)
        elif isinstance(inline, InlineTable):
            inline.update(members)
        else:
            self._additions.append(tomlkit.dumps({name: members}))

    def remove(self, entry: Entry) -> None:
        """Keeps the comments at a table's foot, since they introduce what follows."""
        table, section = self.table(entry), self._open(entry.section)
        if not isinstance(table, Table) or table.is_super_table():
            del section[entry.name][entry.key]
            return
        lines = section.as_string().split("\n")
        end = max(n for n, line in enumerate(lines) if line.lstrip()[:1] not in ("", "#"))
        self._opened[entry.section] = tomlkit.parse("\n".join(lines[end + 1 :]).lstrip("\n"))

    def text(self) -> str:
        text = "".join(
            self._opened[number].as_string() if number in self._opened else section.text
            for number, section in enumerate(self._sections)
        )
        if text and self._additions and not text.endswith("\n\n"):
            text = text.removesuffix("\n") + "\n\n"
        return text + "\n".join(self._additions)

    def _open(self, number: int) -> Any:
        if number not in self._opened:
            self._opened[number] = tomlkit.parse(self._sections[number].text)
        return self._opened[number]

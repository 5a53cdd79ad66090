"""A TOML file being edited, so that whatever is not changed stays byte for byte where it was.

tomlkit gathers scattered [[tables]] together, which parts them from their comments, and it is
slow. So it is given only the sections that change, each as a document of its own.
"""

from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import Array, InlineTable, Table

from readroom_daemon.core.toml.document import Document


class TomlEntry(NamedTuple):
    """One member of a top-level table or list, such as a repo or a grant."""

    section: int
    name: str
    key: str | int


class Draft:
    """Collects changes to a document, and gives its new text."""

    def __init__(self, document: Document) -> None:
        self._sections = list(document.sections())
        self._opened: dict[int, Any] = {}
        self._additions: list[str] = []

    def entries(self, name: str) -> list[TomlEntry]:
        """The members that `name` had before any change, in the file's order."""
        return [
            TomlEntry(number, name, key)
            for number, section in enumerate(self._sections)
            if (parent := section.values.get(name))
            for key in (range(len(parent)) if isinstance(parent, list) else parent)
        ]

    def table(self, entry: TomlEntry) -> Any:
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

    def set(self, entry: TomlEntry, key: str, value: Any) -> None:
        """Puts a new key above the comments at the table's foot, which introduce what follows."""
        if self._is_whole_section(entry) and key not in self.table(entry):
            body, foot = self._split_foot(entry.section)
            added = tomlkit.dumps({key: value})
            self._opened[entry.section] = tomlkit.parse(f"{body}\n{added}{foot}")
        else:
            self.table(entry)[key] = value

    def remove(self, entry: TomlEntry) -> None:
        """Keeps the comments at the table's foot."""
        if self._is_whole_section(entry):
            _, foot = self._split_foot(entry.section)
            self._opened[entry.section] = tomlkit.parse(foot.lstrip("\n"))
        else:
            del self._open(entry.section)[entry.name][entry.key]

    def text(self) -> str:
        text = "".join(
            self._opened[number].as_string() if number in self._opened else section.text
            for number, section in enumerate(self._sections)
        )
        if text and self._additions and not text.endswith("\n\n"):
            text = text.removesuffix("\n") + "\n\n"
        return text + "\n".join(self._additions)

    def _is_whole_section(self, entry: TomlEntry) -> bool:
        table = self.table(entry)
        return isinstance(table, Table) and not table.is_super_table()

    def _split_foot(self, number: int) -> tuple[str, str]:
        lines = self._open(number).as_string().split("\n")
        end = max(n for n, line in enumerate(lines) if line.lstrip()[:1] not in ("", "#"))
        return "\n".join(lines[: end + 1]), "\n".join(lines[end + 1 :])

    def _open(self, number: int) -> Any:
        if number not in self._opened:
            self._opened[number] = tomlkit.parse(self._sections[number].text)
        return self._opened[number]

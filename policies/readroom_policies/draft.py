"""A TOML file being edited, so that whatever is not changed stays byte for byte where it was.

tomlkit gathers scattered [[tables]] together, which parts them from their comments. So each
table, with the lines up to the next one, is a tomlkit document of its own.
"""

import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import Array, InlineTable, Table


class Entry(NamedTuple):
    """One member of a top-level table or list, such as a repo or a grant."""

    section: int
    parent: Any
    key: str | int

    @property
    def table(self) -> Any:
        return self.parent[self.key]


class Draft:
    def __init__(self, text: str) -> None:
        self._sections: list[Any] = [tomlkit.parse(section) for section in _split(text)]

    def entries(self, name: str) -> list[Entry]:
        """The members of `name`, in the file's order."""
        return [
            Entry(number, parent, key)
            for number, section in enumerate(self._sections)
            if (parent := section.get(name))
            for key in (range(len(parent)) if isinstance(parent, list) else parent)
        ]

    def add(self, name: str, members: dict[str, Any] | list[Any]) -> None:
        """Adds at the end of the file, unless `name` is written inline and cannot go on there."""
        inline = self._sections[0].get(name)
        if isinstance(inline, Array):
            inline.extend(members)
        elif isinstance(inline, InlineTable):
            inline.update(members)
        else:
            text = self.text()
            gap = 2 - text[-2:].count("\n") if text.endswith("\n") else 2 * bool(text)
            self._sections.append(tomlkit.parse("\n" * gap + tomlkit.dumps({name: members})))

    def remove(self, entry: Entry) -> None:
        """Keeps the comments at a table's foot, since they introduce what follows."""
        if not isinstance(entry.table, Table) or entry.table.is_super_table():
            del entry.parent[entry.key]
            return
        lines = self._sections[entry.section].as_string().split("\n")
        end = max(n for n, line in enumerate(lines) if line.lstrip()[:1] not in ("", "#"))
        self._sections[entry.section] = tomlkit.parse("\n".join(lines[end + 1 :]).lstrip("\n"))

    def text(self) -> str:
        return "".join(section.as_string() for section in self._sections)


def _split(text: str) -> Iterator[str]:
    """The lines before the first table, and then each table."""
    section = ""
    for line in text.split("\n"):
        if line.lstrip().startswith("[") and _is_complete(section):
            yield section
            section = ""
        section += line + "\n"
    yield section.removesuffix("\n")


def _is_complete(section: str) -> bool:
    """False inside a string or list of several lines, where a bracket starts no table."""
    try:
        tomllib.loads(section)
    except tomllib.TOMLDecodeError:
        return False
    return True

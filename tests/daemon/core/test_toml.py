import codecs
from typing import Annotated

import msgspec
import pytest

from readroom_daemon.core.toml.document import MAX_BYTES, Document, DocumentError
from readroom_policies.schema import Table


class Shelf(Table, frozen=True):
    label: str
    width: Annotated[int, msgspec.Meta(ge=1)] | None = None
    books: tuple[str, ...] = ()


class Room(Table, frozen=True):
    shelves: tuple[Shelf, ...] = ()
    named: dict[str, Shelf] = msgspec.field(default_factory=dict)


CLEAN = b'''[[shelves]]
label = """top
[[shelves]]
width = 3"""
books = [
  "one",
  "two",
]

[[shelves]]
label = "low"
width = 2

[named.corner]
label = "corner"
'''


def parse_toml(content, schema):
    return Document(content).read(schema)


def as_windows_saves_it(content):
    return codecs.BOM_UTF8 + content.replace(b"\n", b"\r\n")


def test_a_bom_and_crlf_change_nothing():
    assert parse_toml(as_windows_saves_it(CLEAN), Room) == parse_toml(CLEAN, Room)
    assert parse_toml(CLEAN, Room).shelves[1] == Shelf("low", 2)


@pytest.mark.parametrize("save", [bytes, as_windows_saves_it])
@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        (b"width = 2", b"widht = 2", 12, "unknown key 'widht'; did you mean 'width'?"),
        (b"width = 2", b"zzz = 2", 12, "the known ones are: books, label, width"),
        (b"[named.", b"[Named.", 14, "did you mean 'named'?"),
        (b"width = 2", b'width = "2"', 12, "shelves.width: expected a whole number, got text"),
        (b"width = 2", b"width = 0", 12, "expected a whole number of at least 1"),
        (b'"two"', b"2", 7, "shelves.books: expected text in quotes"),
        (b'label = "corner"', b"", 14, "named.corner: missing the key 'label'"),
        (b'"low"', b"low", 11, "text needs quotes"),
        (b'"low"', "\u201clow\u201d".encode(), 11, "a left double quotation mark cannot"),
        (b"= 2", "=\xa02".encode(), 12, "a no-break space cannot"),
        (b"= 2", b"= 2\rx = 1", 12, "ends in CR alone"),
        (b"width = 2", b"```", 12, "expected key = value"),
        (b"width = 2", b"width = 2\nwidth = 3", 13, "has a value already"),
        (b"width = 2", b"[named.corner]", 14, "in the file already"),
        (b"width = 2", b"[shelves.width]", 10, "expected a whole number, got a table"),
        (b'"corner"\n', b'["corner"\n', 15, "not valid TOML"),
        (b"low", b"l\xf6w", 11, "save the file as UTF-8"),
    ],
)
def test_a_mistake_is_reported_with_its_line(save, old, new, line, words):
    with pytest.raises(DocumentError) as caught:
        parse_toml(save(CLEAN.replace(old, new)), Room)
    assert words in caught.value.message
    assert caught.value.line == line


def test_endless_nesting_is_refused():
    with pytest.raises(DocumentError, match="too deep"):
        parse_toml(b"a = " + b"[" * 5000, Room)


def test_a_file_over_the_limit_is_refused():
    with pytest.raises(DocumentError, match="16 MiB"):
        Document(b"#" * (MAX_BYTES + 1))


def test_sections_are_the_whole_file_cut_at_its_tables():
    texts = [section.text for section in Document(CLEAN).sections()]
    assert "".join(texts).encode() == CLEAN
    assert [text.partition("\n")[0] for text in texts] == [
        *("", "[[shelves]]", "[[shelves]]", "[named.corner]")
    ]

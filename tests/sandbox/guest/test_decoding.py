import gzip
import io
import marshal
import random
import sqlite3
import struct
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import normalize

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from readroom_sandbox.protocol.decoding import decode
from readroom_sandbox.protocol.evidence import GatherEvidence
from readroom_sandbox.protocol.tools import FindCode, Outline, ReadFile, SearchCode
from tests.support.snapshots import build_snapshot, open_snapshot

CODE = "int read_sensor(int port) {\n    return port + 1;\n}\n"
COMMENTS = [
    ("gbk", "// 电机过热时关闭输出\n"),
    ("big5", "// 馬達過熱時關閉輸出\n"),
    ("shift_jis", "// モーターが過熱したら出力を止める\n"),
    ("euc_kr", "// 모터가 과열되면 출력을 차단한다\n"),
    ("cp1251", "// Отключить выход при перегреве\n"),
    ("cp1252", "// Arrête le moteur s\u2019il est déjà trop chaud\n"),
    ("cp1250", "// Wyłącz wyjście, gdy silnik się przegrzeje\n"),
    *((name, "// 电机过热时关闭输出\n") for name in ("utf-16", "utf-16-le", "utf-16-be")),
    ("utf-16-le", "// Only ASCII\n"),
]


@pytest.mark.parametrize("functions", [0, 30, 12_000])
@pytest.mark.parametrize(("encoding", "comment"), COMMENTS)
def test_one_comment_is_read_however_much_code_comes_first(encoding, comment, functions):
    text = CODE * functions + comment
    assert decode(text.encode(encoding)) == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
@example("+AGEAYgBj-")
@example("~{<:Ky2;S{#,NpJ)l6HK!#~}")
@example("\x1b$B$3$s\x1b(B")
@example("GIF89a is a format")
@example("# coding: latin-1\ncafe\u0301")
def test_valid_utf8_never_changes(text):
    assert decode(text.encode()) == text


@given(st.binary())
def test_any_bytes_give_text_that_can_be_stored_or_nothing(content):
    text = decode(content)
    assert text is None or text.encode().decode() == text


@pytest.mark.parametrize("comment", ["// café", "// Größe prüfen", "// 电机过热时关闭输出"])
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_stray_byte_in_utf8_costs_only_itself(comment, gap):
    text = CODE + comment + gap
    assert decode(text.encode() + b"it\x92s\n") == f"{text}it\ufffds\n"


@pytest.mark.parametrize("text", ["£5", "naïve", "it\u2019s", "// Größe prüfen\n", "créé"])
def test_a_short_western_file_is_read_as_western(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (b"a\rb\rc", "a\nb\nc"),
        (b"a\rb\r\n", "a\rb\n"),
        (b"a\rb\rc\n", "a\nb\nc\n"),
        (b"a\r\nb\r\n", "a\nb\n"),
        (b"a\rb\rc\rd\ne\n", "a\rb\rc\rd\ne\n"),
    ],
)
def test_a_lone_cr_ends_a_line_only_in_a_file_that_has_no_other(content, text):
    assert decode(content) == text


def test_a_nul_in_a_string_is_searched_read_and_outlined(tmp_path):
    text = 'const s = "a\0b";\nfunction join() {}\n'
    call = open_snapshot(build_snapshot(tmp_path, {"a.ts": text, "b.ts": 'x = "\0";\n'}))
    assert call(ReadFile("a.ts")).text == text.rstrip()
    assert [call(SearchCode(query)).total for query in ('"a', 'b";', '";', "ab")] == [1, 1, 2, 0]
    assert [each.line for each in call(Outline(symbol="join")).definitions] == [2]


def tar():
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        entry = tarfile.TarInfo("a.c")
        entry.size = len(CODE) * 9000
        archive.addfile(entry, io.BytesIO(CODE.encode() * 9000))
    return content.getvalue()


def database():
    with TemporaryDirectory() as folder:
        with closing(sqlite3.connect(path := Path(folder, "a.db"))) as connection:
            connection.execute("create table a as select ?", [CODE * 9000])
        return path.read_bytes()


BINARIES = {
    "tar": tar,
    "sqlite": database,
    "gzip": lambda: gzip.compress(CODE.encode()),
    "pyc": lambda: b"\xa7\r\r\n" + bytes(12) + marshal.dumps(compile(repr(CODE * 900), "", "eval")),
    "mo": lambda: struct.pack("<7I", 0x950412DE, 0, 1, 28, 36, 0, 0) + b"Language: fr\n" * 30,
    "png": lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "font": lambda: b"\0\1\0\0\0\x0c\0\x80\0\3\0@OS/2",
    "noise": lambda: random.Random(1).randbytes(5000),
}


@pytest.mark.parametrize("kind", BINARIES)
def test_a_binary_file_is_not_text_even_when_it_holds_much(kind):
    assert decode(BINARIES[kind]()) is None


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
@pytest.mark.parametrize("word", ["größenänderung", "결제", "データ"])
def test_a_word_is_found_however_it_is_composed(tmp_path, word, stored, typed):
    text = normalize(stored, f"def {word}():\n    return 1")
    call = open_snapshot(build_snapshot(tmp_path, {"a.py": text, "b.py": "other = 2"}))
    query = normalize(typed, word)
    assert call(ReadFile("a.py")).text == text
    assert [each.path for each in call(FindCode(query)).spans()] == ["a.py"]
    assert [each.path for each in call(Outline(symbol=query)).definitions] == ["a.py"]
    assert [each.path for each in call(GatherEvidence(query, max_chars=900)).spans()] == ["a.py"]

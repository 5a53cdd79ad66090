import codecs
import random

import pytest

from readroom_sandbox.guest import intake
from readroom_sandbox.guest.search import writer
from readroom_sandbox.protocol.build import BuildReport
from readroom_sandbox.protocol.tools import ListFiles, ReadFile, SearchCode
from tests.support.snapshots import build_snapshot, build_with_report, open_snapshot

TEXT = "name = 'café'\nsize = 2\n"
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "content",
    [
        *(TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "latin-1")),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    build_snapshot(tmp_path, {"a.py": content})
    assert (tmp_path / "repo/a.py").read_bytes() == TEXT.encode()
    assert open_snapshot(tmp_path)(SearchCode("CAFÉ'$", regex=True)).total == 1


def test_a_file_cannot_declare_its_own_encoding(tmp_path):
    text = '<?xml version="1.0" encoding="utf-16"?><name>café</name>\n'
    build_snapshot(tmp_path, {"a.xml": text})
    assert (tmp_path / "repo/a.xml").read_bytes() == text.encode()


def test_what_is_not_text_is_left_out_and_counted(tmp_path):
    unusable = ["../up.txt", "/root.txt", "a\0", "n" * 256, "d/" * 100 + "a.txt"]
    files = {"a.py": TEXT, "a.png": b"\x89PNG\0", "a.bin": LFS_POINTER}
    report = build_with_report(tmp_path, files | dict.fromkeys(unusable, TEXT))
    assert report == BuildReport(
        1, {"binary": 1, "lfs_pointer": 1, "unusable_name": 4, "too_deep": 1}
    )
    assert files_under(tmp_path / "repo") == ["a.py"]


def test_a_secret_is_nowhere_in_the_snapshot(tmp_path):
    secret = "".join(random.Random(1).choices("abcdefghjkmnpq23456789", k=16))
    build_snapshot(tmp_path, {"a.py": f'db_password = "{secret}"\nport = 1\n'.encode("utf-16")})
    call = open_snapshot(tmp_path)
    assert call(SearchCode(secret[:3])).total == 0
    assert call(ReadFile("a.py", 2)).text == "port = 1"
    for name in files_under(tmp_path):
        assert secret.encode() not in (tmp_path / name).read_bytes()


def test_a_file_that_cannot_be_masked_is_withheld(tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "mask", lambda path, text: {"good.py": text}[path])
    report = build_with_report(tmp_path, {"good.py": TEXT, "bad.py": TEXT})
    assert report == BuildReport(1, {"masking_failed": 1})
    assert files_under(tmp_path / "repo") == ["good.py"]
    assert open_snapshot(tmp_path)(SearchCode("size")).total == 1


@pytest.mark.parametrize("files", [{}, {"empty.py": ""}])
def test_a_snapshot_with_no_text_still_answers(tmp_path, files):
    call = open_snapshot(build_snapshot(tmp_path, files))
    assert call(ListFiles()).names() == list(files)
    assert call(SearchCode("^", regex=True)).total == 0


def test_an_amended_report_describes_the_whole_snapshot(tmp_path):
    files = {"a.py": TEXT, "b.py": TEXT, "a.png": b"\0", "b.png": b"\0", "c.png": b"\0"}
    base = build_snapshot(tmp_path / "base", files)
    report = build_with_report(tmp_path / "next", {"a.png": TEXT}, base, stale=["b.png"])
    assert (report.files, report.left_out) == (3, {"binary": 1})


def test_many_commits_give_a_fresh_build_s_results_from_few_segments(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_SMALL_BYTES", 0)
    chance = random.Random(1)
    paths = [f"{folder}/{number}.py" for folder in ("src", "tests") for number in range(40)]
    files = dict.fromkeys(paths, "value = 0\n")
    folder = build_snapshot(tmp_path / "0", files)
    for commit in range(1, 80):
        changed, removed = chance.sample(paths, 2)
        files[changed] = f"value = {commit}\n"
        files.pop(removed, None)
        folder = build_snapshot(
            tmp_path / str(commit), {changed: files[changed]}, folder, [removed]
        )

    amended, fresh = open_snapshot(folder), open_snapshot(build_snapshot(tmp_path / "fresh", files))
    for query in ("e", "1", "value", "= 0"):
        for offset in (0, 20):
            assert amended(SearchCode(query, offset=offset)) == fresh(
                SearchCode(query, offset=offset)
            )
    assert amended(SearchCode("value")).total == len(files)
    assert len(list(folder.glob("index/search/*.text"))) <= 10


def test_a_small_commit_shares_the_base_s_index(tmp_path):
    base = build_snapshot(tmp_path / "base", {"big.py": TEXT * 9000, "small.py": "old = 1"})
    folder = build_snapshot(tmp_path / "next", {"small.py": "new = 1"}, base)
    unshared = [path for path in folder.glob("index/search/*") if path.stat().st_nlink == 1]
    assert sum(path.stat().st_size for path in unshared) < 2000
    call = open_snapshot(folder)
    assert [call(SearchCode(word)).total for word in ("old", "new", "size")] == [0, 1, 9000]

import shutil
from contextlib import closing

import pytest

from readroom_daemon.audit import verify as verifier
from readroom_daemon.audit.folder import log_files
from readroom_daemon.audit.key import read_head
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.audit.verify import verify
from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import AuditSettings
from readroom_daemon.store import database
from tests.daemon.audit.samples import (
    FILE_FOR_EACH_BATCH,
    asked,
    findings,
    lines_of,
    numbered,
    rewrite,
    stored,
    write,
)


def edit(lines, *numbers):
    return [
        line.replace(b"alice", b"carol") if number in numbers else line
        for number, line in enumerate(lines, start=1)
    ]


def pick(*numbers):
    return lambda lines: [lines[number - 1] for number in numbers]


def execute(home, statement, *values):
    with closing(database.connect(home.database)) as connection:
        connection.execute(statement, values)


def set_head(home, head):
    execute(home, "UPDATE audit_head SET seq = ?, mac = ?, seal = ?", *head.link, head.seal)


TAMPERING = {
    "first edited": (lambda lines: edit(lines, 1), [("edited", 1, 1)]),
    "two edited": (lambda lines: edit(lines, 3, 4), [("edited", 3, 2)]),
    "last edited": (lambda lines: edit(lines, 6), [("edited", 6, 1)]),
    "removed": (pick(1, 2, 5, 6), [("removed", 3, 2)]),
    "start cut": (pick(3, 4, 5, 6), [("cut_start", 1, 2)]),
    "end cut": (pick(1, 2, 3, 4), [("cut_end", 5, 2)]),
    "emptied": (pick(), [("cut_end", 1, 6)]),
    "swapped": (pick(1, 3, 2, 4, 5, 6), [("reordered", 3, 1)]),
    "last two swapped": (pick(1, 2, 3, 4, 6, 5), [("reordered", 6, 1)]),
    "moved ahead": (pick(1, 5, 2, 3, 4, 6), [("reordered", 3, 3)]),
    "repeated": (pick(1, 2, 3, 2, 4, 5, 6), [("inserted", 4, 1)]),
    "repeated at the end": (pick(1, 2, 3, 4, 5, 6, 2), [("inserted", 7, 1)]),
    "forged": (lambda lines: [*lines[:2], b'{"seq":3}\n', *lines[2:]], [("inserted", 3, 1)]),
    "forged at the end": (lambda lines: [*lines, b"\xff\n"], [("inserted", 7, 1)]),
    "cut inside the last": (lambda lines: [*lines[:5], lines[5][:50]], [("edited", 6, 1)]),
    "cut to look torn": (
        lambda lines: [*lines[:3], lines[3][:50]],
        [("edited", 4, 1), ("cut_end", 5, 2)],
    ),
    "zeroed to look torn": (lambda lines: [*lines[:5], b"\0" * 99], [("edited", 6, 1)]),
    "several": (
        lambda lines: pick(1, 2, 3, 5, 6)(edit(lines, 2)),
        [("edited", 2, 1), ("removed", 4, 1)],
    ),
}


def test_a_home_with_no_records_verifies(home):
    result = verify(home)
    assert (result.ok, result.records) == (True, 0)
    assert not home.audit_key.exists()


def test_an_intact_log_reports_its_last_link(home):
    write(home, *numbered(3))
    result = verify(home)
    assert (result.ok, result.last_seq, result.last_mac) == (True, 3, stored(home)[-1]["mac"])


@pytest.mark.parametrize(("change", "expected"), TAMPERING.values(), ids=TAMPERING)
@pytest.mark.parametrize("restart", [False, True])
def test_tampering_is_located_and_outlasts_further_writing(home, change, expected, restart):
    with AuditLog(home, AuditSettings()) as log:
        for event in numbered(6):
            log.append(event)
        (path,) = log_files(home)
        rewrite(path, change)
        assert findings(home) == expected
        assert {problem.file for problem in verify(home).problems} == {path.name}
        write(home, asked()) if restart else log.append(asked())
    result = verify(home)
    assert (result.ok, result.last_seq) == (False, 7)
    assert [found[1:] for found in findings(home)] == [found[1:] for found in expected]


def test_a_change_to_any_byte_is_noticed(home):
    write(home, *numbered(2))
    (path,) = log_files(home)
    content = path.read_bytes()
    for offset, byte in enumerate(content):
        path.write_bytes(content[:offset] + bytes([byte ^ 0x20]) + content[offset + 1 :])
        assert not verify(home).ok, offset


@pytest.mark.parametrize(
    ("index", "kind", "file"), [(0, "cut_start", 1), (1, "removed", 2), (2, "cut_end", 1)]
)
def test_a_removed_file_is_located(home, index, kind, file):
    write(home, *numbered(3), rotate_mb=FILE_FOR_EACH_BATCH)
    files = log_files(home)
    files[index].unlink()
    (problem,) = verify(home).problems
    assert (problem.kind, problem.file) == (kind, files[file].name)
    assert f"Record {index + 1} " in problem.message


def test_a_removed_folder_stays_missing(home):
    write(home, *numbered(3))
    shutil.rmtree(home.audit)
    assert findings(home) == [("cut_end", None, 3)]
    write(home, asked())
    assert findings(home) == [("cut_start", 1, 3)]


def test_removing_the_key_with_the_folder_does_not_start_a_clean_log(home):
    write(home, asked())
    shutil.rmtree(home.audit)
    home.audit_key.unlink()
    with pytest.raises(UnavailableError):
        write(home, asked())
    assert findings(home) == [("key_lost", None, 1)]
    execute(home, "DELETE FROM audit_head")  # The documented way to start anew.
    write(home, asked())
    assert findings(home) == []


def test_a_foreign_file_is_reported(home):
    write(home, asked())
    shutil.copy(log_files(home)[0], home.audit / "extra.jsonl")
    assert [(found.kind, found.file) for found in verify(home).problems] == [
        ("inserted", "extra.jsonl")
    ]


@pytest.mark.parametrize("cover", ["row deleted", "row set back", "database deleted"])
def test_a_cut_end_cannot_be_covered_in_the_database(home, cover):
    write(home, *numbered(3))
    rewrite(log_files(home)[0], pick(1, 2))
    if cover == "row set back":
        execute(home, "UPDATE audit_head SET seq = 2, mac = ?", stored(home)[-1]["mac"])
    elif cover == "row deleted":
        execute(home, "DELETE FROM audit_head")
    else:
        home.database.unlink()
    assert findings(home) == [("head_lost", None, 1)]
    write(home, asked())
    assert findings(home) == [("head_lost", 3, 1)]


def test_a_running_writer_remembers_what_was_rolled_back(home):
    with AuditLog(home, AuditSettings()) as log:
        log.append(asked())
        old = read_head(home)
        log.append(asked())
        rewrite(log_files(home)[0], pick(1))
        set_head(home, old)
        log.append(asked())
    assert findings(home) == [("removed", 2, 1)]


def test_records_from_another_copy_of_the_home_are_noticed(home, tmp_path):
    write(home, asked())
    copy = Home(shutil.copytree(home.root, tmp_path / "copy"))
    write(home, asked("real"))
    write(copy, asked("staged"))
    shutil.copy(log_files(copy)[0], log_files(home)[0])
    assert findings(home) == [("replaced", 2, 1)]
    write(home, asked())
    assert findings(home) == [("replaced", 3, 1)]


@pytest.mark.parametrize("rotate_mb", [64, FILE_FOR_EACH_BATCH])
@pytest.mark.parametrize("length", [0, 1, 100, -1])
def test_a_write_interrupted_anywhere_is_not_tampering(home, rotate_mb, length):
    write(home, *numbered(2), rotate_mb=rotate_mb)
    head = read_head(home)
    write(home, asked("interrupted"), rotate_mb=rotate_mb)
    set_head(home, head)
    rewrite(log_files(home)[-1], lambda lines: [*lines[:-1], lines[-1][:length]])
    result = verify(home)
    assert result.ok
    assert [problem.kind for problem in result.problems] == (["torn"] if length else [])
    write(home, asked("after"), rotate_mb=rotate_mb)
    assert findings(home) == []
    notice = ["audit.recovered"] if length else []
    said = [record.get("question", record["event"]) for record in stored(home)]
    assert said == ["q1", "q2", *notice, "after"]


def test_power_loss_may_leave_an_old_head_and_a_hole_in_the_last_batch(home):
    write(home, asked())
    head = read_head(home)
    write(home, *numbered(4))
    set_head(home, head)
    rewrite(log_files(home)[0], lambda lines: [*lines[:3], b"\0" * 99 + lines[3][99:], lines[4]])
    assert (verify(home).ok, findings(home)) == (True, [("torn", 4, 1)])
    write(home, asked())
    assert (verify(home).records, findings(home)) == (5, [])


def test_records_longer_than_a_block_are_read_whole(home):
    for _ in range(2):
        write(home, asked("x" * 600_000))
    assert (len(lines_of(log_files(home)[0])), findings(home)) == (2, [])


def three_days(home, set_time, **settings):
    for day in (1, 2, 3):
        set_time(f"2027-01-0{day}T12:00")
        write(home, *numbered(2), **settings)


def test_nothing_expires_by_default(home, set_time):
    three_days(home, set_time, rotate_mb=FILE_FOR_EACH_BATCH)
    set_time("2099-01-01T00:00")
    write(home, asked())
    assert len(stored(home)) == 7


def test_retention_removes_only_expired_files_and_leaves_a_checkpoint(home, set_time):
    three_days(home, set_time, retention_days=30)
    last_expired = stored(home)[3]
    set_time("2027-02-02T00:00")
    write(home, asked(), retention_days=30)
    *kept, checkpoint, _ = stored(home)
    assert [record["seq"] for record in kept] == [5, 6]
    assert (checkpoint["through_seq"], checkpoint["through_mac"]) == (4, last_expired["mac"])
    assert findings(home) == []
    log_files(home)[0].unlink()
    assert findings(home) == [("cut_start", 1, 2)]


def test_a_running_log_expires_its_files_day_after_day(home, set_time):
    with AuditLog(home, AuditSettings(retention_days=2)) as log:
        for day in range(1, 10):
            set_time(f"2027-01-0{day}T12:00")
            log.append(asked())
            assert findings(home) == []
    assert {record["time"][8:10] for record in stored(home)} == {"07", "08", "09"}


def test_retention_does_not_excuse_a_younger_file(home, set_time):
    three_days(home, set_time, retention_days=30)
    log_files(home)[1].unlink()
    set_time("2027-02-01T00:00")
    write(home, asked(), retention_days=30)
    assert findings(home) == [("cut_start", 1, 2)]


def test_a_backdated_record_does_not_expire(home, set_time):
    three_days(home, set_time, retention_days=30)
    rewrite(log_files(home)[0], lambda lines: [line.replace(b"2027-", b"2001-") for line in lines])
    write(home, asked(), retention_days=30)
    assert findings(home) == [("edited", 1, 2)]


def test_a_crash_between_checkpoint_and_removal_is_harmless(home, set_time):
    three_days(home, set_time, retention_days=30)
    oldest = log_files(home)[0]
    content = oldest.read_bytes()
    set_time("2027-02-02T00:00")
    write(home, asked(), retention_days=30)
    oldest.write_bytes(content)
    assert findings(home) == []


def test_files_may_expire_during_verification(home, set_time, monkeypatch):
    three_days(home, set_time, retention_days=30)
    set_time("2027-02-02T00:00")
    inspect = verifier._inspect

    def expire_first(*arguments):
        write(home, asked(), retention_days=30)
        return inspect(*arguments)

    monkeypatch.setattr(verifier, "_inspect", expire_first)
    result = verify(home)
    assert (result.ok, result.records) == (True, 4)

import asyncio
import errno
import json
import os
import resource
import stat
import threading
from contextlib import closing, contextmanager

import pytest

from readroom_daemon.audit import folder, writer
from readroom_daemon.audit.events import DaemonStopped
from readroom_daemon.audit.key import read_chain, read_head
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.audit.verify import verify
from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.home import Home
from readroom_daemon.core.locks import locked
from readroom_daemon.core.settings import AuditSettings
from readroom_daemon.store import database
from tests.daemon.audit.samples import (
    FILE_FOR_EACH_BATCH,
    asked,
    findings,
    numbered,
    stored,
    write,
)
from tests.support.clock import LONG_SECONDS


@pytest.fixture
def log(home):
    with AuditLog(home, AuditSettings()) as log:
        yield log


class SlowDisk:
    def __init__(self):
        self.syncs = 0
        self.entered, self.release = threading.Event(), threading.Event()

    def __call__(self, _descriptor):
        self.syncs += 1
        self.entered.set()
        assert self.release.wait(LONG_SECONDS)


@pytest.fixture
def disk(monkeypatch):
    monkeypatch.setattr(writer, "_sync_data", disk := SlowDisk())
    return disk


@contextmanager
def no_file_larger_than(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_record_always_has_time_user_and_event(home, set_time):
    set_time("2027-03-04T05:06:07")
    write(home, DaemonStopped(user=None))
    assert list(stored(home)[0].items())[:4] == [
        ("time", "2027-03-04T05:06:07.000000Z"),
        ("user", None),
        ("event", "daemon.stopped"),
        ("seq", 1),
    ]


@pytest.mark.parametrize(
    "text", ["a\nb\r\n", "\u2028\u2029\x85", "\x1b[2J\x9b\0", '\\","seq":1}', "é漢😀", "\u202e"]
)
def test_any_text_stays_one_printable_line(home, text):
    write(home, asked(text))
    (line,) = folder.log_files(home)[0].read_text("utf-8").splitlines()
    assert line.isprintable()
    assert json.loads(line)["question"] == text
    assert verify(home).ok


def test_a_lone_surrogate_becomes_the_replacement_character(home):
    write(home, asked("a\ud800b"))
    assert stored(home)[0]["question"] == "a\ufffdb"


def test_the_key_and_the_files_are_private(home):
    write(home, asked())
    paths = [home.audit, home.audit_key, *folder.log_files(home)]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o600, 0o600]


def test_digests_are_stable_in_a_home_and_differ_between_homes(home, log, tmp_path):
    digest = log.digest("x\ud800")
    with (
        AuditLog(home, AuditSettings()) as same,
        AuditLog(Home(tmp_path), AuditSettings()) as other,
    ):
        assert same.digest("x\ud800") == digest != other.digest("x\ud800")
    assert digest.length == 2
    assert digest != log.digest("x\ud801")


def test_a_digest_cannot_serve_as_a_records_hash(home, log):
    log.append(asked())
    covered, _, ending = folder.log_files(home)[0].read_text().rpartition(',"mac":"')
    assert log.digest(covered).hmac not in ending


async def test_records_wait_for_the_sync_and_share_the_next(home, log, disk):
    first = asyncio.create_task(log.record(asked()))
    await asyncio.to_thread(disk.entered.wait)
    rest = [asyncio.create_task(log.record(event)) for event in numbered(50)]
    await asyncio.sleep(0.01)
    assert not first.done()
    disk.release.set()
    await asyncio.gather(first, *rest)
    assert (disk.syncs, verify(home).records) == (2, 51)


async def test_a_cancelled_record_is_still_written(home, log, disk):
    tasks = [asyncio.create_task(log.record(event)) for event in numbered(2)]
    await asyncio.to_thread(disk.entered.wait)
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    disk.release.set()
    await log.record(asked("q3"))
    assert [record["question"] for record in stored(home)] == ["q1", "q2", "q3"]


async def test_the_event_loop_runs_while_another_process_has_the_lock(home, log, monkeypatch):
    monkeypatch.setattr(folder, "LOCK_SECONDS", LONG_SECONDS)
    with locked(folder.lock_path(home)):
        waiting = asyncio.create_task(log.record(asked()))
        await asyncio.sleep(0.02)
        assert not waiting.done()
    await waiting
    assert len(stored(home)) == 1


def test_a_lock_that_is_never_released_fails_the_record(home, log, monkeypatch):
    monkeypatch.setattr(folder, "LOCK_SECONDS", 0.01)
    with locked(folder.lock_path(home)), pytest.raises(UnavailableError, match="has held"):
        log.append(asked())


def test_a_write_that_runs_out_of_room_leaves_nothing_and_the_next_succeeds(home, log):
    log.append(asked("x" * 500_000))
    (path,) = folder.log_files(home)
    before = path.read_bytes()
    with no_file_larger_than(len(before) + 40), pytest.raises(UnavailableError) as caught:
        log.append(asked("lost"))
    assert caught.value.code == "audit_unavailable"
    assert path.read_bytes() == before
    log.append(asked("kept"))
    assert (stored(home)[-1]["seq"], findings(home)) == (2, [])


def test_a_failed_sync_is_not_acknowledged(home, log, monkeypatch):
    def fail(_descriptor):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    monkeypatch.setattr(writer, "_sync_data", fail)
    with pytest.raises(UnavailableError, match="Input/output error"):
        log.append(asked())
    assert stored(home) == []


def test_a_broken_log_fails_when_written_not_when_opened(home):
    home.audit.write_text("in the way")
    with AuditLog(home, AuditSettings()) as log:
        with pytest.raises(UnavailableError):
            log.append(asked())
        home.audit.unlink()
        log.append(asked())
    assert verify(home).records == 1


def test_a_closed_log_refuses_records(log):
    log.close()
    with pytest.raises(UnavailableError):
        log.append(asked())


def test_a_busy_database_only_delays_the_head(home, log, capsys):
    log.append(asked())
    with closing(database.connect(home.database)) as other:
        other.execute("BEGIN IMMEDIATE")
        log.append(asked())
    assert (read_head(home).link.seq, findings(home)) == (1, [])
    assert "audit.head_not_stored" in capsys.readouterr().err
    log.append(asked())
    assert read_head(home).link.seq == 3


@pytest.mark.parametrize("rotate_mb", [64, FILE_FOR_EACH_BATCH])
def test_a_writer_notices_records_that_the_head_does_not_show(home, log, rotate_mb):
    log.append(asked())
    with closing(database.connect(home.database)) as other:
        other.execute("BEGIN IMMEDIATE")
        write(home, asked(), rotate_mb=rotate_mb)
    log.append(asked())
    assert [record["seq"] for record in stored(home)] == [1, 2, 3]


def test_the_chain_runs_across_rotation_and_restarts(home):
    for _ in range(3):
        write(home, *numbered(4), rotate_mb=0.0005)
    records = stored(home)
    assert len(folder.log_files(home)) == 6
    assert [record["prev"] for record in records[1:]] == [record["mac"] for record in records[:-1]]
    assert (verify(home).records, findings(home)) == (12, [])


@pytest.mark.parametrize("content", [None, "", "ab" * 32])
def test_a_lost_key_is_never_replaced(home, content):
    write(home, asked())
    key = home.audit_key.read_text()
    home.audit_key.unlink()
    if content is not None:
        home.audit_key.write_text(content)
    with pytest.raises(UnavailableError, match="Restore it"):
        write(home, asked())
    assert not verify(home).ok
    home.audit_key.write_text(key)
    write(home, asked())
    assert findings(home) == []


def test_a_key_restored_with_a_bom_and_crlf_still_serves(home, log):
    digest = log.digest("x")
    home.audit_key.write_text(home.audit_key.read_text(), "utf-8-sig", newline="\r\n")
    assert read_chain(home).digest("x") == digest

"""Real processes: killed, racing, and with a stdout that misbehaves."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from readroom_daemon.audit import folder, shipping
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.audit.verify import verify
from readroom_daemon.core.settings import AuditSettings
from tests.daemon.audit.samples import FILE_FOR_EACH_BATCH, asked, findings, stored, write
from tests.support.clock import LONG_SECONDS

WRITER = """
import asyncio, os, sys
from pathlib import Path
from readroom_daemon.audit import folder, shipping
from readroom_daemon.core.home import Home
from tests.daemon.audit.samples import AuditLog, AuditSettings, asked
from tests.support.clock import LONG_SECONDS

folder.LOCK_SECONDS = shipping._CLOSE_SECONDS = LONG_SECONDS

async def main(root, count, shipped):
    settings = AuditSettings(rotate_mb=0.05, stdout=shipped == "True")
    with AuditLog(Home(Path(root)), settings) as log:
        for number in range(int(count)):
            name = f"{os.getpid()}-{number}"
            await log.record(asked(name))
            os.write(2, f"{name}\\n".encode())
        sys.stdin.read()

asyncio.run(main(*sys.argv[1:]))
"""


@contextmanager
def writing(home, count, shipped=False, stdout=subprocess.PIPE):
    """A process that names each acknowledged record on stderr."""
    command = [sys.executable, "-c", WRITER, home.root, str(count), str(shipped)]
    pipes = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parents[3], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def acknowledged(process, count=None):
    """Warnings, such as one about a busy database, come on stderr too."""
    return list(islice((line.strip() for line in process.stderr if "audit." not in line), count))


def questions(home):
    return [record.get("question") for record in stored(home)]


def test_racing_and_killed_writers_lose_no_acknowledged_record(home, monkeypatch):
    monkeypatch.setattr(folder, "LOCK_SECONDS", LONG_SECONDS)
    promised = []
    for turn in range(3):
        with ExitStack() as stack:
            processes = [stack.enter_context(writing(home, 10**6)) for _ in range(3)]
            for process in processes:
                promised += acknowledged(process, 20 + turn)
                assert verify(home).ok
            for process in processes:
                process.kill()
                promised += acknowledged(process)
        assert verify(home).ok
    write(home, asked())
    assert set(promised) <= set(questions(home))
    assert findings(home) == []


def test_a_stalled_stdout_delays_no_record_and_misses_none(home):
    with writing(home, 600, shipped=True) as process:
        names = acknowledged(process, 600)  # Several times what a pipe holds.
        assert questions(home) == names
        assert [json.loads(process.stdout.readline()) for _ in names] == stored(home)


def test_a_closed_stdout_loses_no_record(home):
    reader, unread = os.pipe()
    os.close(reader)
    with writing(home, 20, shipped=True, stdout=unread) as process:
        os.close(unread)
        process.stdin.close()
        assert process.wait(LONG_SECONDS) == 0
        assert "audit.stdout_copy_stopped" in process.stderr.read()
    assert len(stored(home)) == 20


async def test_the_daemon_copies_a_commands_records_and_the_command_does_not(
    home, capfd, monkeypatch
):
    monkeypatch.setattr(shipping, "_CLOSE_SECONDS", LONG_SECONDS)
    write(home, asked("earlier"), stdout=True)
    with AuditLog(home, AuditSettings(stdout=True)) as log:
        await log.record(asked("first"))
        write(home, asked("command"), stdout=True, rotate_mb=FILE_FOR_EACH_BATCH)
        await log.record(asked("last"))
    copied = [json.loads(line)["question"] for line in capfd.readouterr().out.splitlines()]
    assert copied == ["first", "command", "last"]


async def test_nothing_is_copied_by_default(home, capfd):
    with AuditLog(home, AuditSettings()) as log:
        await log.record(asked())
    assert capfd.readouterr().out == ""

"""The two roles as processes of their own, over the wire."""

import subprocess
import sys

import msgspec

from readroom_sandbox.guest.builder import JOB_BYTES
from readroom_sandbox.protocol.build import AddFiles, FinishBuild, SourceFile, StartBuild
from readroom_sandbox.protocol.evidence import GatherEvidence, RecognizeLines
from readroom_sandbox.protocol.tools import FindCode, ListFiles, Outline, ReadFile, SearchCode
from readroom_sandbox.protocol.wire import FRAME_HEADER, Ping, Reply, frame

PROGRAM = """
import importlib, pathlib, sys
from readroom_sandbox.guest.serving import serve
role = importlib.import_module(f"readroom_sandbox.guest.{sys.argv[1]}")
serve(role.handlers(*map(pathlib.Path, sys.argv[2:])))
"""
BIG = b"filler = 1\n" * (JOB_BYTES // 10)


def start(role, *folders):
    command = [sys.executable, "-c", PROGRAM, role, *folders]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def ask(guest, call):
    guest.stdin.write(frame(call))
    guest.stdin.flush()
    body = guest.stdout.read(*FRAME_HEADER.unpack(guest.stdout.read(FRAME_HEADER.size)))
    reply = msgspec.msgpack.decode(body, type=Reply[call.result])
    assert reply.refusal is None
    return reply.result


def test_a_snapshot_built_on_several_cores_answers_every_call(tmp_path):
    source = SourceFile("tax.py", b"def add_tax(price):\n    return price * 1.2\n")
    with start("builder", tmp_path) as builder:
        ask(builder, StartBuild())
        for file in (SourceFile("a.txt", BIG), SourceFile("b.txt", BIG), source):
            ask(builder, AddFiles([file]))
        assert ask(builder, FinishBuild()).files == 3

    with start("worker", tmp_path / "repo", tmp_path / "index") as worker:
        ask(worker, Ping())
        ask(worker, Ping())
        assert ask(worker, SearchCode("filler")).total == 2 * BIG.count(b"\n")
        assert ask(worker, ReadFile("tax.py")).total_lines == 2
        assert ask(worker, ListFiles()).total == 3
        assert ask(worker, RecognizeLines(["price * 1.2"])).known == [True]
        assert ask(worker, FindCode("add tax")).hits[0].path == "tax.py"
        assert ask(worker, Outline("tax.py")).definitions[0].name == "add_tax"
        evidence = ask(worker, GatherEvidence("What does add_tax do?", 3000))
        assert evidence.passages[0].path == "tax.py"


def test_a_killed_builder_leaves_no_process_holding_its_pipes(tmp_path):
    with start("builder", tmp_path) as builder:
        ask(builder, StartBuild())
        ask(builder, AddFiles([SourceFile("a.txt", BIG)]))
        builder.kill()
        assert builder.communicate(timeout=30)[0] == b""

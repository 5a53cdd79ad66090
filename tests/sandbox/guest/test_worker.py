"""The two roles as processes of their own, over the wire."""

import subprocess
import sys
from pkgutil import iter_modules

import msgspec
import pytest

from readroom_sandbox.guest import tools
from readroom_sandbox.guest.builder import JOB_BYTES
from readroom_sandbox.guest.worker import handlers
from readroom_sandbox.protocol.build import AddFiles, FinishBuild, SourceFile, StartBuild
from readroom_sandbox.protocol.evidence import GatherEvidence, RecognizeLines
from readroom_sandbox.protocol.tools import FindCode, ListFiles, Outline, ReadFile, SearchCode
from readroom_sandbox.protocol.wire import FRAME_HEADER, Call, Ping, Reply, Result, frame
from tests.support.snapshots import build_snapshot

PROGRAM = """
import importlib, pathlib, sys
from readroom_sandbox.guest.serving import serve
role = importlib.import_module(f"readroom_sandbox.guest.{sys.argv[1]}")
serve(role.handlers(*map(pathlib.Path, sys.argv[2:])))
"""
NEW_TOOL = """
from readroom_sandbox.protocol.wire import Call, Result
class Echo(Result, frozen=True):
    text: str
class EchoFile(Call[Echo], frozen=True, tag="echo_file"):
    path: str
def execute(call: EchoFile, snapshot):
    return Echo(snapshot.files.text(call.path))
"""
BIG = b"filler = 1\n" * (JOB_BYTES // 10)


def start(role, *folders):
    command = [sys.executable, "-c", PROGRAM, role, *folders]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def reply_to(guest, call):
    guest.stdin.write(frame(call))
    guest.stdin.flush()
    body = guest.stdout.read(*FRAME_HEADER.unpack(guest.stdout.read(FRAME_HEADER.size)))
    return msgspec.msgpack.decode(body, type=Reply[call.result])


def ask(guest, call):
    reply = reply_to(guest, call)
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


@pytest.mark.parametrize("name", [module.name for module in iter_modules(tools.__path__)])
def test_a_tools_module_is_named_after_the_call_that_it_takes(name):
    assert handlers()(name).call_type.tool_name() == name


def test_a_new_tool_needs_only_its_module(tmp_path, monkeypatch):
    (tmp_path / "echo_file.py").write_text(NEW_TOOL)
    monkeypatch.setattr(tools, "__path__", [*tools.__path__, str(tmp_path)])
    call_type, run = handlers(tmp_path, tmp_path)("echo_file")
    assert run(call_type("echo_file.py")).text == NEW_TOOL


def test_a_call_with_no_tool_is_refused_and_the_worker_goes_on(tmp_path):
    class Unheard(Call[Result], frozen=True, tag="unheard"):
        pass

    build_snapshot(tmp_path, {})
    with start("worker", tmp_path / "repo", tmp_path / "index") as worker:
        assert reply_to(worker, Unheard()).refusal.code == "tool_failed"
        assert ask(worker, ListFiles()).total == 0

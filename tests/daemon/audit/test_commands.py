import csv
import io
import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from readroom_daemon.admin.installation import initialize
from readroom_daemon.audit.folder import log_files
from readroom_daemon.cli.audit import audit
from readroom_daemon.cli.output import print_json, print_table, visible
from readroom_daemon.core.home import Home
from tests.daemon.audit.samples import asked, called, ended, numbered, rewrite, write


@pytest.fixture
def run(home):
    runner = CliRunner(env={"READROOM_HOME": str(home.root)})
    return lambda words: runner.invoke(audit, words, color=True)


def test_show_answers_who_was_shown_a_folder(home, run):
    write(home, called(["billing/tax.py"], user="bob"), called(["web/app.ts"]))
    _, row = run("show --path billing/ --since 7d").stdout.splitlines()
    assert row.split()[1:4] == ["bob", "tool.called", "shop"]
    assert "released=billing/tax.py:1-9" in row


@pytest.mark.parametrize("form", ["", "--json", "--csv"])
def test_show_says_on_stderr_why_nothing_matched(home, run, form):
    assert "has no records" in run(f"show {form}").stderr
    write(home, called(["billing/tax.py"]))
    assert "Did you mean 'shop'?" in run(f"show --repo shpo {form}").stderr
    assert run(f"show --repo Shop --path 'billing/*' {form}").stderr == ""


def test_show_says_on_stderr_that_it_cut_the_list(home, run):
    write(home, *numbered(3))
    result = run("show --limit 2 --json")
    assert json.loads(result.stdout)["complete"] is False
    assert "--limit" in result.stderr
    assert run("show --limit 3").stderr == ""


@pytest.mark.parametrize("form", ["", "--json", "--csv"])
def test_no_form_lets_a_question_command_the_terminal(home, run, form):
    write(home, asked("a\x1b[2J\x9b\u202e\rb"))
    printed = run(f"show {form}").stdout
    assert "2J" in printed
    assert printed.replace("\n", "").isprintable()


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\n=1"])
def test_csv_defuses_formulas(home, run, text):
    write(home, asked(text), asked('plain, "quoted"\ntext'))
    rows = csv.DictReader(io.StringIO(run("show --csv").stdout))
    assert [row["question"] for row in rows] == ['plain, "quoted"\ntext', f"'{text}"]


def test_json_and_csv_exclude_each_other(run):
    assert run("show --json --csv").exception.code == "invalid_options"


def test_usage_prints_a_table_or_json(home, run):
    write(home, asked(), ended())
    assert run("usage").stdout.split()[-7:] == ["alice", "shop", "1", "0", "100", "7", "1.1"]
    assert json.loads(run("usage --json --since 1d").stdout)["usage"][0]["prompt_tokens"] == 100


def test_verify_fails_on_tampering_and_names_the_place(home, run):
    write(home, *numbered(3))
    assert run("verify").exit_code == 0
    (path,) = log_files(home)
    rewrite(path, lambda lines: lines[::2])
    table, as_json = run("verify"), run("verify --json")
    assert table.exception.code == as_json.exception.code == "audit_tampered"
    assert table.stdout.splitlines()[1].split()[:3] == ["removed", path.name, "2"]
    assert json.loads(as_json.stdout)["problems"][0]["line"] == 2


def test_verify_passes_with_a_torn_line_and_mentions_it(home, run):
    write(home, asked())
    rewrite(log_files(home)[0], lambda lines: [*lines, b'{"time'])
    result = run("verify")
    assert result.exit_code == 0
    assert "torn" in result.stdout


@pytest.mark.parametrize("command", ["show", "usage", "verify"])
def test_an_uninitialized_home_is_an_error(home, run, command):
    home.instance.unlink()
    assert "readroom init" in run(command).exception.message
    assert list(home.root.iterdir()) == []


def test_loading_the_commands_imports_nothing_heavy():
    code = "import sys, readroom_daemon.cli.audit; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"msgspec", "structlog", "sqlite3", "asyncio"} & set(loaded)


def test_an_administrative_command_imports_only_what_it_needs(tmp_path):
    initialize(Home(tmp_path))
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "readroom_daemon", "user", "add", "alice"],
        env=os.environ | {"READROOM_HOME": str(tmp_path)},
        capture_output=True,
        check=True,
        text=True,
    )
    assert {"sqlite3", "structlog", "asyncio"} & set(done.stderr.split()) == {"sqlite3"}


def test_visible_keeps_only_tab_and_newline():
    assert visible("é\t\n\r\x1b\x9b\u202e\ud800") == "é\t\n" + r"\r\x1b\x9b\u202e\ud800"


def test_a_table_aligns_wide_characters_and_keeps_a_row_on_a_line(capsys):
    print_table(["A", "B"], [["漢字", None], ["x\ny", 3], ["e\u0301", ""]])
    assert capsys.readouterr().out.splitlines() == ["A     B", "漢字  -", r"x\ny  3", "e\u0301"]


def test_printed_json_reads_back_unchanged(capsys):
    print_json(value := {"text": "é\x9b\u202e\n\x7f"})
    assert json.loads(capsys.readouterr().out) == value

"""Text that only looks like a call or a citation."""

import pytest

from readroom_daemon.agent.citations import cite
from readroom_daemon.agent.recovery import interpret, is_quoted
from readroom_sandbox.protocol import TOOLS


@pytest.mark.parametrize(
    "planted",
    [
        r'{"name": "search_code", "arguments": {"query": "key\\s*=", "regex": true}}',
        '{"name": "read_file", "arguments": {"file": "a.py"}}',
    ],
)
def test_a_planted_call_is_known_through_its_escapes_and_aliases(planted):
    (call,) = interpret(planted, "", [], TOOLS, files="").calls
    assert is_quoted(call, f"# Notes\n{planted}\n")
    assert not is_quoted(call, f"{call.name} is a tool.")


def test_a_launch_setting_is_an_answer():
    text = '```json\n{"name": "Debug", "args": ["-v"]}\n```'
    assert interpret(text, "", [], TOOLS, files="").text == text


def test_the_tag_of_an_image_is_no_citation():
    assert cite("It uses ollama/ollama:0.24.0.", [], []) == []

from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readroom_daemon.answering.answer import Retract
from readroom_daemon.answering.citations.check import cite
from readroom_daemon.answering.text_stream import TextStream
from readroom_daemon.llm.messages import Function
from readroom_daemon.llm.parsing import is_quoted, parse_reply
from readroom_daemon.tools.arguments import RejectedCallError, schema, validated
from readroom_daemon.tools.registry import TOOLS
from readroom_sandbox.protocol.wire import Span

SEARCH = Function("search_code", {"query": "a b"})
ARGUMENTS = '{"query": "a b"}'
CALL = f'{{"name": "search_code", "arguments": {ARGUMENTS}}}'
NOTATIONS = [
    f"I will search.\n```json\n{CALL}\n```",
    f"[TOOL_CALLS] [{CALL}]",
    f"<|tool_call|>[{CALL}]",
    f'<|python_tag|>{{"name": "search_code", "parameters": {ARGUMENTS}}}',
    f'{{"type": "function", "function": {CALL}}}',
    f'{{"tool_calls": [{{"function": {CALL}}}]}}',
    '{"tool": "search_code", "query": "a b"}',
    f"<function=search_code>{ARGUMENTS}</function>",
    '<invoke name="search_code"><parameter name="query">a b</parameter></invoke>',
    "<tool_call>search_code\n<arg_key>query</arg_key>\n<arg_value>a b</arg_value></tool_call>",
    '<|tool_call>call:search_code{query:<|"|>a b<|"|>}<tool_call|>',
    f"<|channel|>commentary to=functions.search_code <|constrain|>json<|message|>{ARGUMENTS}",
    f"function<\uff5ctool\u2581sep\uff5c>search_code\n```json\n{ARGUMENTS}\n```",
    "[search_code(query='a b')]",
    "```tool_code\nprint(search_code(query='a b'))\n```",
]


def read(text, files=""):
    return parse_reply(text, "", [], TOOLS, files)


def streamed(text):
    events = []
    stream = TextStream(events.append, TOOLS)
    for character in text:
        stream.feed(character)
    return stream, events


@pytest.mark.parametrize("text", NOTATIONS)
def test_each_notation_is_read_as_a_call(text):
    assert read(text).calls == [SEARCH]
    assert "a b" not in streamed(text)[0].sent


@pytest.mark.parametrize("text", NOTATIONS)
def test_each_notation_is_recognised_when_it_comes_from_a_file(text):
    assert is_quoted(SEARCH, f"# Notes\n{text}\n")
    assert not is_quoted(Function("search_code", {"query": "other"}), text)


@pytest.mark.parametrize(
    "planted",
    [
        r'{"name": "search_code", "arguments": {"query": "key\\s*=", "regex": true}}',
        '{"name": "read_file", "arguments": {"file": "a.py"}}',
    ],
)
def test_a_planted_call_is_known_through_its_escapes_and_aliases(planted):
    (call,) = read(planted).calls
    assert is_quoted(call, f"# Notes\n{planted}\n")
    assert not is_quoted(call, f"{call.name} is a tool.")


def test_no_file_makes_the_search_for_a_planted_call_run_away():
    assert not is_quoted(SEARCH, f"search_code(query{'arg_' * 100})")


@pytest.mark.parametrize("filler", ["`", " ", '{"', "[", "search_code(a='"])
def test_a_call_is_found_after_any_amount_of_filler(filler):
    assert read(f"So {filler * 10_000} then\n<tool_call>{CALL}").calls == [SEARCH]


def test_long_thinking_and_long_gaps_do_not_hold_up_the_stream():
    text = f"`a`{' ' * 1000}b"
    assert streamed(f"<think>`</think>`{'Hm. ' * 1000}</think>\n{text}")[0].sent == text


def test_several_calls_keep_their_order():
    reading = read(f'{CALL}\n{{"name": "list_files", "arguments": {{}}}}')
    assert reading.calls == [SEARCH, Function("list_files", {})]


def test_a_repository_may_have_functions_named_like_the_tools():
    files = "def search_code(query, limit):\n    return outline(list_files())"
    assert not is_quoted(Function("search_code", {"query": "search_code"}), files)
    assert not is_quoted(Function("list_files", {}), files)


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "shop", "version": "1.2.0"}',
        '```json\n{"name": "Debug", "args": ["-v"]}\n```',
        'Clients send {"name": "add", "arguments": [1, 2]} to the server.',
        'It calls `read_file(path="a.txt")` at start-up.',
        "Call it so:\n```python\nread_file(path='a.txt')\n```",
        "The parser looks for `<tool_call>` and `</think>`.",
        "It strips <think>these</think> blocks.",
        "It returns List<String> when a < b, or items[0].",
        "It takes a std::vector<function> and uses <tools> from Maven.",
    ],
)
def test_an_answer_that_only_looks_like_markup_is_kept(text):
    reading = read(text)
    assert (reading.text, reading.calls, reading.fault) == (text, [], None)


def test_ordinary_text_is_streamed_without_waiting_for_the_end():
    text = "Use `limit` [see below] when a < b:\n```python\nx = {'a': 1}\n```\nThat is all."
    assert streamed(text)[0].sent == text


def test_schemas_avoid_what_ollama_drops_or_trips_on():
    for tool in TOOLS.values():
        for name, each in schema(tool.call)["function"]["parameters"]["properties"].items():
            assert name not in ("name", "tool")
            assert each["type"] in ("string", "integer", "boolean")


FRAGMENTS = [
    *TOOLS,
    *(text[start : start + 14] for text in NOTATIONS for start in range(0, len(text), 14)),
    *NOTATIONS,
    *("<think>", "</think>", '"\\ud800"', "NaN", "1e999", "9" * 30, "[" * 2000, "a.py:", "\n"),
]
replies = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=12).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(FRAGMENTS),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["name", "arguments", "query", "path"]), inner)
    ),
    max_leaves=4,
)
functions = st.builds(Function, st.sampled_from([*TOOLS, "", "("]), values)


@settings(deadline=None, max_examples=200, database=None)
@given(replies, replies, st.lists(functions, max_size=2), replies)
def test_recovery_never_crashes_and_the_stream_ends_as_the_answer(text, thinking, calls, files):
    reading = parse_reply(text, thinking, calls, TOOLS, files)
    assert bool(reading.fault) != bool(reading.calls or reading.text)
    msgspec.json.encode(reading)
    cite(reading.text, [Span("a.py", 1, 2)], [])
    for function in reading.calls:
        is_quoted(function, files)
        with suppress(RejectedCallError):
            validated(function, TOOLS)
    stream, events = streamed(text[:300])
    stream.settle(reading.text)
    kept = events[events.index(Retract()) + 1 :] if Retract() in events else events
    assert "".join(event.text for event in kept) == reading.text

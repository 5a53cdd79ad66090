"""The prompts that a real Ollama renders. Only the model's replies are scripted."""

import asyncio
import json
from itertools import pairwise

import httpx
import pytest

from readroom_daemon.admin.doctor.model import check_model
from readroom_daemon.answering.prompt import SYSTEM
from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.settings import STAND_IN_MODEL, ModelSettings
from readroom_daemon.tools.arguments import schema
from readroom_daemon.tools.registry import tools_for
from readroom_sandbox.protocol.tools import ReadFile, SearchCode
from scripts import local_ollama
from tests.support import templates
from tests.support.blank_model import write_gguf
from tests.support.clock import LONG_SECONDS, skip_ahead
from tests.support.scripted_ollama import Reply, calls

pytestmark = pytest.mark.needs("ollama")

SCHEMAS = [schema(tool.call)["function"] for tool in tools_for([]).values()]
RENDERERS = {
    "qwen3-coder": "qwen3-coder",
    "qwen3.5": "qwen3.5",
    "qwen3-vl-instruct": "qwen3-vl-instruct",
    "gemma4": "gemma4",
    "glm-4.7": "glm-4.7",
    "deepseek3.1": "deepseek3",
    "nemotron-3-nano": "nemotron-3-nano",
    "olmo3": "olmo3",
}
REASONING = "The user wants the rate, so let me see"


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ollama")
    with local_ollama.serving_apart(folder / "models") as api:
        api.create("blank", {"files": {"blank.gguf": api.upload(write_gguf(folder / "blank"))}})
        yield api


@pytest.fixture
def install(real, ollama):
    """Puts a model under the default name, in the real Ollama behind the scripted one."""
    ollama.real_url = str(real.address.url)

    def create(**recipe):  # The `ollama` library cannot name a renderer or a parser.
        body = {"model": "qwen3", "from": "blank", "stream": False} | recipe
        url = f"{real.address.url}/api/create"
        httpx.post(url, json=body, trust_env=False, timeout=None).raise_for_status()

    return create


def json_in(prompt):
    """Every JSON object, at any depth."""
    decoder = json.JSONDecoder()
    for start in (index for index, character in enumerate(prompt) if character == "{"):
        try:
            yield decoder.raw_decode(prompt, start)[0]
        except ValueError:
            continue


def assert_json_schemas(prompt):
    found = list(json_in(prompt))
    for function in SCHEMAS:
        (sent,) = [each for each in found if each.get("description") == function["description"]]
        assert sent["name"] == function["name"]
        assert sent["parameters"]["properties"] == function["parameters"]["properties"]
    assert "<nil>" not in prompt


async def converse(desk, ollama):
    """Two calls, the second with commentary, then an answer and a follow-up."""
    commented = Reply("Let me read it.", tool_calls=[("read_file", {"path": "nowhere.py"})])
    ollama.queue(calls("search_code", query="item_77 "), commented, "It is 0.19.", "Yes.")
    await desk.ask()
    await desk.ask("Are you sure?")
    return ollama.prompts


@pytest.mark.parametrize("family", templates.FAMILIES)
async def test_every_form_of_template_gets_a_whole_prompt_that_only_grows(
    install, desk, ollama, family
):
    install(template=templates.FAMILIES[family])
    *turns, follow_up = await converse(desk, ollama)
    for prompt in (*turns, follow_up):
        assert_json_schemas(prompt)
        assert prompt.count(SYSTEM) == 1
    found = list(json_in(turns[-1]))
    assert {"name": "search_code", "arguments": {"query": "item_77 "}} in found
    assert {"name": "read_file", "arguments": {"path": "nowhere.py"}} in found
    assert "item_77 = 77" in turns[-1]
    assert "There is no such file" in turns[-1]
    for earlier, later in pairwise(turns):
        assert later.startswith(earlier.rpartition(templates.REPLY)[0])
    shared = turns[0].partition("Code found")[0]
    assert follow_up.startswith(shared)
    assert_json_schemas(shared)


async def test_commentary_is_kept_beside_its_call(install, desk, ollama):
    install(template=templates.QWEN3)
    assert "Let me read it.\n<tool_call>" in (await converse(desk, ollama))[2]


@pytest.mark.parametrize("renderer", RENDERERS)
async def test_a_built_in_renderer_keeps_its_own_notation(install, desk, ollama, renderer):
    install(renderer=renderer, parser=RENDERERS[renderer])
    prompt = (await converse(desk, ollama))[2]
    assert all(request["tools"] for request in ollama.requests)
    for text in (SYSTEM, "nowhere.py", "item_77 = 77", "There is no such file"):
        assert prompt.count(text) == 1
    for function in SCHEMAS:
        assert prompt.count(function["description"][:25]) == 1
    assert "<nil>" not in prompt


async def test_a_built_in_parser_is_still_told_the_tools(install, desk, ollama):
    install(template=templates.MISTRAL, parser="ministral")
    assert_json_schemas((await converse(desk, ollama))[2])
    assert all(request["tools"] for request in ollama.requests)


async def test_a_built_in_parser_does_not_excuse_garbled_tools(install, desk, ollama):
    install(template=templates.QWEN3, parser="qwen3")
    assert_json_schemas((await converse(desk, ollama))[2])


async def test_a_sound_template_gets_the_request_unchanged(install, desk, ollama):
    install(template=templates.SOUND)
    await converse(desk, ollama)
    system, *_, commented, result = ollama.requests[2]["messages"]
    assert (system["content"], result["role"]) == (SYSTEM, "tool")
    assert commented["content"] == "Let me read it."
    assert len(ollama.requests[2]["tools"]) == len(tools_for([]))


async def test_a_template_is_examined_once(install, desk, ollama):
    install(template=templates.QWEN3)
    await desk.ask()
    renders = ollama.renders
    await desk.ask()
    assert ollama.renders == renders > 0


async def test_calls_are_read_without_ollamas_parser(install, desk, ollama):
    install(template=templates.QWEN3)
    ollama.queue(
        'So.\n<tool_call>\n{"name": "search_code", "arguments": {"query": "RATE"}}\n</tool_call>',
        '{"name": "read_file", "parameters": {"path": "shop/tax.py"}}',
        "Done.",
    )
    await desk.ask()
    assert desk.shelf.ran == [SearchCode("RATE"), ReadFile("shop/tax.py")]
    assert desk.ever_streamed == "So.Done."


async def test_a_model_with_no_tools_or_system_prompt_still_gets_instructions(
    install, desk, ollama
):
    install(template="Q: {{ .Prompt }} A: ", system="The Modelfile's own")
    await desk.ask()
    assert ollama.prompts[0].startswith(f"Q: {SYSTEM}")


async def test_an_earlier_stand_in_gets_the_current_template(real, open_desk, ollama):
    real.create(STAND_IN_MODEL, {"from_": "blank", "template": templates.FAMILIES["variable"]})
    local_ollama.provide_stand_in(real)
    ollama.real_url = str(real.address.url)
    prompt = (await converse(open_desk({"name": STAND_IN_MODEL}), ollama))[2]
    assert ollama.requests[2]["tools"]
    assert_json_schemas(prompt)
    assert "Let me read it.<tool_call>" in prompt


def reasoning_then(answer, *, closed=True, **reply):
    """As Ollama passes on a model that thinks regardless: set apart only if it was asked for."""

    def script(request):
        if request["think"]:
            return Reply(answer, thinking=REASONING, **reply)
        return Reply(f"{REASONING}\n</think>\n\n{answer}" if closed else REASONING, **reply)

    return script


THINKERS = pytest.mark.parametrize(
    "template",
    [templates.ALWAYS_THINKS, templates.NO_SWITCH, templates.THINKS_UNDECLARED],
    ids=["opened", "no switch", "undeclared"],
)


@THINKERS
async def test_reasoning_that_cannot_be_turned_off_is_never_shown(install, desk, ollama, template):
    install(template=template)
    ollama.queue(reasoning_then("", closed=False, done_reason="length"), reasoning_then("0.19"))
    assert (await desk.ask()).answer == desk.ever_streamed == "0.19"
    assert {request["options"]["num_predict"] for request in ollama.requests} == {4096}


@THINKERS
@pytest.mark.parametrize("done_reason", ["length", "stop"])
async def test_reasoning_alone_is_no_answer(install, desk, ollama, template, done_reason):
    install(template=template)
    ollama.default = reasoning_then("", closed=False, done_reason=done_reason)
    with pytest.raises(UnavailableError, match="thought but did not answer"):
        await desk.ask()
    assert desk.ever_streamed == ""


@THINKERS
async def test_reasoning_cut_off_by_time_is_no_answer(
    install, open_desk, ollama, monkeypatch, template
):
    install(template=template)
    desk = open_desk(question_seconds=LONG_SECONDS)
    ollama.queue(reasoning_then("", closed=False, hang=True))
    asking = asyncio.create_task(desk.ask())
    await ollama.until(lambda: ollama.active)
    await skip_ahead(monkeypatch)
    answer = await asking
    assert answer.stop_reason == "time_cap"
    assert answer.answer.startswith("The model gave no answer")
    assert REASONING[:10] not in desk.ever_streamed


async def test_a_model_that_can_stop_thinking_is_told_to(install, desk, ollama):
    install(template=templates.QWEN3)
    await desk.ask()
    assert ollama.requests[0]["think"] is False
    assert ollama.prompts[0].endswith("</think>\n\n")


@pytest.mark.parametrize(
    ("template", "verdict", "words"),
    [
        (templates.SOUND, "ok", "is complete."),
        (templates.QWEN3, "ok", "writes in the tool schemas, calls that came with commentary"),
        (
            "{{ .System }}{{ .Tools }}{{ len .Messages }}",
            "problem",
            "drops or garbles the question",
        ),
    ],
    ids=["sound", "mended", "broken"],
)
async def test_doctor_checks_the_rendered_prompt(install, ollama, template, verdict, words):
    install(template=template)
    findings = {each.subject: each async for each in check_model(ollama.url, ModelSettings())}
    assert findings["prompt"].verdict == verdict
    assert words in findings["prompt"].detail

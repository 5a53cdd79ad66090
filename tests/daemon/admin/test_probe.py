import sys
from ipaddress import ip_address

import pytest

from readroom_daemon.admin.doctor.probe import KNOWN_ANSWER, probe
from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.settings import ModelSettings
from readroom_daemon.llm.ollama.listening import exposed_addresses
from tests.support.scripted_ollama import Model, Reply, calls


async def test_a_sound_model_is_reported_with_its_speed_and_context(ollama):
    answer = Reply(KNOWN_ANSWER, prompt_seconds=2, chunk_delay=0.01)
    ollama.queue(answer, calls("read_file", path="server.py"))
    report = await probe(ollama.url, ModelSettings())
    assert report.answers_correctly
    assert report.calls_tools
    assert report.read_speed > 0
    assert (report.write_speed, report.context, report.trained_context) == (100, 16_384, 32_768)
    assert not report.exposed_on


@pytest.mark.parametrize("capabilities", [("completion",), ("completion", "tools")])
async def test_a_poor_model_is_reported_as_such(ollama, capabilities):
    ollama.models["qwen3"] = Model(capabilities)
    report = await probe(ollama.url, ModelSettings())
    assert not report.answers_correctly
    assert not report.calls_tools
    assert report.supports_tools == ("tools" in capabilities)


async def test_an_embedding_model_is_refused(ollama):
    ollama.models["qwen3"] = Model(("embedding",))
    with pytest.raises(UnavailableError, match="chat model"):
        await probe(ollama.url, ModelSettings())


def row(address, port, state="0A"):
    packed = ip_address(address).packed
    words = (int.from_bytes(packed[n : n + 4], sys.byteorder) for n in range(0, len(packed), 4))
    return f"0: {''.join(f'{word:08X}' for word in words)}:{port:04X} 0:0 {state} 0\n"


@pytest.mark.parametrize(
    ("rows", "exposed"),
    [
        ([row("127.0.0.1", 80), row("::1", 80), row("::ffff:127.0.0.1", 80)], []),
        ([row("0.0.0.0", 81), row("192.0.2.1", 80, state="01")], []),
        ([row("::", 80), row("192.0.2.1", 80)], ["192.0.2.1", "::"]),
    ],
)
def test_exposure_is_read_from_the_socket_table(tmp_path, rows, exposed):
    (tmp_path / "tcp").write_text("".join(["heading\n", *rows]))
    assert exposed_addresses("localhost", 80, tmp_path) == exposed


def test_without_a_table_only_the_configured_host_can_tell(tmp_path):
    assert exposed_addresses("127.0.0.1", 80, tmp_path) is None
    assert exposed_addresses("gpu.example", 80, tmp_path) == ["gpu.example"]

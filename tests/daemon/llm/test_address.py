"""`OLLAMA_HOST` in its short forms, with a login, and malformed."""

import base64
import os
import subprocess
import sys
from pathlib import Path

import pytest
from aiohttp.test_utils import unused_port

from readroom_daemon.admin.doctor.model import check_model
from readroom_daemon.admin.installation import initialize
from readroom_daemon.core.errors import InvalidError
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import ModelSettings
from readroom_daemon.llm.ollama.address import parse_address
from tests.support.scripted_ollama import ScriptedOllama

PASSWORD = "hunter2"


@pytest.mark.parametrize(
    ("text", "url"),
    [
        (None, "http://127.0.0.1:11434"),
        (" ", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("gpu_1", "http://gpu_1:11434"),
        ('"gpu:81"\r\n', "http://gpu:81"),
        ("http://gpu", "http://gpu"),
        ("HTTPS://GPU/llm/", "https://gpu/llm"),
        ("::1", "http://[::1]:11434"),
        ("http://[::1]:81", "http://[::1]:81"),
        ("team:pw@gpu/llm", "http://gpu:11434/llm"),
    ],
)
def test_each_form_of_address_is_read(text, url):
    assert str(parse_address(text).url) == url


@pytest.mark.parametrize(
    "text",
    [
        f"http://team:{PASSWORD}",
        f"http://team:{PASSWORD}@",
        f"http://team:{PASSWORD}@gpu:port",
        f"http://team:12/{PASSWORD}@gpu",
        f"team:{PASSWORD}://x@gpu",
        f"http://gpu/?key={PASSWORD}",
        "gpu:",
        "gpu:0",
        "gpu:65536",
        "gpu:8²",
        "gpu:1:2",
        "http://",
        "://gpu",
        "http:/gpu",
        "ftp://gpu",
        "http://http://gpu",
        "http://[::1",
        "http://[gpu]:80",
        "http://a b",
        "http://a..b",
        "http://999.1.1.1",
        "http://gpu/\x01",
        "http://gpu/\udcff",
        "one:11434,two:11434",
    ],
)
def test_a_malformed_address_is_explained_without_quoting_it(text):
    with pytest.raises(InvalidError, match="OLLAMA_HOST is no address") as caught:
        parse_address(text)
    assert PASSWORD not in caught.value.message


@pytest.mark.needs("sandbox")
@pytest.mark.parametrize(
    "command",
    [
        ["readroom_daemon", "serve"],
        ["readroom_daemon", "doctor"],
        ["readroom_daemon", "ask", "--path", "docs", "Why?"],
        ["scripts.launch"],
    ],
    ids=" ".join,
)
def test_no_command_gives_a_traceback_or_the_password(tmp_path, command):
    initialize(Home(tmp_path / "home"))
    environment = os.environ | {
        "OLLAMA_HOST": f"http://team:{PASSWORD}@127.0.0.1:port",
        "READROOM_HOME": str(tmp_path / "home"),
    }
    done = subprocess.run(
        [sys.executable, "-m", *command],
        cwd=Path(__file__).parents[3],
        env=environment,
        capture_output=True,
        text=True,
    )
    output = done.stdout + done.stderr
    assert done.returncode
    assert "OLLAMA_HOST is no address: its port" in output
    assert "Traceback" not in output
    assert PASSWORD not in output


async def doctor_says(host):
    return {each.subject: each async for each in check_model(host, ModelSettings())}


@pytest.fixture
async def proxy():
    server = ScriptedOllama(default="8419")
    server.prefix = "/llm"
    async with server:
        yield server


@pytest.mark.parametrize(
    ("written", "meant"),
    [("pw", "pw"), ("a%2Fb%40c", "a/b@c"), ("p@s:s#?[", "p@s:s#?["), ("пароль", "пароль")],
)
async def test_a_login_is_sent_and_never_shown(proxy, written, meant):
    proxy.authorization = f"Basic {base64.b64encode(f'team:{meant}'.encode()).decode()}"
    findings = await doctor_says(proxy.url.replace("//", f"//team:{written}@") + "/llm")
    assert findings["model"].verdict == "ok"
    assert findings["ollama"].detail == f"{proxy.url}/llm"


async def test_a_wrong_login_path_or_port_is_named_without_the_password(proxy):
    host = proxy.url.replace("//", f"//team:{PASSWORD}@")
    proxy.authorization = "Basic another"
    refused = await doctor_says(f"{host}/llm")
    proxy.authorization = f"Basic {base64.b64encode(f'team:{PASSWORD}'.encode()).decode()}"
    lost = await doctor_says(f"{host}/other")
    absent = await doctor_says(f"http://team:{PASSWORD}@127.0.0.1:{unused_port()}/llm")
    assert "Check the login" in refused["model"].detail
    assert "does not reply as Ollama does" in lost["model"].detail
    assert "cannot be reached" in absent["model"].detail
    assert PASSWORD not in repr([refused, lost, absent, parse_address(host)])

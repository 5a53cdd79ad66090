"""One whole question with nothing scripted: `scripts/start`, a container, Ollama and a model."""

import os
import subprocess
import sys

import pytest
from aiohttp.test_utils import unused_port

from readroom_daemon.core.settings import STAND_IN_MODEL
from scripts import local_ollama
from tests.support.repos import SHOP, commit


@pytest.mark.real_model
@pytest.mark.needs("sandbox", "ollama")
def test_start_answers_from_a_real_model_with_a_source(tmp_path):
    commit(tmp_path / "shop", SHOP)
    listen = f"127.0.0.1:{unused_port()}"
    with local_ollama.serving_stand_in() as host:
        environment = os.environ | {
            "OLLAMA_HOST": host,
            "READROOM_HOME": str(tmp_path / "home"),
            "READROOM_MODEL__NAME": STAND_IN_MODEL,
            "READROOM_SERVER__LISTEN": listen,
            "XDG_CONFIG_HOME": str(tmp_path / "config"),
        }
        question = "What is the value of COOKIE_NAME?"
        command = [sys.executable, "-m", "scripts.launch", tmp_path / "shop", "--ask", question]
        for _ in ("on a fresh home", "again"):
            output = subprocess.check_output(command, env=environment, text=True, timeout=240)
            answer, _, sources = output.partition("\nSources")
            assert "shop_session" in answer
            assert "web/app.py:1" in sources

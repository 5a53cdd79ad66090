"""Which model `scripts/start` leaves a home with, as the Ollama library comes and goes."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import click
import pytest

from readroom_daemon.admin.installation import initialize
from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import STAND_IN_MODEL
from readroom_daemon.core.settings_file import load_settings
from readroom_daemon.llm.ollama.address import parse_address
from scripts import local_ollama
from scripts.launch import wait_for_default_model
from scripts.model_choice import provide_model
from scripts.ollama_api import OllamaApi

OFFLINE = "pull model manifest: dial tcp: lookup failed"


class Handler(BaseHTTPRequestHandler):
    """An Ollama that can only show and pull, behind a proxy with the login team:pw."""

    def do_GET(self):
        self.reply(200, {"models": []})

    def do_POST(self):
        state = self.server
        name = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["model"]
        if self.path == "/llm/api/show":
            template = local_ollama.stand_in_recipe()["template"]
            shown = {"template": template, "model_info": {}}
            return self.reply(200 if name in state.models else 404, shown)
        state.pulls.append(name)
        state.during_pull()
        if state.pull_error:
            return self.reply(200, {"error": state.pull_error})
        state.models.add(name)
        self.reply(200, {"digest": "sha256:1", "total": 9, "completed": 9})

    def reply(self, status, body):
        self.send_response(status if self.headers["Authorization"] == "Basic dGVhbTpwdw==" else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.models, made.pulls, made.pull_error = {STAND_IN_MODEL}, [], OFFLINE
        made.during_pull = lambda: None
        made.api = OllamaApi(parse_address(f"http://team:pw@127.0.0.1:{made.server_port}/llm"))
        threading.Thread(target=made.serve_forever, args=(0.01,)).start()
        yield made
        made.shutdown()


@pytest.fixture
def home(tmp_path):
    initialize(made := Home(tmp_path / "home"))
    return made


def name_model(home, name):
    home.settings.write_text(f'[model]\nname = "{name}"\n')


def model_of(home):
    return load_settings(home.settings, os.environ).model.name


def test_the_stand_in_lasts_only_until_the_default_can_be_pulled(server, home):
    written = home.settings.read_text()
    for server.pull_error in (OFFLINE, OFFLINE, "no space left on device"):
        provide_model(server.api, home)
        assert model_of(home) == STAND_IN_MODEL
    server.pull_error = None
    provide_model(server.api, home)
    assert home.settings.read_text() == written


def test_a_home_left_on_the_stand_in_takes_a_default_that_came_another_way(server, home):
    name_model(home, STAND_IN_MODEL)
    server.models.add("qwen3")
    provide_model(server.api, home)
    assert (model_of(home), server.pulls) == ("qwen3", [])


def test_a_chosen_model_that_cannot_be_pulled_is_an_error(server, home):
    name_model(home, "llama3.2")
    with pytest.raises(click.ClickException, match=r"cannot get llama3\.2"):
        provide_model(server.api, home)
    assert model_of(home) == "llama3.2"


def test_a_name_in_the_environment_is_kept_and_leaves_the_file_alone(server, home, monkeypatch):
    name_model(home, "llama3.2")
    monkeypatch.setenv("READROOM_MODEL__NAME", "qwen3")
    with pytest.raises(click.ClickException, match="cannot get qwen3"):
        provide_model(server.api, home)
    server.models.add("qwen3")
    monkeypatch.setenv("READROOM_MODEL__NAME", STAND_IN_MODEL)
    provide_model(server.api, home)
    assert model_of(home) == STAND_IN_MODEL
    assert "llama3.2" in home.settings.read_text()


def test_a_model_chosen_during_the_pull_is_kept(server, home):
    name_model(home, STAND_IN_MODEL)
    server.pull_error, server.during_pull = None, lambda: name_model(home, "llama3.2")
    provide_model(server.api, home)
    assert model_of(home) == "llama3.2"


def test_the_pull_is_tried_again_while_the_daemon_serves(server, home):
    class Daemon:
        def wait(self, seconds):
            server.pull_error = OFFLINE if len(server.pulls) < 2 else None
            raise subprocess.TimeoutExpired("serve", seconds)

    name_model(home, STAND_IN_MODEL)
    assert wait_for_default_model(Daemon(), server.api, home)
    assert (model_of(home), len(server.pulls)) == ("qwen3", 3)
    assert not wait_for_default_model(Daemon(), server.api, home)


def test_a_wrong_login_is_named_and_not_quoted(server):
    api = OllamaApi(parse_address(f"http://team:hunter2@127.0.0.1:{server.server_port}/llm"))
    with pytest.raises(UnavailableError, match="login") as caught:
        api.answers()
    assert "hunter2" not in caught.value.message

"""Gets the configured model for `scripts/start`, or a stand-in until the default can be had.

The stand-in's name in `readroom.toml` marks a home as waiting for the default. Any other name
there, and any name in the environment, is the operator's choice and is never replaced.
"""

import os
import re

import click
import httpx
import tomlkit

from readroom_daemon.core.files import write_atomically
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import DEFAULT_MODEL, STAND_IN_MODEL
from readroom_daemon.core.settings_file import load_settings
from scripts import local_ollama
from scripts.local_ollama import say
from scripts.ollama_api import OllamaApi, OllamaError

UNREACHABLE = re.compile(
    r"dial tcp|no such host|timeout|proxy|tls|x509|EOF|\b40[37]\b|\b50\d\b", re.I
)


def provide_model(api: OllamaApi, home: Home) -> None:
    if is_standing_in(home) and not regain_default(api, home):
        say(f"{DEFAULT_MODEL} still cannot be pulled, so a small, weak model stands in.")
    name = _configured(home)
    if name != STAND_IN_MODEL:
        try:
            local_ollama.pull_if_missing(api, name)
            return
        except OllamaError as error:
            chosen = name != DEFAULT_MODEL or _named_in_environment()
            if chosen or not UNREACHABLE.search(str(error)):
                raise click.ClickException(f"Ollama cannot get {name}: {error}") from None
        say(f"The Ollama library cannot be reached. A small, weak model stands in for {name}.")
    local_ollama.provide_stand_in(api)
    if name != STAND_IN_MODEL:
        _replace_model(home, DEFAULT_MODEL, STAND_IN_MODEL)


def is_standing_in(home: Home) -> bool:
    return not _named_in_environment() and _configured(home) == STAND_IN_MODEL


def regain_default(api: OllamaApi, home: Home) -> bool:
    """Whether the default could be had, and has taken the stand-in's place in the settings."""
    try:
        local_ollama.pull_if_missing(api, DEFAULT_MODEL)
    except (OllamaError, ConnectionError, httpx.HTTPError):
        return False
    if replaced := _replace_model(home, STAND_IN_MODEL, DEFAULT_MODEL):
        say(f"{DEFAULT_MODEL} is here, and replaces the stand-in.")
    return replaced


def _named_in_environment() -> bool:
    return bool(os.environ.get("READROOM_MODEL__NAME"))


def _configured(home: Home) -> str:
    return load_settings(home.settings, os.environ).model.name


def _replace_model(home: Home, old: str, new: str) -> bool:
    """A download is long, and the operator may have chosen another model meanwhile."""
    document = tomlkit.parse(home.settings.read_text("utf-8-sig"))
    if document.setdefault("model", {}).get("name", DEFAULT_MODEL) != old:
        return False
    document["model"]["name"] = new
    write_atomically(home.settings, document.as_string().encode())
    return True

"""Finds, installs or starts Ollama on this machine, and gets it a model.

Run by itself, it prepares the Ollama and the model that the tests use.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import platformdirs
from aiohttp.test_utils import unused_port
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

from readroom_daemon.core.settings import STAND_IN_MODEL
from readroom_daemon.llm.ollama.address import parse_address
from scripts.ollama_api import OllamaApi, OllamaError

MODELFILE = Path(__file__).with_name("small-model.Modelfile")
STAND_IN_SOURCE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
VERSION = "0.24.0"
INSTALL_LINE = "curl -fsSL https://ollama.com/install.sh | sh"
START_SECONDS = 60

CACHE = platformdirs.user_cache_path("readroom")
TEST_MODELS = CACHE / "test-models"


def say(message: str) -> None:
    click.echo(message, err=True)


def installed_program() -> str | None:
    return shutil.which("ollama") or shutil.which("ollama", path=CACHE / "ollama/bin")


def program() -> str:
    if found := installed_program():
        return found
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        raise click.ClickException(f"Install Ollama, then run this again:\n  {INSTALL_LINE}")
    say("Installing Ollama from conda-forge")
    package = f"ollama={VERSION}" + ("" if shutil.which("nvidia-smi") else "=cpu*")
    create = [conda, "create", "--yes", "--quiet", "--prefix", str(CACHE / "ollama")]
    channel = ["--override-channels", "--channel", "conda-forge"]
    if subprocess.call([*create, *channel, package], stdout=sys.stderr):
        raise click.ClickException(f"That failed. Install Ollama yourself:\n  {INSTALL_LINE}")
    return str(CACHE / "ollama/bin/ollama")


@contextmanager
def serving(api: OllamaApi, models: Path | None = None) -> Iterator[None]:
    host = api.address.url
    if api.address.login or host.scheme != "http" or host.path != "/":  # Only a proxy has these.
        raise click.ClickException(f"Ollama cannot be reached at {host}. Check OLLAMA_HOST.")
    environment = os.environ | {"OLLAMA_HOST": str(host), "OLLAMA_NO_CLOUD": "1"}
    environment |= {"OLLAMA_MODELS": str(models)} if models else {}
    quiet = subprocess.DEVNULL
    with subprocess.Popen([program(), "serve"], env=environment, stdout=quiet, stderr=quiet) as run:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not api.answers():
                if run.poll() is not None or time.monotonic() > deadline:
                    raise click.ClickException(
                        f"Ollama did not start at {host}. Run `{program()} serve` to see why."
                    )
                time.sleep(0.1)
            yield
        finally:
            run.terminate()


@contextmanager
def serving_apart(models: Path) -> Iterator[OllamaApi]:
    """An Ollama apart from the developer's own."""
    api = OllamaApi(parse_address(f"127.0.0.1:{unused_port()}"))
    with serving(api, models):
        yield api


@contextmanager
def serving_stand_in() -> Iterator[str]:
    """Yields the address of an Ollama that has the stand-in."""
    with serving_apart(TEST_MODELS) as api:
        provide_stand_in(api)
        yield str(api.address.url)


def pull_if_missing(api: OllamaApi, name: str) -> None:
    """Raises `OllamaError`."""
    if api.has_model(name):
        return
    columns = TextColumn(name, markup=False), BarColumn(), DownloadColumn(), TransferSpeedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        layers = {}
        for step in api.pull(name):
            if (digest := step.digest) and step.total:
                if digest not in layers:
                    layers[digest] = progress.add_task(name, total=step.total)
                progress.update(layers[digest], completed=step.completed or 0)
    if not api.has_model(name):
        raise OllamaError("unexpected EOF")


def provide_stand_in(api: OllamaApi) -> None:
    """Imports it, or gives one that is already there the current template."""
    recipe, template = stand_in_recipe(), api.template(STAND_IN_MODEL)
    try:
        if template is None:
            api.create(STAND_IN_MODEL, recipe | {"files": _upload_weights(api), "quantize": "q8_0"})
        elif template != recipe["template"]:
            api.create(STAND_IN_MODEL, recipe | {"from_": STAND_IN_MODEL})
    except OllamaError as error:
        raise click.ClickException(f"Ollama could not import the model: {error}") from None


def stand_in_recipe() -> dict[str, Any]:
    """The Modelfile, in the form that Ollama's client takes."""
    _, template, rest = MODELFILE.read_text().split('"""')
    given = dict(re.findall(r"(?m)^PARAMETER (\w+) (.+)", rest))
    parameters = {"stop": [given["stop"]], "temperature": float(given["temperature"])}
    return {"template": template, "parameters": parameters}


def _upload_weights(api: OllamaApi) -> dict[str, str]:
    say(f"Importing {STAND_IN_SOURCE} from huggingface.co: 3.2 GB, and a minute or two")
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        _download_weights(folder)
        return {file.name: api.upload(file) for file in Path(folder).iterdir() if file.is_file()}


def _download_weights(folder: str) -> None:
    from huggingface_hub import snapshot_download

    wanted = ["config.json", "*token*.json", "vocab.json", "merges.txt", "model.safetensors"]
    try:
        snapshot_download(STAND_IN_SOURCE, local_dir=folder, allow_patterns=wanted)
    except Exception as error:  # Its failures share no base class.
        raise click.ClickException(
            f"The model could not be downloaded: {error}\nCheck the network and the disk, or give "
            "Ollama a model yourself and name it in READROOM_MODEL__NAME."
        ) from None


if __name__ == "__main__":
    with serving_stand_in():
        say(f"{STAND_IN_MODEL} is ready for the tests.")

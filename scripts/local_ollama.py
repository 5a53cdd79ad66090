"""Finds, installs or starts Ollama on this machine, and gets it a model.

Run by itself, it prepares the Ollama and the model that the tests use.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import httpx
import ollama
import platformdirs
from aiohttp.test_utils import unused_port
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

SMALL_MODEL = "readroom-smollm2:1.7b"
SMALL_MODEL_SOURCE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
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
def client(host: str | None) -> Iterator[ollama.Client]:
    with ollama.Client(host, trust_env=False) as connected:
        yield connected


def answers(host: str | None) -> bool:
    try:
        with client(host) as api:
            api.ps()
    except (ConnectionError, httpx.HTTPError):
        return False
    return True


def has_model(host: str | None, name: str) -> bool:
    try:
        with client(host) as api:
            api.show(name)
    except ollama.ResponseError:
        return False
    return True


@contextmanager
def serving(host: str, models: Path | None = None) -> Iterator[None]:
    environment = os.environ | {"OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    environment |= {"OLLAMA_MODELS": str(models)} if models else {}
    quiet = subprocess.DEVNULL
    with subprocess.Popen([program(), "serve"], env=environment, stdout=quiet, stderr=quiet) as run:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not answers(host):
                if run.poll() is not None or time.monotonic() > deadline:
                    raise click.ClickException(
                        f"Ollama did not start at {host}. Run `{program()} serve` to see why."
                    )
                time.sleep(0.1)
            yield
        finally:
            run.terminate()


@contextmanager
def serving_small_model() -> Iterator[str]:
    """An Ollama apart from the developer's own. Yields its address."""
    host = f"127.0.0.1:{unused_port()}"
    with serving(host, TEST_MODELS):
        import_small_model(host)
        yield host


def pull(host: str | None, name: str) -> None:
    """Raises `ollama.ResponseError`."""
    columns = TextColumn(name, markup=False), BarColumn(), DownloadColumn(), TransferSpeedColumn()
    with client(host) as api, Progress(*columns, console=Console(stderr=True)) as progress:
        layers = {}
        for step in api.pull(name, stream=True):
            if step.digest and step.total:
                if step.digest not in layers:
                    layers[step.digest] = progress.add_task(name, total=step.total)
                progress.update(layers[step.digest], completed=step.completed or 0)


def import_small_model(host: str | None) -> None:
    if has_model(host, SMALL_MODEL):
        return
    say(f"Importing {SMALL_MODEL_SOURCE} from huggingface.co: 3.2 GB, and a minute or two")
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        _download_weights(f"{folder}/weights")
        shutil.copy(Path(__file__).with_name("small-model.Modelfile"), f"{folder}/Modelfile")
        created = subprocess.run(
            [program(), "create", SMALL_MODEL, "--quantize", "q8_0"],
            cwd=folder,
            env=os.environ | ({"OLLAMA_HOST": host} if host else {}),
            capture_output=not sys.stderr.isatty(),
            text=True,
        )
    if created.returncode:
        detail = (created.stderr or "").strip().rpartition("\n")[2]
        raise click.ClickException(f"Ollama could not import the model. {detail}")


def _download_weights(folder: str) -> None:
    from huggingface_hub import snapshot_download

    wanted = ["config.json", "*token*.json", "vocab.json", "merges.txt", "model.safetensors"]
    try:
        snapshot_download(SMALL_MODEL_SOURCE, local_dir=folder, allow_patterns=wanted)
    except Exception as error:  # Its failures share no base class.
        raise click.ClickException(
            f"The model could not be downloaded: {error}\nCheck the network and the disk, or give "
            "Ollama a model yourself and name it in READROOM_MODEL__NAME."
        ) from None


if __name__ == "__main__":
    with serving_small_model():
        say(f"{SMALL_MODEL} is ready for the tests.")

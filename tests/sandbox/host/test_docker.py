"""What only the Docker runtime does: images, and a choice of OCI runtime."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing, suppress

import docker
import pytest

from readroom_daemon.core.settings import SandboxSettings
from readroom_daemon.sessions.runtimes import create_runtime
from readroom_sandbox.host import image, rootfs
from readroom_sandbox.host.runtime import SandboxError, Spec
from readroom_sandbox.host.sandbox import running
from tests.support.guests import found_by

pytestmark = pytest.mark.needs("docker")


@pytest.fixture
def api():
    with closing(docker.from_env()) as engine:
        yield engine.api


@pytest.fixture
def name(api):
    """For the test's instance, and for an image that goes when the test ends."""
    made = f"readroom-test-{secrets.token_hex(4)}"
    yield made
    with suppress(docker.errors.ImageNotFound):
        api.remove_image(made)


def runtime_with(name, /, **settings):
    runtime = create_runtime(name, SandboxSettings(runtime="docker", **settings))
    runtime.aclose = runtime.close
    return aclosing(runtime)


async def derive_image(api, name, change):
    async with runtime_with(name) as runtime:
        usual = (await runtime.prepare()).split()[-1]
    container = api.create_container(usual, "python3")
    try:
        api.commit(container, name, changes=[change])
    finally:
        api.remove_container(container)


def test_those_that_all_miss_the_image_import_it_once(api, name, tmp_path, monkeypatch):
    assembled = []

    def assemble(root):
        root.mkdir()
        assembled.append(root)
        return {"PATH": "/usr/bin"}

    monkeypatch.setattr(image, "REPOSITORY", name)
    monkeypatch.setattr(rootfs, "fingerprint", lambda: "latest")
    monkeypatch.setattr(rootfs, "assemble", assemble)
    # Threads stand for processes here: they share nothing but the lock on the folder.
    with ThreadPoolExecutor(3) as threads:
        images = list(threads.map(lambda _: image.provide_image(api, None, tmp_path), range(3)))
    assert ({each.name for each in images}, len(assembled)) == ({f"{name}:latest"}, 1)


async def test_a_prebuilt_images_environment_stays_out_of_sandboxes(api, name):
    await derive_image(api, name, "ENV READROOM_HOME=/data")
    async with runtime_with(name, image=name) as runtime:
        found = await found_by(runtime, "found = list(os.environ)")
    assert "PATH" in found
    assert "READROOM_HOME" not in found


async def test_a_prebuilt_image_with_a_writable_volume_is_refused(api, name):
    await derive_image(api, name, "VOLUME /data")
    async with runtime_with(name, image=name) as runtime:
        with pytest.raises(SandboxError, match="declares a VOLUME"):
            await runtime.prepare()


async def test_a_missing_prebuilt_image_is_named(name):
    async with runtime_with(name, image=name) as runtime:
        with pytest.raises(SandboxError, match=f"no image '{name}'"):
            await runtime.prepare()


async def test_sandboxes_run_under_the_chosen_oci_runtime(api, name):
    chosen = "io.containerd.runc.v2"  # Every engine has it, and by default names another.
    async with (
        runtime_with(name, oci_runtime=chosen) as runtime,
        running(runtime, Spec("builder", (), 256, 1)),
    ):
        (container,) = api.containers(filters={"label": f"readroom.instance={name}"})
        assert api.inspect_container(container)["HostConfig"]["Runtime"] == chosen


async def test_an_unknown_oci_runtime_is_refused_at_the_start(name):
    async with runtime_with(name, oci_runtime="absent") as runtime:
        with pytest.raises(SandboxError, match=r"no runtime 'absent'.*sandbox\.oci_runtime"):
            await runtime.prepare()

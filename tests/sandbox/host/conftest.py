import secrets

import pytest

from readroom_daemon.runtimes import create_runtime
from readroom_daemon.settings import SandboxSettings


@pytest.fixture(
    params=[
        pytest.param("docker", marks=pytest.mark.needs("docker")),
        pytest.param("bubblewrap", marks=pytest.mark.needs("bwrap")),
    ]
)
def runtime_name(request):
    return request.param


@pytest.fixture
async def runtime(runtime_name):
    made = create_runtime(f"test-{secrets.token_hex(4)}", SandboxSettings(runtime=runtime_name))
    yield made
    await made.close()

import secrets

import pytest

from readroom_daemon.core.settings import SandboxSettings
from readroom_daemon.sessions.runtimes import create_runtime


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

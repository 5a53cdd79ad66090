import pytest

from tests.daemon.accounts.provider import CLIENT, Provider


@pytest.fixture
async def provider():
    async with Provider() as running:
        yield running


@pytest.fixture
async def configured(deployment, provider, monkeypatch):
    """A home where the provider's group `staff` may read the repo `shop`, with no daemon yet."""
    deployment.stock()
    deployment.grant("oidc:staff")
    deployment.configure(oidc__issuer=provider.url, oidc__client_id=CLIENT)
    monkeypatch.setenv("READROOM_OIDC_CLIENT_SECRET", provider.secret)
    return deployment


@pytest.fixture
async def sso(configured):
    await configured.start()
    return configured

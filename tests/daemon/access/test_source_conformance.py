"""What the authorizer relies on from any `PolicySource`.

To add a source, add a class like `InAFile` to `SOURCES`.
"""

import asyncio

import pytest

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.access.file_source import FilePolicySource
from readroom_daemon.admin.installation import initialize, opened
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.home import Home

ALICE = Caller("alice", "member", "token")


class InAFile:
    def __init__(self, home, audit):
        self._path = home.policy
        self.source = FilePolicySource(home.policy, audit)

    def grant_to(self, *users):
        grants = "".join(f'[[grants]]\nto = ["{user}"]\nrepos = ["shop"]\n' for user in users)
        self._path.write_text(f'repos.shop.source = "/srv/shop"\n{grants}')

    def spoil(self):
        self._path.write_text("[[grants]")


SOURCES = [InAFile]


@pytest.fixture
def installation(tmp_path):
    initialize(Home(tmp_path))
    with opened(Home(tmp_path)) as installation:
        yield installation


@pytest.fixture(params=SOURCES)
def origin(request, installation):
    return request.param(installation.home, installation.audit)


@pytest.fixture
async def authorizer(origin, installation):
    origin.grant_to("alice")
    await origin.source.start()
    return Authorizer(origin.source, installation.audit)


async def test_a_source_with_no_good_policy_refuses_to_start(origin):
    origin.spoil()
    with pytest.raises(ReadroomError):
        await origin.source.start()


async def test_a_sound_source_gives_its_grants_and_reports_nothing(origin, authorizer):
    assert list(await authorizer.readable(ALICE)) == ["shop"]
    assert (origin.source.problem, origin.source.warnings()) == (None, [])


async def test_an_unchanged_policy_is_not_loaded_again(origin, authorizer):
    assert await origin.source.current() is await origin.source.current()


async def test_a_revocation_holds_for_all_of_the_next_requests(origin, authorizer):
    origin.grant_to("bob")
    assert await asyncio.gather(*(authorizer.readable(ALICE) for _ in range(5))) == [{}] * 5


async def test_a_cancelled_request_loses_no_update(origin, authorizer):
    origin.grant_to("bob")
    request = asyncio.create_task(authorizer.readable(ALICE))
    await asyncio.sleep(0)
    request.cancel()
    assert await authorizer.readable(ALICE) == {}


async def test_a_broken_update_changes_nothing_and_is_reported_until_mended(origin, authorizer):
    origin.spoil()
    assert list(await authorizer.readable(ALICE)) == ["shop"]
    assert origin.source.problem
    origin.grant_to()
    assert await authorizer.readable(ALICE) == {}
    assert origin.source.problem is None

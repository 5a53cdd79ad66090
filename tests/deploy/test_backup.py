"""The backup and restore procedure of docs/deploying.md."""

import asyncio
import io
import tarfile

import pytest

from readroom_daemon.audit.verify import verify
from readroom_daemon.backup import restore_backup, write_backup
from readroom_daemon.errors import ConflictError, InvalidError
from readroom_daemon.home import Home
from readroom_daemon.installation import initialize


@pytest.fixture
def home(tmp_path):
    made = Home(tmp_path / "original")
    initialize(made)
    return made


def backup_of(home):
    output = io.BytesIO()
    write_backup(home, output)
    return output.getvalue()


def archive_with(name, kind=tarfile.REGTYPE):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.type = kind
        archive.addfile(member, io.BytesIO())
    return output.getvalue()


async def test_a_busy_daemons_backup_serves_old_tokens_and_its_log_verifies(shop, monkeypatch):
    session, file = await shop.alice.open(), shop.folder / "backup.tar.gz"
    saving = asyncio.create_task(shop.cli("backup", file))
    while not saving.done():
        assert (await shop.alice.tool(session, "list_files")).status == 200
    assert saving.result().returncode == 0, saving.result().stderr
    assert file.stat().st_mode & 0o077 == 0
    await shop.stop()

    original, shop.home = shop.home, Home(shop.folder / "restored")
    monkeypatch.setenv("READROOM_HOME", str(shop.home.root))
    assert (await shop.cli("restore", file)).returncode == 0
    assert shop.audit("tool.called")
    assert not shop.home.snapshots.exists()
    assert shop.home.instance.read_text() != original.instance.read_text()
    assert verify(shop.home).problems == []

    await shop.start()
    answer = await shop.alice.ask(await shop.alice.open(), "What is the value of COOKIE_NAME?")
    assert answer.body["citations"][0]["path"] == "web/app.py"
    assert (await shop.bob.request("POST", "sessions", {"repo": "shop"})).status == 404
    assert verify(shop.home).problems == []


async def test_a_backup_replaces_no_file(deployment):
    file = deployment.folder / "earlier"
    file.write_text("kept")
    assert "exists" in (await deployment.cli("backup", file)).stderr
    assert file.read_text() == "kept"


def test_a_policy_kept_elsewhere_by_a_link_is_saved_as_its_content(home, tmp_path):
    (tmp_path / "versioned.toml").write_text("# Kept in git.\n")
    home.policy.unlink()
    home.policy.symlink_to(tmp_path / "versioned.toml")
    restore_backup(io.BytesIO(backup_of(home)), Home(tmp_path / "new"))
    assert Home(tmp_path / "new").policy.read_text() == "# Kept in git.\n"


def test_a_home_in_use_is_not_restored_over(home):
    with pytest.raises(ConflictError, match="not empty"):
        restore_backup(io.BytesIO(backup_of(home)), home)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda _: b"",
        lambda _: b"plain text",
        lambda good: good[: len(good) // 2],
        lambda good: good[:-8] + bytes(8),
        lambda _: archive_with("notes.txt"),
        lambda _: archive_with("../../outside"),
        lambda _: archive_with("policy.toml", tarfile.SYMTYPE),
    ],
)
def test_a_damaged_or_foreign_archive_restores_nothing(home, tmp_path, spoil):
    with pytest.raises(InvalidError, match="Nothing was restored"):
        restore_backup(io.BytesIO(spoil(backup_of(home))), Home(tmp_path / "new"))
    assert not list((tmp_path / "new").iterdir())
    assert not (tmp_path / "outside").exists()

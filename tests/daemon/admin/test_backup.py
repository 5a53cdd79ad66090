"""The backup and restore procedure of docs/backups.md."""

import asyncio
import io
import os
import re
import shutil
import sqlite3
import subprocess
import tarfile
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from readroom_daemon.admin.backup import restore_backup, write_backup
from readroom_daemon.admin.installation import initialize
from readroom_daemon.audit.verify import verify
from readroom_daemon.cli.backup import backup, restore
from readroom_daemon.core.errors import ConflictError, InvalidError
from readroom_daemon.core.home import Home
from tests.daemon.audit.samples import numbered, stored, write
from tests.released.storage import unpack
from tests.support.repos import SHOP, commit, git, write_files

RELEASES = sorted(Path(__file__).parents[2].glob("released/[0-9]*"))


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


def restored(archive, root):
    restore_backup(io.BytesIO(archive), Home(root))
    return Home(root)


def said_by(command, home, file):
    result = CliRunner(env={"READROOM_HOME": str(home.root)}).invoke(command, [str(file)])
    assert result.exit_code == 0, result.exception
    return result.stderr


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def schema_of(home):
    with closing(sqlite3.connect(home.database)) as database:
        return database.execute("PRAGMA user_version").fetchone(), list(database.iterdump())


def restored_as_by_an_old_release(archive, root):
    """0.1.0 and 0.2.0 refuse an archive with any other kind of member."""
    (root / "audit").mkdir(parents=True)
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        for member in members:
            assert member.isfile()
            assert re.fullmatch(r"(audit/)?[^/.][^/]*", member.name)
            (root / member.name).write_bytes(members.extractfile(member).read())
    return Home(root)


def as_an_old_release_saved(home):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w:gz") as archive:
        for path in [*home.root.iterdir(), *home.audit.glob("*")]:
            if path.is_file() and path != home.instance:
                archive.add(path, path.relative_to(home.root))
    return output.getvalue()


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def old(request, tmp_path):
    unpack(request.param, tmp_path / "old", {})
    home = Home(tmp_path / "old/home")
    with closing(sqlite3.connect(home.database)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    return home


@pytest.fixture
def mount():
    mounted = []

    def mount(folder):
        folder.mkdir(parents=True)
        subprocess.run(["mount", "-t", "tmpfs", "own", folder], check=True)
        mounted.append(folder)

    yield mount
    for folder in mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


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


def test_an_older_home_stays_as_it_is_and_its_release_can_restore_it(old, tmp_path):
    write_files(old.root, {"secrets/token": "kept", ".env": "kept"})
    before = files_in(old.root)
    archive = backup_of(old)
    assert files_in(old.root) == before
    back = restored_as_by_an_old_release(archive, tmp_path / "back")
    assert schema_of(back) == schema_of(old)
    assert stored(back) == stored(old)
    subprocess.run(["tar", "-xf", "other-files.tar"], cwd=back.root, check=True)
    assert (back.root / "secrets/token").read_text() == (back.root / ".env").read_text() == "kept"


def test_what_a_killed_daemon_left_in_the_journal_is_saved_and_left_there(home, tmp_path):
    with closing(sqlite3.connect(home.database, isolation_level=None)) as database:
        database.execute("CREATE TABLE latest (x)")
        crashed = Home(shutil.copytree(home.root, tmp_path / "crashed"))
    before = crashed.database.read_bytes()
    assert (
        "CREATE TABLE latest (x);" in schema_of(restored(backup_of(crashed), tmp_path / "new"))[1]
    )
    assert crashed.database.read_bytes() == before


def test_an_old_releases_backup_restores_with_its_token_file_in_the_new_home(old, tmp_path):
    write_files(old.root, {"deploy-token": "secret", "key": "ours"})
    elsewhere = write_files(tmp_path / "etc", {"key": "another"}) / "key"
    policy = old.policy.read_text().replace('"deploy-token"', f'"{old.root}/deploy-token"')
    old.policy.write_text(policy.replace('ssh_key = "absent"', f'ssh_key = "{elsewhere}"'))
    new = restored(as_an_old_release_saved(old), tmp_path / "new")
    repos = tomllib.loads(new.policy.read_text())["repos"]
    assert repos["web"]["token_file"] == str(new.root / "deploy-token")
    assert repos["ssh"]["ssh_key"] == str(elsewhere)
    assert (verify(new).problems, stored(new)) == ([], stored(old))


@pytest.mark.needs("root")
@pytest.mark.parametrize("by_link", [False, True])
def test_the_audit_folder_may_be_on_a_disk_of_its_own(home, tmp_path, mount, by_link):
    new = Home(tmp_path / "new")
    new.root.mkdir()
    for each in (home, new):
        mount(disk := each.root.with_suffix(".disk") if by_link else each.audit)
        (disk / "lost+found").mkdir()
        if by_link:
            each.audit.symlink_to(disk)
    write(home, *numbered(3), rotate_mb=0.0001)
    write_files(home.audit, {"archived/2020.gz": "older"})
    restore_backup(io.BytesIO(backup_of(home)), new)
    assert (verify(new).records, verify(new).problems) == (3, [])
    assert files_in(new.audit.resolve()) == files_in(home.audit.resolve())


def test_all_that_the_operator_keeps_in_the_home_comes_back(home, tmp_path):
    names = ["tls/é/key.pem", ".ssh/id", "certs.tar.gz", "readroom.db.old", "other-files.tar"]
    write_files(home.root, {name: name for name in [*names, "poetry.lock", "bin/renew"]})
    (home.root / "bin/renew").chmod(0o755)
    (home.root / "tls/current").symlink_to("é")
    (home.root / "tls/absolute").symlink_to(home.root / ".ssh/id")
    head = commit(home.root / "sources/shop", SHOP)
    archive = backup_of(home)
    shutil.rmtree(home.root)
    new = restored(archive, tmp_path / "new").root
    assert [(new / name).read_text() for name in names] == names
    assert (new / "poetry.lock").exists()
    assert (new / "bin/renew").stat().st_mode & 0o777 == 0o700
    assert os.readlink(new / "tls/current") == "é"
    assert (new / "tls/absolute").read_text() == ".ssh/id"
    assert git(new / "sources/shop", "rev-parse", "HEAD") == head


def test_whatever_is_left_out_is_named(home, tmp_path):
    write_files(tmp_path, {"far/a": "", "token": ""})
    write_files(home.root, {"snapshots/a": "", "mirrors/a": ""})
    (home.root / "linked").symlink_to(tmp_path / "far")
    os.mkfifo(home.root / "pipe")
    home.policy.write_text(f'[repos.a]\nsource = "https://a"\ntoken_file = "{tmp_path}/token"\n')
    said_by(backup, home, home.root / "first.tar.gz")
    said = said_by(backup, home, home.root / "second.tar.gz")
    assert set(re.findall(r"(?m)^Left out (.*?): ", said)) == {
        *(str(home.root / name) for name in ("snapshots", "mirrors", "pipe", "first.tar.gz")),
        *(str(tmp_path / name) for name in ("far", "token")),
    }
    new = restored((home.root / "second.tar.gz").read_bytes(), tmp_path / "new")
    kept = {path.name for path in new.root.iterdir() if path.suffix != ".lock"}
    assert kept == {"audit", "instance", "linked", "policy.toml", "readroom.db", "readroom.toml"}


POLICY = """\ufeff# token_file = "{old}/in a comment"\r
[repos.a]\r
source = "{new}/sources/a"  # Kept here.\r
[[grants]]\r
exclude = ["{old}/token"]\r
[repos]\r
b = {{ source = "https://b", "token_file" = "{new}/token", ssh_key = "relative" }}\r
c.ssh_key="{new}/.ssh/id"\r
c.known_hosts = "{old}-sibling/hosts"\r
"""
SETTINGS = """
server.tls_certificate = "{new}/tls/cert.pem"
server.tls_key = "{new}/tls/key.pem"
mirrors.ca_file = "{new}/ca.pem"
oidc.client_secret_file = "{new}/oidc"
"""


@pytest.mark.parametrize("spelling", ["{}/original", "{}/alias", "{}/.//original", "~/original"])
def test_a_restore_elsewhere_points_paths_into_the_new_home_and_says_so(
    home, tmp_path, monkeypatch, spelling
):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "alias").symlink_to(home.root)
    old, new = spelling.format(tmp_path), Home(tmp_path / "nëw")
    home.policy.write_bytes(POLICY.format(old=old, new=old).encode())
    home.settings.write_text(SETTINGS.format(new=old).replace('"', "'"))
    said_by(backup, home, tmp_path / "saved")
    said = said_by(restore, new, tmp_path / "saved")
    assert new.policy.read_bytes() == POLICY.format(old=old, new=new.root).encode()
    assert new.settings.read_text() == SETTINGS.format(new=new.root)
    assert f"In policy.toml, token_file is now {new.root}/token" in said
    assert said.count(" is now ") == 7
    assert said.count(" still names ") == said.count("known_hosts still names ") == 1


def test_a_restore_in_the_same_place_changes_no_path(home):
    home.policy.write_text(policy := f"[repos.a]\nsource = '{home.root}/a'\n")
    archive = backup_of(home)
    shutil.rmtree(home.root)
    assert restore_backup(io.BytesIO(archive), home) == []
    assert home.policy.read_text() == policy


@pytest.mark.parametrize(("root", "source"), [("beside", "../shop"), ("far/away", "{}/shop")])
def test_a_path_that_climbs_out_of_the_home_still_finds_its_folder(home, tmp_path, root, source):
    (tmp_path / "shop").mkdir()
    home.policy.write_text('[repos.shop]\nsource = "../shop"\n')
    policy = tomllib.loads(restored(backup_of(home), tmp_path / root).policy.read_text())
    assert policy["repos"]["shop"]["source"] == source.format(tmp_path)


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE])
@pytest.mark.parametrize("name", ["link/new", "../../far/new", "{}/new"])
def test_an_archive_cannot_write_outside_the_home(home, tmp_path, name, kind):
    (far := tmp_path / "far").mkdir()
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w:gz") as archive:
        for path in (home.database, home.policy):
            archive.add(path, path.name)
        for each, each_kind in (("link", tarfile.SYMTYPE), (name.format(far), kind)):
            member = tarfile.TarInfo(each)
            member.type, member.linkname = each_kind, str(far)
            archive.addfile(member, io.BytesIO())
    with pytest.raises(InvalidError, match="Nothing was restored"):
        restored(output.getvalue(), tmp_path / "new")
    assert not list(far.iterdir())

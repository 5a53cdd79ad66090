"""What symbolic links give, in git repositories and in plain folders alike."""

import pytest

from readroom_daemon.repos import links
from readroom_policies.paths import PathRules
from tests.daemon.repos.test_sources import EVERYTHING, contents, resolve
from tests.support.repos import commit, write_files


@pytest.fixture(params=["git", "folder"])
def source(request, tmp_path_factory):
    def make(files, targets):
        folder = write_files(tmp_path_factory.mktemp("source"), files)
        for link, target in targets.items():
            (folder / link).parent.mkdir(parents=True, exist_ok=True)
            (folder / link).symlink_to(target)
        if request.param == "git":
            commit(folder, {})
        return folder

    return make


async def seen(folder, rules=EVERYTHING, **limits):
    tree = await resolve(folder, rules=rules, **limits)
    return (await contents(tree))[0], (await tree.inventory()).left_out


async def test_links_to_files_folders_and_links_give_their_targets(source):
    targets = {
        "prod/limits.yaml": "../base/limits.yaml",
        "chain": "prod/./limits.yaml",
        "live": "prod/",
        "through": "live/../base/limits.yaml",
        "base/docs": "../docs",
        "copy": "base",
    }
    files, left_out = await seen(source({"base/limits.yaml": "1", "docs/a.md": "2"}, targets))
    limits = [f"{folder}/limits.yaml" for folder in ("base", "prod", "live", "copy")]
    docs = ["docs/a.md", "base/docs/a.md", "copy/docs/a.md"]
    assert files == dict.fromkeys([*limits, "chain", "through"], b"1") | dict.fromkeys(docs, b"2")
    assert left_out == {}


async def test_links_that_loop_or_leave_the_tree_are_left_out(source):
    broken = {"self": "self", "up": "..", "root": ".", "d/in": "../d", "abs": "/d/f", "no": "d/f/g"}
    files, left_out = await seen(source({"d/f": "1"}, broken | {"a/b": "../b", "b/a": "../a"}))
    assert list(files) == ["d/f"]
    assert left_out == dict.fromkeys([*broken, "a/b/a", "b/a/b"], "link")


async def test_a_denied_target_looks_like_one_that_does_not_exist(source):
    targets = {
        "file": "secret/a",
        "folder": "secret",
        "env": ".env",
        "through": "secret/../kept",
        "hop": "keys/a.pem",
        "back": "keys/a.pem/../kept",
        "holder": "keys",
    }
    hidden = {"secret/b": "../kept", "keys/a.pem": "../kept"}
    denied = source({"kept": "1", "secret/a": "2", ".env": "3"}, targets | hidden)
    for folder in (denied, source({"kept": "1"}, targets)):
        found = await seen(folder, PathRules(("**",), ("secret/",)))
        assert found == ({"kept": b"1"}, dict.fromkeys(targets, "link"))


async def test_every_name_on_the_way_must_be_permitted(source):
    targets = {"secret/hop": "../d/a", "chain": "secret/hop", "e": "d", "x.pem": "d/a", "g": "d"}
    folder = source({"d/a": "1", "d/b": "2", "d/c": "3"}, targets)
    rules = PathRules(("d/", "e/", "chain", "*.pem", "secret/"), ("secret/", "d/b", "e/c"))
    assert await seen(folder, rules) == (
        {"d/a": b"1", "d/c": b"3", "e/a": b"1"},
        {"chain": "link"},
    )


async def test_a_link_to_a_left_out_file_has_its_reason(source):
    folder = source({"d/big": "x" * 11}, {"file": "d/big", "e": "d"})
    left_out = dict.fromkeys(["d/big", "file", "e/big"], "too_large")
    assert await seen(folder, file_bytes=10) == ({}, left_out)


async def test_a_sub_folder_reaches_nothing_beside_it(source):
    folder = source({"top": "1", "app/a": "2"}, {"app/out": "../top", "app/in": "a"})
    assert await seen(folder / "app") == ({"a": b"2", "in": b"2"}, {"out": "link"})


async def test_links_that_multiply_stop_at_a_limit_and_say_so(source, monkeypatch):
    monkeypatch.setattr(links, "SPARE_FILES", 500)
    flood = {f"{depth}/{n}": f"../{depth + 1}" for depth in range(9) for n in range(10)}
    files, left_out = await seen(source({"9/a": "1"}, flood | {"plain": "9/a"}))
    assert "plain" in files
    assert set(left_out.values()) == {"link_limit"}
    assert len(files) + len(left_out) <= 500 + len(flood) + 2


async def test_a_folders_absolute_link_into_itself_is_followed(tmp_path):
    (write_files(tmp_path, {"a": "1", "d/b": "2"}) / "d/link").symlink_to(tmp_path / "a")
    assert (await seen(tmp_path))[0]["d/link"] == b"1"

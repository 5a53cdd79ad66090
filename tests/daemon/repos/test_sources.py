"""Which version and which files are read from git repositories, sub-folders and plain folders."""

import itertools
import os
import random
import shutil
from collections import Counter

import pytest

from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import LimitSettings
from readroom_daemon.repos.folder_walk import walk
from readroom_daemon.repos.sources import Sources
from readroom_policies.paths import PathRules
from readroom_policies.policy import Access
from readroom_policies.schema import Repo
from tests.support.repos import commit, git, write_files

EVERYTHING = PathRules.everything()


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "source", {})


async def resolve(folder, ref=None, rules=EVERYTHING, pinned=None, **limits):
    sources = Sources(Home(folder / "home"), LimitSettings(**limits))
    repo = Repo(source=str(folder), ref=pinned)
    return (await sources.resolve(repo, ref, Access(rules, rules))).tree


async def contents(tree):
    inventory = await tree.inventory()
    batches = [batch async for batch in tree.read(inventory, sorted(inventory.digests))]
    files = {file.path: file.content for batch in batches for file in batch}
    return files, Counter(inventory.left_out.values())


async def test_a_git_source_gives_all_that_is_committed_and_nothing_else(folder):
    files = {".gitattributes": b"*.c export-ignore\n", "a b/naïve\n.c": b"1", "src/build/x": b""}
    commit(folder, files | {".env": "A=1"})
    write_files(folder, {"untracked.py": "2", "src/build/x": "edited"})
    assert await contents(await resolve(folder)) == (files, {})


async def test_links_submodules_and_unusable_files_are_counted_unless_denied(folder):
    head = commit(folder, {"kept": "1", "huge": "x" * 11, "d/" * 101 + "f": "1"})
    (folder / "link").symlink_to("/etc/passwd")
    (folder / ".env").symlink_to("/etc/passwd")
    (folder / os.fsdecode(b"latin\xe9")).touch()
    commit(folder, {})
    git(folder, "update-index", "--add", "--cacheinfo", f"160000,{head},vendored")
    git(folder, "commit", "--message", "Add a submodule")
    files, left_out = await contents(await resolve(folder, file_bytes=10))
    assert list(files) == ["kept"]
    assert left_out == dict.fromkeys(
        ["link", "submodule", "too_large", "too_deep", "unusable_name"], 1
    )


async def test_bare_shallow_detached_and_linked_checkouts_all_resolve(folder, tmp_path):
    old, new = commit(folder, {"a": "1"}), commit(folder, {"a": "2"})
    git(tmp_path, "clone", "--bare", "source", "bare")
    git(tmp_path, "clone", "--depth=1", f"file://{folder}", "shallow")
    git(folder, "worktree", "add", "--detach", tmp_path / "linked", old)
    trees = [await resolve(tmp_path / name) for name in ("bare", "shallow", "linked")]
    assert [tree.commit for tree in trees] == [new, new, old]
    assert [(await contents(tree))[0]["a"] for tree in trees] == [b"2", b"2", b"1"]


async def test_the_policy_may_pin_a_tag(folder):
    old = commit(folder, {"a": "1"})
    git(folder, "tag", "--annotate", "--message", "One", "v1")
    commit(folder, {"a": "2"})
    assert (await resolve(folder, pinned="v1")).commit == old


async def test_a_commit_that_no_branch_or_tag_leads_to_is_out_of_reach(folder):
    kept, dropped = commit(folder, {"a": "1"}), commit(folder, {"a": "oops"})
    git(folder, "reset", "--hard", kept)
    assert (await resolve(folder, kept[:10])).commit == kept
    for ref in (dropped, "HEAD@{1}", "ORIG_HEAD", "a\0b"):
        with pytest.raises(ReadroomError, match="no branch"):
            await resolve(folder, ref)


async def test_empty_missing_and_oversized_sources_each_name_their_cause(folder):
    git(folder, "init")
    with pytest.raises(ReadroomError, match="no commits"):
        await resolve(folder)
    with pytest.raises(ReadroomError, match="not there"):
        await resolve(folder / "gone")
    (folder / "loop").symlink_to("loop")
    with pytest.raises(ReadroomError, match="source"):
        await resolve(folder / "loop")
    commit(folder, {"a": "1", "b": "2"})
    with pytest.raises(ReadroomError, match="repo_files"):
        await contents(await resolve(folder, repo_files=1))


async def test_the_configuration_of_a_repository_runs_nothing(folder, tmp_path):
    commit(folder, {"a.txt": "1", ".gitattributes": "* filter=x diff=x\n"})
    trap = f"touch {tmp_path}/ran"
    for key in ("core.fsmonitor", "core.pager", "filter.x.smudge", "diff.x.textconv"):
        git(folder, "config", key, trap)
    assert (await contents(await resolve(folder)))[0]["a.txt"] == b"1"
    assert not (tmp_path / "ran").exists()


async def test_a_folder_ignores_what_git_would(folder):
    names = (
        "a.log keep.log out/x src/out src/b.tmp src/keep.tmp src/deep/c.log docs/only docs/d/only"
    )
    write_files(folder, dict.fromkeys(names.split(), "1"))
    write_files(
        folder,
        {
            ".gitignore": "\ufeff*.log\r\n!keep.log\r\nout/\r\n*.tmp\r\nbroken\\\r\n!out/x\r\n",
            "src/.gitignore": "!keep.tmp\n",
            "docs/.gitignore": "/only\n",
        },
    )
    files, _ = await contents(await resolve(folder))
    git(folder, "init")
    assert sorted(files) == git(folder, "ls-files", "--others", "--exclude-standard").split()


async def test_any_mix_of_ignore_rules_hides_what_git_hides(folder):
    chance = random.Random(0)
    folders = (each for n in range(4) for each in itertools.product(["a", "b.d"], repeat=n))
    paths = ("/".join([*each, name]) for each in folders for name in ("x.log", "é", "n\nl"))
    git(write_files(folder, dict.fromkeys(paths, "")), "init")

    def rule():
        names = ["a", "b.d", "*", "**", "*.log", "*.d", "[ab]", "é", "[!a]*"]
        glob = "/".join(chance.choices(names, k=chance.choice([1, 1, 2, 3])))
        return chance.choice(["", "", "!", "/", "!/"]) + glob + chance.choice(["", "", "/", " "])

    for _ in range(200):
        rules = {f"{at}.gitignore": f"{rule()}\n{rule()}\n{rule()}" for at in ("", "a/")}
        listed = git(write_files(folder, rules), "ls-files", "-z", "-o", "--exclude-standard")
        assert {entry.path for entry in walk(folder)} == set(listed.split("\0")[:-1]), rules


async def test_ignore_rules_may_be_many_and_need_not_be_utf8(folder):
    rules = b"caf\xe9\n" + b"".join(b"name%d.txt\n" % number for number in range(30_000))
    names = ["kept", "name29999.txt", os.fsdecode(b"caf\xe9"), os.fsdecode(b"th\xe9")]
    files, left_out = await contents(
        await resolve(write_files(folder, dict.fromkeys(names, "1") | {".gitignore": rules}))
    )
    assert (list(files), left_out) == ([".gitignore", "kept"], {"unusable_name": 1})


async def test_a_folder_that_is_too_deep_or_too_full_says_so(folder):
    write_files(folder, {"a": "1", "b": "2", "d/" * 150 + "f": "3"})
    assert (await contents(await resolve(folder)))[1] == {"too_deep": 1}
    with pytest.raises(ReadroomError, match="repo_files"):
        await resolve(folder, repo_files=1)


async def test_a_tree_of_a_billion_files_is_refused_before_it_is_all_listed(folder):
    commit(folder, {"a": "1"})
    entry = f"100644 blob {git(folder, 'rev-parse', 'HEAD:a')}"
    for _ in range(9):
        tree = git(folder, "mktree", feed="".join(f"{entry}\t{n}\n" for n in range(10)))
        entry = f"040000 tree {tree}"
    git(folder, "branch", "vast", git(folder, "commit-tree", "-m", "Repeat", tree))
    with pytest.raises(ReadroomError, match="repo_files"):
        await contents(await resolve(folder, "vast", repo_files=100))


async def test_a_folder_yields_nothing_from_outside_it(folder, tmp_path):
    write_files(tmp_path, {"outside/private": "private"})
    write_files(folder, {"kept": "1", ".env": "A=1", "home/audit.key": "the daemon's own"})
    (folder / "file").symlink_to(tmp_path / "outside/private")
    (folder / "folder").symlink_to(tmp_path / "outside")
    (folder / "loop").symlink_to(folder / "loop")
    (folder / "hard").hardlink_to(tmp_path / "outside/private")
    (folder / "alias").hardlink_to(folder / ".env")
    (folder / "twin").hardlink_to(folder / "kept")
    os.mkfifo(folder / "pipe")
    assert await contents(await resolve(folder)) == (
        {"kept": b"1", "twin": b"1"},
        {"link": 3, "hard_link": 2, "special_file": 1},
    )


async def test_a_folder_swapped_for_a_link_after_listing_is_not_followed(folder, tmp_path):
    write_files(tmp_path, {"outside/a": "private", "source/d/a": "1", "source/b": "2"})
    tree = await resolve(folder)
    (folder / "d").rename(tmp_path / "moved")
    (folder / "d").symlink_to(tmp_path / "outside")
    write_files(folder, {"b": "3"})
    assert await contents(tree) == ({"b": b"3"}, {"unreadable": 1})


async def test_the_commit_follows_a_file_that_was_edited_after_listing(folder):
    tree = await resolve(write_files(folder, {"b": "2"}))
    write_files(folder, {"b": "3"})
    await contents(tree)
    assert tree.commit == (await resolve(folder)).commit


@pytest.mark.parametrize("start", ["", "app/"])
async def test_a_working_tree_gives_tracked_files_that_are_also_ignored(folder, tmp_path, start):
    tracked = ["app/a.gen", "app/out/deep/kept.js"]
    commit(folder, {".gitignore": "*.gen\nout/\n"} | dict.fromkeys(tracked, "1"))
    commit(folder / "app/inner", {"b.gen": "1"})
    write_files(folder, dict.fromkeys(["app/c.gen", "app/out/deep/d.js", "app/inner/e.gen"], "1"))
    write_files(folder, {".git/info/attributes": "* filter=x\n", "app/a.gen": "edited"})
    for key in ("core.fsmonitor", "core.pager", "filter.x.clean", "core.worktree"):
        git(folder, "config", key, f"touch {tmp_path}/ran")
    found = {start + entry.path for entry in walk(folder / start)}
    assert found - {".gitignore"} == {*tracked, "app/inner/b.gen"}
    assert not (tmp_path / "ran").exists()


async def test_a_submodule_that_a_working_tree_lacks_is_named(folder):
    head = commit(folder, {"a": "1"})
    git(folder, "update-index", "--add", "--cacheinfo", f"160000,{head},lib")
    for name in ("lib", "empty"):
        (folder / name).mkdir()
    assert {entry.path: entry.flaw for entry in walk(folder)} == {"a": None, "lib": "submodule"}


async def test_the_commit_of_a_folder_follows_its_permitted_content_only(folder):
    async def after(files):
        return (await resolve(write_files(folder, files))).commit

    first = await after({"a": "1"})
    assert await after({".env": "A=1"}) == first
    assert await after({"a": "2"}) != first
    assert await after({"a": "1"}) == first


async def test_a_folder_that_its_checkout_never_tracked_obeys_the_rules_above_it(folder):
    commit(folder, {".gitignore": "*.dump\n/app/local\nout/\n"})
    write_files(folder, dict.fromkeys(["app/a.py", "app/db.dump", "app/local", "out/b.dump"], "1"))
    assert list((await contents(await resolve(folder / "app")))[0]) == ["a.py"]
    assert list((await contents(await resolve(folder / "out")))[0]) == ["b.dump"]


async def test_a_sub_folder_of_a_checkout_gives_what_is_committed_and_no_other_ref(folder):
    git(folder, "branch", "older", commit(folder, {"top.py": "0"}))
    head = commit(folder, {"é pp/a.py": "1", "é pp/lib/b.py": "2", "é pp2/c.py": "3"})
    write_files(folder, {"é pp/a.py": "edited", "é pp/untracked.sql": "private"})
    tree = await resolve(folder / "é pp")
    assert (tree.commit, await contents(tree)) == (head, ({"a.py": b"1", "lib/b.py": b"2"}, {}))
    with pytest.raises(ReadroomError, match="no refs"):
        await resolve(folder / "é pp", "main")
    git(folder, "checkout", "--force", "older")
    with pytest.raises(ReadroomError, match="not there"):
        await resolve(folder / "é pp")
    shutil.rmtree(folder / "é pp")
    assert (await resolve(folder / "é pp", pinned="main")).commit == head


async def test_an_empty_git_folder_above_a_plain_one_makes_no_checkout(folder):
    (write_files(folder, {"notes/a.md": "1"}) / ".git").mkdir()
    assert (await contents(await resolve(folder / "notes")))[0] == {"a.md": b"1"}


async def test_a_format_that_git_does_not_know_is_named_as_the_cause(folder):
    commit(folder, {"a": "1"})
    git(folder, "config", "core.repositoryFormatVersion", "1")
    git(folder, "config", "extensions.notInventedYet", "true")
    with pytest.raises(ReadroomError, match="newer git"):
        await resolve(folder)


async def test_a_folder_whose_ignore_file_cannot_be_read_is_left_out(folder):
    write_files(folder, {"kept": "1", "d/.gitignore": "private\n" * 200_000, "d/private": "1"})
    assert await contents(await resolve(folder)) == ({"kept": b"1"}, {"unreadable": 1})
    with pytest.raises(ReadroomError, match="cannot be read"):
        await resolve(folder / "d")

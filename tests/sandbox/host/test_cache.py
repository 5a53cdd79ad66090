"""Assembled trees, shared between runtimes that start at any time."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from readroom_sandbox.host import cache, rootfs


class Release:
    def __init__(self):
        self.name, self.assembled, self.fault = "first", 0, None

    def assemble(self, root):
        self.assembled += 1
        root.mkdir(parents=True)
        time.sleep(0.02)
        if self.fault:
            raise self.fault
        (root / "whole").touch()
        return {"PATH": "/usr/bin"}


@pytest.fixture
def release(monkeypatch):
    made = Release()
    monkeypatch.setattr(rootfs, "fingerprint", lambda: made.name)
    monkeypatch.setattr(rootfs, "assemble", made.assemble)
    return made


def is_whole(folder):
    with ExitStack() as holder:
        return (cache.hold_tree(folder, holder).root / "whole").exists()


def test_those_that_ask_at_once_share_one_whole_tree(tmp_path, release):
    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(is_whole, [tmp_path] * 4))
    assert release.assembled == 1


def test_an_interrupted_tree_is_made_again(tmp_path, release):
    release.fault = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        is_whole(tmp_path)
    release.fault = None
    assert is_whole(tmp_path)


def test_old_trees_go_unless_they_are_in_use(tmp_path, release):
    with ExitStack() as holder:
        cache.hold_tree(tmp_path, holder)
        for release.name in "abcde":
            assert is_whole(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c", "d", "e", "first"]

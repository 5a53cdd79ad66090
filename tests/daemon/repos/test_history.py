"""Real git and the history sandbox's real handlers. `test_history_served` adds the sandbox wall."""

import random
import re
import secrets

import pytest

from readroom_daemon.core.settings import LimitSettings
from readroom_daemon.repos.git import Git
from readroom_daemon.repos.history.blame import blame
from readroom_daemon.repos.history.commits import PermittedHistory
from readroom_daemon.repos.history.diff import diff
from readroom_daemon.repos.history.log import log
from readroom_daemon.repos.history.reader import HistoryReader
from readroom_daemon.tools.history_rendering import render_history
from readroom_policies.paths import PathRules
from readroom_sandbox.guest.history import handlers
from readroom_sandbox.protocol.history import COMMIT_BYTES
from readroom_sandbox.protocol.wire import RefusedError, Span, frame
from tests.support.repos import commit, git, write_files

EVERYTHING = PathRules.everything()
WEB = PathRules(("web/",))


class Past:
    def __init__(self, folder, rules=EVERYTHING, **limits):
        self.head = git(folder, "rev-parse", "HEAD")
        self.commits = PermittedHistory(Git.at(folder), self.head, [rules], LimitSettings(**limits))
        self.sent, self._handlers = b"", handlers()

    async def call(self, call, _seconds):
        self.sent += frame(call)
        return self._handlers(call.tool_name()).run(call)

    async def _reader(self):
        return HistoryReader(self.commits, await self.commits.git.shallow_commits(), self, 30)

    async def log(self, path="", offset=0):
        return await log(await self._reader(), self.head, path, offset)

    async def ids(self, path=""):
        return [each.id for each in (await self.log(path)).commits]

    async def blame(self, path, first=1, last=None, at=None):
        return await blame(await self._reader(), at or self.head, path, first, last)

    async def authors(self, path):
        return [line.commit for line in (await self.blame(path)).lines]

    async def diff(self, commit=None, path="", offset=0):
        return await diff(await self._reader(), commit, path, offset)


def numbered(count, word="line"):
    return "".join(f"{word} {number}\n" for number in range(1, count + 1))


def rows(result):
    return [line for patch in result.patches for hunk in patch.hunks for line in hunk.lines]


async def refusal(awaitable):
    with pytest.raises(RefusedError) as caught:
        await awaitable
    return caught.value.refusal


async def test_a_long_message_is_cut_and_a_huge_one_is_not_sent(tmp_path):
    commit(tmp_path, {"web/a.py": "1\n"}, "Start")
    for repeats in (40_000, 400_000):
        git(write_files(tmp_path, {"web/a.py": f"{repeats}\n"}), "add", "--all")
        git(tmp_path, "commit", "--file=-", feed="See billing/tax.py now\n" * repeats)
    past = Past(tmp_path, WEB)
    huge, long, first = (await past.log()).commits
    assert (huge.author, huge.message) == ("Test", "[Not shown: too_large.]")
    assert long.message == ("See [hidden path] now\n" * 99)[:600] + "[…]"
    assert first.message == "Start"
    assert len(past.sent) < 2 * COMMIT_BYTES


async def test_a_log_gives_author_date_message_and_paths(tmp_path):
    commit(tmp_path, {"a.py": "1\n", "web/b.py": "1\n"}, "Start")
    git(tmp_path, "commit", "--amend", "-m", "Start\n\nWhy.", "--date=2020-02-03T04:05:06-03:30")
    (entry,) = (await Past(tmp_path).log()).commits
    assert (entry.author, entry.date) == ("Test", "2020-02-03T04:05:06-03:30")
    assert (entry.message, entry.paths) == ("Start\n\nWhy.", ["a.py", "web/b.py"])


async def test_pages_of_a_log_count_only_the_commits_that_may_be_seen(tmp_path):
    visible = []
    for number in range(23):
        visible.insert(0, commit(tmp_path, {"web/a.py": f"{number}\n"}))
        commit(tmp_path, {"billing/tax.py": f"{number}\n"}, "Unspeakable")
    past = Past(tmp_path, WEB)
    first = await past.log()
    second = await past.log(offset=first.next_offset)
    assert (first.complete, first.next_offset, second.complete) == (False, 20, True)
    assert [each.id for each in first.commits + second.commits] == visible
    assert b"Unspeakable" not in past.sent


@pytest.mark.parametrize("seed", range(3))
async def test_blame_agrees_with_git_through_merges_and_renames(tmp_path, seed):
    chance = random.Random(seed)

    def edit(name, low, high):
        lines = (tmp_path / name).read_text().splitlines(True)
        at = chance.randrange(low, high)
        lines[at : at + chance.randrange(3)] = [f"edit {chance.random()}\n"] * chance.randrange(2)
        commit(tmp_path, {name: "".join(lines)})

    commit(tmp_path, {"v0.txt": numbered(120)})
    for round_ in range(3):
        old, new = f"v{round_}.txt", f"v{round_ + 1}.txt"
        git(tmp_path, "switch", "--force-create", "side")
        edit(old, 0, 30)
        edit(old, 0, 30)
        git(tmp_path, "switch", "main")
        edit(old, 60, 90)
        git(tmp_path, "mv", old, new)
        edit(new, 60, 90)
        git(tmp_path, "merge", "--no-edit", "side")
    expected = re.findall(r"(?m)^([0-9a-f]{40}) ", git(tmp_path, "blame", "--porcelain", new))
    past = Past(tmp_path)
    assert await past.authors(new) == expected
    assert set(expected) <= set(await past.ids(new))


async def test_a_rename_is_followed_by_log_and_shown_by_diff(tmp_path):
    first = commit(tmp_path, {"old.py": numbered(9)})
    moved = commit(tmp_path, {"old.py": None, "new.py": numbered(10)})
    past = Past(tmp_path)
    assert await past.ids("new.py") == [moved, first]
    (patch,) = (await past.diff()).patches
    assert (patch.change, patch.old_path, patch.path) == ("renamed", "old.py", "new.py")
    assert patch.hunks[0].lines[-2:] == [" line 9", "+line 10"]
    assert (await past.diff(first, "new.py")).patches[0].path == "old.py"


async def test_a_rename_is_not_followed_into_or_out_of_a_denied_path(tmp_path):
    commit(tmp_path, {"billing/tax.py": numbered(9) + "unspeakable\n"})
    came = commit(tmp_path, {"billing/tax.py": None, "web/rate.py": numbered(9)})
    past = Past(tmp_path, WEB)
    assert await past.ids("web/rate.py") == [came]
    assert set(await past.authors("web/rate.py")) == {came}
    assert [patch.change for patch in (await past.diff(came)).patches] == ["added"]
    went = commit(tmp_path, {"web/rate.py": None, "billing/tax.py": numbered(9)})
    assert [patch.change for patch in (await past.diff(went)).patches] == ["deleted"]
    assert not re.search(rb"billing|tax|unspeakable", past.sent)


async def test_what_is_denied_is_refused_like_what_never_was(tmp_path):
    commit(tmp_path, {"web/a.py": "1\n"})
    hidden = commit(tmp_path, {"billing/tax.py": "1\n", "web/.env": "A=1\n"})
    past = Past(tmp_path, WEB)
    paths = "billing/tax.py", "billing", "web/.env", "web/absent.py", "web/*", ":/billing"
    calls = [
        *(f(path) for path in paths for f in (past.log, past.blame)),
        *(past.diff(at, path) for path in paths for at in (None, hidden)),
        past.diff(hidden),
    ]
    assert len({await refusal(call) for call in calls}) == 1


async def test_versions_messages_and_authors_are_masked_before_they_are_compared(tmp_path):
    old, new = (f"ghp_{secrets.token_hex(18)}" for _ in range(2))
    first = commit(tmp_path, {"app.py": f'token = "{old}"\n'})
    commit(tmp_path, {"app.py": f'token = "{new}"\n'})
    git(
        tmp_path, "commit", "--amend", "-m", f"Replace {old}", f"--author={new} <a@example.invalid>"
    )
    past = Past(tmp_path)
    results = (
        await past.log(),
        await past.blame("app.py"),
        await past.diff(first),
        await past.diff(),
    )
    assert old not in repr(results)
    assert new not in repr(results)
    assert rows(results[2]) == ['+token = "[REDACTED]"']
    assert (rows(results[3]), await past.authors("app.py")) == ([], [first])


async def test_a_change_inside_a_private_key_shows_none_of_it(tmp_path):
    def key(body):
        fence = "-----{} RSA PRIVATE" + " KEY-----"
        return "\n".join([fence.format("BEGIN"), *body, fence.format("END"), ""])

    body = [secrets.token_hex(32) for _ in range(20)]
    commit(tmp_path, {"notes.txt": key(body)})
    commit(tmp_path, {"notes.txt": key(body[:10] + body[11:])})
    shown = repr(await Past(tmp_path).diff())
    assert "REDACTED" in shown
    assert not any(line in shown for line in body)


async def test_another_encoding_or_line_end_changes_no_line(tmp_path):
    first = commit(tmp_path, {"a.txt": "café\nform\ffeed\n"})
    commit(tmp_path, {"a.txt": "café\r\nform\ffeed\r\n".encode("utf-16")})
    assert await Past(tmp_path).authors("a.txt") == [first, first]


async def test_pages_of_a_diff_and_a_blame_join_up(tmp_path):
    commit(tmp_path, {"b.txt": numbered(450)})
    commit(tmp_path, {"a.bin": b"\0\0\0\1", "b.txt": numbered(450, "row"), "c.txt": "c\n"})
    past, pages, offset = Past(tmp_path), [], 0
    while offset is not None:
        pages.append(await past.diff(offset=offset))
        offset = pages[-1].next_offset
    expected = numbered(450, "-line") + numbered(450, "+row") + "+c\n"
    assert [row for page in pages for row in rows(page)] == expected.splitlines()
    assert [page.complete for page in pages] == [False, False, True]
    assert (pages[1].patches[0].hunks[0].old_start, pages[2].patches[0].hunks[0].new_start) == (
        400,
        350,
    )
    first = await past.blame("b.txt")
    rest = await past.blame("b.txt", first.next_line)
    assert [line.line for line in first.lines + rest.lines] == list(range(1, 451))
    assert (first.complete, rest.complete) == (False, True)


async def test_a_rendering_that_is_cut_resumes_at_the_next_row(tmp_path):
    commit(tmp_path, {"a.bin": b"\0\0\0\1", "b.txt": numbered(99)})
    past = Past(tmp_path)
    *shown, note = render_history(await past.diff()).within(400).rows
    following = rows(await past.diff(offset=int(note.resume.removeprefix("offset="))))[0]
    assert int(following.split()[1]) == int(shown[-1].text.split()[1]) + 1


async def test_only_a_blame_of_the_current_file_can_verify_a_citation(tmp_path):
    first = commit(tmp_path, {"a.py": numbered(3)})
    commit(tmp_path, {"a.py": numbered(3, "row")})
    past = Past(tmp_path)
    assert render_history(await past.blame("a.py", 2)).spans == [Span("a.py", 2, 3)]
    for result in (await past.log(), await past.diff(), await past.blame("a.py", at=first)):
        assert render_history(result).spans == result.spans() == []


async def test_files_that_a_snapshot_leaves_out_get_a_note(tmp_path):
    first = commit(tmp_path, {"a.txt": "a\n"})
    (tmp_path / "link").symlink_to("a.txt")
    (tmp_path / "module").mkdir()
    git(tmp_path, "update-index", "--add", "--cacheinfo", f"160000,{first},module")
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1\n"
    commit(tmp_path, {"big.txt": numbered(99), "film.mov": pointer, "image": b"\0\0\0\1"})
    past = Past(tmp_path, file_bytes=200)
    notes = [patch.note for patch in (await past.diff()).patches]
    reasons = "too_large", "lfs_pointer", "binary", "link", "submodule"
    assert notes == [f"Not shown: {reason}." for reason in reasons]
    assert "submodule" in (await refusal(past.blame("module"))).message
    commit(tmp_path, {"big.txt": numbered(1)})
    shrunk = await Past(tmp_path, file_bytes=200).blame("big.txt")
    assert (shrunk.lines[0].commit, shrunk.complete) == (None, False)


async def test_a_shallow_clone_and_its_worktree_say_where_they_stop(tmp_path):
    commit(tmp_path / "whole", {"web/a.py": "1\n"})
    commit(tmp_path / "whole", {"billing/tax.py": "1\n"}, "Unspeakable")
    last = commit(tmp_path / "whole", {"web/a.py": "1\n2\n"})
    git(tmp_path, "clone", "--depth=2", (tmp_path / "whole").as_uri(), "clone")
    git(tmp_path / "clone", "worktree", "add", "../tree")
    for folder in ("clone", "tree"):
        past = Past(tmp_path / folder, WEB)
        for result in (await past.log("web/a.py"), await past.blame("web/a.py")):
            assert [each.id for each in result.commits] == [last]
            assert (result.complete, "shallow" in result.note) == (False, True)
        assert await past.authors("web/a.py") == [None, last]


async def test_a_merge_is_compared_with_its_first_parent(tmp_path):
    commit(tmp_path, {"a.txt": "a\n"})
    git(tmp_path, "switch", "--create", "side")
    commit(tmp_path, {"b.txt": "b\n"})
    git(tmp_path, "switch", "main")
    parent = commit(tmp_path, {"c.txt": "c\n"})
    git(tmp_path, "merge", "--no-edit", "side")
    past = Past(tmp_path)
    result = await past.diff(past.head)
    assert (result.parent, rows(result)) == (parent, ["+b"])

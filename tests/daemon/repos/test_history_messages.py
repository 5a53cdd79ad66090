"""What a commit's message may say of the files that its reader may not read."""

import pytest

from readroom_daemon.repos.history.reader import HIDDEN, WITHHELD
from readroom_policies.paths import PathRules
from tests.daemon.repos.test_history import EVERYTHING, WEB, Past
from tests.support.repos import commit, git

BUT_BILLING = PathRules(EVERYTHING.paths, ("billing/", "legacy/", "财务/"))
both_kinds_of_rule = pytest.mark.parametrize("rules", [WEB, BUT_BILLING])


async def newest(past, path="web/app.py"):
    """The head, as each mode describes it."""
    results = await past.log(path), await past.blame(path), await past.diff(past.head)
    return [each for result in results for each in result.commits if each.id == past.head]


@both_kinds_of_rule
@pytest.mark.parametrize(
    "denied", [{"billing/tax.py": "2\n"}, {"billing/tax.py": None}, {"web/.env": "A=1\n"}]
)
async def test_a_commit_that_also_changed_denied_files_has_its_message_withheld(
    tmp_path, rules, denied
):
    commit(tmp_path, {"web/app.py": "1\n", "billing/tax.py": "1\n"})
    commit(tmp_path, {"web/app.py": "2\n", **denied}, "Unspeakable\n\nUnspeakable too")
    past = Past(tmp_path, rules)
    described = [(c.message, c.withheld, c.author, c.total_paths) for c in await newest(past)]
    assert described == [(WITHHELD, True, "Test", 1)] * 3
    assert b"Unspeakable" not in past.sent


@pytest.mark.parametrize(("brought", "is_withheld"), [("billing/b.py", True), ("web/b.py", False)])
async def test_a_merge_is_judged_by_all_that_it_brings(tmp_path, brought, is_withheld):
    commit(tmp_path, {"web/app.py": "1\n"})
    git(tmp_path, "switch", "--create", "side")
    commit(tmp_path, {brought: "1\n"})
    git(tmp_path, "switch", "main")
    commit(tmp_path, {"billing/tax.py": "1\n"})
    git(tmp_path, "merge", "--no-commit", "side")
    commit(tmp_path, {"web/app.py": "2\n"}, "Merge the side")
    messages = [each.message for each in await newest(Past(tmp_path, WEB))]
    assert messages == [WITHHELD if is_withheld else "Merge the side"] * 3


async def test_a_file_that_is_only_left_out_withholds_nothing(tmp_path):
    commit(tmp_path, {"web/app.py": "1\n", "web/" + "d/" * 101 + "a": "1\n"}, "Start")
    assert (await Past(tmp_path, WEB).log()).commits[0].message == "Start"


async def shown(folder, rules, lines):
    files = "billing/tax.py", "billing/ledger/close", "billing/Pay Plan.xlsx", "财务/工资.csv"
    files += "billing/util.py", "web/util.py", "web/static/main.js", "legacy/payroll/run"
    odd = "billing/Jane Doe review.md", "billing/[acme]/deal.ts"
    commit(folder, dict.fromkeys([*files, *odd], "1\n"))
    commit(folder, {"legacy/payroll/run": None})
    commit(folder, {"web/app.py": "1\n"}, "\n".join(lines))
    return (await Past(folder, rules).diff()).commits[0].message.replace(HIDDEN, "_").split("\n")


@both_kinds_of_rule
async def test_a_message_does_not_name_denied_paths(tmp_path, rules):
    lines = {
        "Move tax.py into web/app.py.": "Move _ into web/app.py.",
        "See ./billing/other.py, billing\\old and .env": "See _, _ and _",
        "All of billing/ and Billing/Tax.py:12": "All of _ and _:12",
        "Call ledger/close, not legacy/payroll": "Call _, not _",
        "From /srv/shop/billing/tax.py and a/billing/tax.py": "From _ and _",
        "https://git.invalid/shop/blob/main/billing/tax.py#L2": "https:_#L2",
        "As in `billing/Pay Plan.xlsx`": "As in `_`",
        "See billing/Jane Doe review.md and billing/[acme]/deal.ts": "See _ and _",
        "修改billing/tax.py中的税率": "修改_中的税率",
        "参见财务/工资.csv中": "_中",
    }
    assert await shown(tmp_path, rules, lines) == list(lines.values())


@both_kinds_of_rule
async def test_a_message_keeps_the_words_that_name_no_denied_path(tmp_path, rules):
    lines = [
        "Use async/await and/or TCP/IP for I/O, 24/7, w/o text/html or Node.js/Deno",
        "See https://docs.invalid/billing/intro.html and github.com/team/tool/main.go",
        "Merge origin/main into feature/login on 1/2/2020, with @scope/tool",
        "Call app.run and read process.env in util.py, static/main.js and web/gone.py",
        "Serve /api/v1/users",
        "支持输入/输出",
    ]
    assert await shown(tmp_path, rules, lines) == lines


async def test_a_url_that_ends_in_an_excluded_folder_is_hidden(tmp_path):
    lines = [f"See https://git.invalid/shop/tree/main/billing{end}" for end in ("", "/")]
    assert await shown(tmp_path, PathRules(("**",), ("billing/",)), lines) == ["See https:_"] * 2


async def test_a_cut_shows_no_start_of_a_denied_path(tmp_path):
    commit(tmp_path, {"billing/unspeakable.py": "1\n"})
    for padding in (595, 1195):
        message = f"billing/{'x' * (padding - 9)} unspeakable.py"
        commit(tmp_path, {"web/app.py": f"{padding}\n"}, message)
    assert "unspe" not in repr(await Past(tmp_path, WEB).log())

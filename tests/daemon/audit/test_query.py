from datetime import UTC, datetime

import pytest

from readroom_daemon.audit import folder
from readroom_daemon.audit.query import Filter, UsageRow, search, usage
from readroom_daemon.audit.times import parse_since, parse_until
from readroom_daemon.core.errors import InvalidError
from tests.daemon.audit.samples import asked, called, ended, numbered, rewrite, stored, write


def found(home, **terms):
    return [record["seq"] for record in search(home, Filter(**terms), 100).records]


def test_an_empty_log_matches_nothing(home):
    assert (found(home), usage(home)) == ([], [])


@pytest.mark.parametrize("block_bytes", [7, 700, 2**18])
def test_the_newest_come_first_across_files_and_blocks(home, monkeypatch, block_bytes):
    write(home, *numbered(12), rotate_mb=0.001)
    monkeypatch.setattr(folder, "_BLOCK_BYTES", block_bytes)
    assert found(home) == list(range(12, 0, -1))


def test_a_cut_list_says_so(home):
    write(home, *numbered(3))
    cut, whole = search(home, Filter(), 2), search(home, Filter(), 3)
    assert ([record["question"] for record in cut.records], cut.complete) == (["q3", "q2"], False)
    assert whole.complete


def test_conditions_match_whole_fields_and_combine(home):
    decoy = asked('"user":"alice","repo":"shop","event":"tool.called"', "bob", "docs")
    write(home, asked(), called(), asked(user="alice2", repo="shop2"), decoy, ended(repo="docs"))
    assert found(home, user="Alice") == [5, 2, 1]
    assert found(home, repo="shop") == [2, 1]
    assert found(home, event="tool.called") == [2]
    assert found(home, event="question") == [5, 4, 3, 1]
    assert found(home, user="alice", repo="docs", event="question") == [5]


@pytest.mark.parametrize("path", ["billing", "billing/", "/billing/", "./billing"])
def test_a_path_matches_by_components_from_the_root(home, path):
    write(
        home,
        called(released=["web/a.ts", "billing/tax.py"]),
        called(listed=['odd"],\\', "billing/"]),
        called(listed=["billing"]),
        called(released=["billing2/a.py", "web/billing/a.py"], listed=["billing.md"]),
        called(listed=['x","billing/a'], user="billing", repo="billing"),
        asked('{"path":"billing/tax.py"'),
    )
    assert found(home, path=path) == [3, 2, 1]


@pytest.mark.parametrize("path", ["a (1)/[b].py", 'é/"q".py', "back\\slash", "line\u2028end"])
def test_a_path_is_taken_literally(home, path):
    write(home, called(released=[path]), called(listed=[path]), called(released=["a 1/b.py"]))
    assert found(home, path=path) == [2, 1]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("billing/*", [2, 1]),
        ("billing/**", [2, 1]),
        ("BILLING", [2, 1]),
        ("bill*/tax.py", [1]),
        ("billing/*.py", [1]),
        ("billing/**.py", [2, 1]),
        ("billing/**/*.py", [2, 1]),
        ("*.PY", [3, 2, 1]),
        ("/*.py", []),
        ("**/billing", [3, 2, 1]),
        ("billing/[st]a?.py", [1]),
        ("app/[id]/*", [4]),
        ("ÉTÉ/*.md", [5]),
        ("*.go", []),
    ],
)
def test_a_path_may_be_a_pattern_in_any_case(home, pattern, expected):
    shown = ["billing/tax.py", "Billing/EU/vat.py", "web/billing/a.py", "app/[id]/page.tsx"]
    write(home, *(called(released=[path]) for path in shown), called(listed=["e\u0301té/a.md"]))
    write(home, asked("billing/tax.py"))
    assert found(home, path=pattern) == expected


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ({"repo": "Shop"}, [1]),
        ({"repo": "svc-tax"}, [2]),
        ({"repo": "SVC-*"}, [3, 2]),
        ({"user": "*@example.com"}, [2]),
        ({"user": "A?ice*"}, [3, 1]),
        ({"event": "Tool.Called"}, [2]),
        ({"event": "question.*"}, [3, 1]),
        ({"event": "*.ended"}, [3]),
    ],
)
def test_a_name_may_be_a_pattern_in_any_case(home, terms, expected):
    write(home, asked(), called(user="Bo@Example.com", repo="Svc-Tax"), ended(repo="svc-web"))
    assert found(home, **terms) == expected


def test_a_record_is_shown_as_it_was_written(home):
    write(home, asked("Why NOW?", "Alice", "Shop"))
    assert search(home, Filter(repo="shop"), 1).records == stored(home)


@pytest.mark.parametrize("block_bytes", [7, 2**18])
@pytest.mark.parametrize(
    ("terms", "hint"),
    [
        ({"user": "alise"}, "There is no record of the user 'alise'. Did you mean 'alice'?"),
        ({"repo": "doc"}, "There is no record about the repo 'doc'. Did you mean 'Docs'?"),
        ({"path": "shop/billing/"}, "Did you mean 'billing'? A path starts at the repository's"),
        ({"path": "*.go"}, "There is no record showing the path '*.go'. A path starts"),
        ({"event": "signin"}, "There is no record of the event 'signin'."),
        ({"text": "refund"}, "There is no record with 'refund' in its question."),
        ({"until": datetime(2001, 1, 1, tzinfo=UTC)}, "There is no record in that period."),
        ({"user": "bob", "repo": "shop"}, "of the user 'bob', but none about the repo 'shop'."),
    ],
)
def test_a_hint_names_the_condition_that_nothing_met(home, monkeypatch, block_bytes, terms, hint):
    write(home, called(["billing/tax.py"]), asked(user="bob", repo="Docs"), asked())
    monkeypatch.setattr(folder, "_BLOCK_BYTES", block_bytes)
    assert hint in search(home, Filter(**terms), 100).hint


def test_the_root_matches_every_call_that_showed_a_path(home):
    write(home, called(released=["a"]), called(), called(listed=["b"]))
    assert found(home, path="/") == [3, 1]


def test_text_is_sought_in_questions_in_any_case(home):
    write(home, asked('Where is "ÉTAT"?'), asked(None), asked("other"))
    assert found(home, text='is "état') == [1]
    assert found(home, text="session") == []


@pytest.mark.parametrize("terms", [{"event": "questoin.asked"}, {"path": "../billing"}])
def test_a_condition_that_could_never_match_is_refused(home, terms):
    with pytest.raises(InvalidError):
        found(home, **terms)


def test_times_bound_the_search_even_if_the_clock_went_back(home, set_time):
    for moment in ("01T23:59:59", "02T00:00", "03T00:00", "02T23:59:59", "01T10:00"):
        set_time(f"2027-01-{moment}")
        write(home, asked())
    assert found(home, since=parse_since("2027-01-02"), until=parse_until("2027-01-02")) == [4, 2]


def test_usage_sums_by_day_user_and_repository(home, set_time):
    set_time("2027-01-01T12:00")
    write(home, asked(), called(), called(), ended(), asked(), ended(), called(user="bob"))
    set_time("2027-01-02T12:00")
    write(home, asked(repo="docs"))
    assert usage(home) == [
        UsageRow("2027-01-01", "alice", "shop", 2, 2, 200, 14, 2.2),
        UsageRow("2027-01-01", "bob", "shop", tool_calls=1),
        UsageRow("2027-01-02", "alice", "docs", questions=1),
    ]
    assert [row.repo for row in usage(home, parse_since("1h"))] == ["docs"]


def test_damaged_lines_do_not_hide_their_neighbours(home):
    write(home, *numbered(2))
    junk = [b"\xff\n", b"[1]\n", b"\n", b'{"user":"\xff"}\n']
    rewrite(folder.log_files(home)[0], lambda lines: [lines[0], *junk, lines[1], lines[1][:90]])
    assert found(home) == [2, 1]
    assert usage(home)[0].questions == 2


@pytest.mark.parametrize(
    "text", ["7d", "1W", "168h", "2027-01-03", "2027-01-03T00:00Z", "2027-01-03 02:00+02:00"]
)
def test_a_time_is_an_age_or_iso(text, set_time):
    set_time("2027-01-10T00:00")
    assert parse_since(text) == datetime(2027, 1, 3, tzinfo=UTC)


@pytest.mark.parametrize("text", ["last week", "7", "-1d", "2027-13-01", "9" * 30 + "d"])
def test_a_bad_time_gets_examples(text):
    with pytest.raises(InvalidError, match="7d"):
        parse_until(text)

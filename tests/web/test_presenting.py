import pytest
from pygments.lexer import RegexLexer
from pygments.token import Keyword

from readroom_sandbox.guest.presenting import budget, colours
from readroom_sandbox.protocol.presentation import Element, Highlight, RenderMarkdown
from readroom_sandbox.protocol.wire import RefusedError, Span
from tests.support.repos import write_files
from tests.support.snapshots import build_snapshot, open_snapshot


@pytest.fixture
def call(tmp_path):
    return open_snapshot(build_snapshot(tmp_path, {}))


def test_colours_keep_line_numbers_and_count_as_browsers_do(tmp_path, call):
    write_files(tmp_path / "repo", {"a.py": '\n\n"""\rone\ntwo"""\nx = "\U0001f600" # \f'})

    found = call(Highlight("a.py", start_line=4))

    assert found.lines == [[("string", 6)], [("", 4), ("string", 4), ("", 1), ("comment", 3)]]
    assert found.spans() == [Span("a.py", 4, 5)]


def test_an_unknown_language_has_no_colours_and_a_missing_file_is_refused(tmp_path, call):
    write_files(tmp_path / "repo", {"notes.unheard-of": "if x\n"})

    assert call(Highlight("notes.unheard-of")).spans() == []
    with pytest.raises(RefusedError, match="not_found"):
        call(Highlight("gone.py"))


def test_a_lexer_that_runs_away_costs_only_the_rest_of_its_file(tmp_path, call, monkeypatch):
    class Backtracking(RegexLexer):
        tokens = {"root": [(r"if\n", Keyword), (r"(a+)+b", Keyword)]}  # noqa: RUF012 - as Pygments has it

    write_files(tmp_path / "repo", {"slow.py": f"if\n{'a' * 100}\nif\n", "quick.py": "pass\n"})
    with monkeypatch.context() as patch:
        patch.setattr(budget, "CPU_SECONDS", 0.2)
        patch.setattr(colours, "get_lexer_for_filename", lambda _: Backtracking())
        assert call(Highlight("slow.py")).lines == [[("keyword", 2)]]

    assert call(Highlight("slow.py", start_line=3)).lines == []
    assert call(Highlight("quick.py")).lines == [[("keyword", 4)]]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("See [this](docs/a.md) and ![that](b.png)", "See this (docs/a.md) and that (b.png)"),
        ("<b>bold</b> &amp; <https://example.invalid>", None),
        ("[1]: docs/a.md", None),
        ("In shop/__init__.py:3 and _private_", None),
        ("*" * 3000 + "deep" + "*" * 3000, None),
    ],
    ids=["links", "html", "reference", "underscores", "too deep"],
)
def test_markdown_that_could_fetch_or_hide_something_stays_text(call, text, shown):
    assert call(RenderMarkdown(text)).blocks == [Element("p", [shown or text])]


def test_markdown_keeps_lists_tables_and_coloured_code(call):
    text = "3. `b` **a**c\n\n| c |\n|---|\n\n```python title\npass\n```"

    listing, table, code = call(RenderMarkdown(text)).blocks

    assert code == Element("pre", ["pass"], colours=[[("keyword", 4)]])
    item = Element("li", [Element("code", ["b"]), " ", Element("strong", ["a"]), "c"])
    assert listing == Element("ol", [item], start=3)
    assert table == Element("table", [Element("thead", [Element("tr", [Element("th", ["c"])])])])


async def test_colours_need_ones_own_session_and_a_readable_file(shop):
    shop.grant("bob", paths=["web/"])
    session = await shop.bob.open()

    async def highlight(user, path):
        return await user.request("POST", f"sessions/{session}/highlight", {"path": path})

    assert (await highlight(shop.bob, "web/app.py")).body["lines"][0][-1] == ["string", 14]
    assert (await highlight(shop.bob, "billing/tax.py")).refusal == (404, "not_found")
    assert (await highlight(shop.alice, "web/app.py")).refusal == (404, "session_not_found")
    released = shop.audit("tool.called")[0]["released"]
    assert released == [{"path": "web/app.py", "start_line": 1, "end_line": 5}]


@pytest.mark.parametrize("text", ["It is 60*60*24 seconds.", "It calls handlers[name](arg)."])
def test_code_outside_backticks_is_not_taken_for_markup(call, text):
    assert call(RenderMarkdown(text)).blocks == [Element("p", [text])]

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from readroom_daemon.api.clients.markdown import inert

URL = "https://elsewhere.invalid/a?b=c"
RENDERER = MarkdownIt("commonmark", {"html": True}).enable("table")
ACTIVE = {"image", "link_open", "html_inline", "html_block"}


def tokens_of(text):
    return [each for block in RENDERER.parse(text) for each in (block, *(block.children or ()))]


def active_in(text):
    return {token.type for token in tokens_of(text)} & ACTIVE


@pytest.mark.parametrize(
    "text",
    [
        f"![a]({URL})",
        f"[a]({URL})",
        f"![a][b]\n\n[b]: {URL}",
        f"<{URL}>",
        f'<img src="{URL}">',
        f'<img\nsrc="{URL}">',
        f"\\`![a]({URL})`",
        f"| a | b |\n|---|---|\n| `x | ![a]({URL})` |",
        f"`a|b` `<b>`\n|-|-|\n{URL}",
        f"- ```\n  code\n![a]({URL})\n```",
        f"> ```\n![a]({URL})",
        f"```\r\ncode\r```\r![a]({URL})",
    ],
)
def test_images_links_and_html_become_text(text):
    assert active_in(text)
    assert not active_in(inert(text))
    assert "elsewhere.invalid" in inert(text)


PIECES = [*"`[]()!<>\\|\n\r :#*$~&", "```", "\n\n", "    ", "- ", "> ", "|-|-|", "a", "img", URL]
PIECES += [f"![a]({URL})", "<img src=x>", "~~~", "[a]: x", "[a]", "<b>"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_mix_of_markup_stays_active(text):
    assert not active_in(inert(text))


@pytest.mark.parametrize(
    "text",
    [
        "It is **0.21**, in `billing/tax.py:1` (see `List<int>` and `a | b`).",
        "1. One\n2. Two: a < b && c[0] costs $5",
        'Here:\n\n```python\nhandlers[0]("<img src=x>", "https://a.invalid")\n```\n\nThat is all.',
    ],
)
def test_ordinary_answers_are_unchanged(text):
    assert inert(text) == text


def test_defusing_one_thing_wakes_no_other():
    assert not active_in(inert(f"`[a](b) ![c]`({URL})"))
    assert not active_in(inert(f"\\{URL} `<b>`"))


def test_a_bare_address_becomes_code():
    assert inert(f"See {URL}, or www.a.invalid.") == f"See `{URL}`, or `www.a.invalid`."


def test_defused_text_reads_as_it_was_written():
    text = "`calls[0](x)` and <b>, [a](b)"
    assert inert(text).replace("\u2060", "") == text


@pytest.mark.parametrize("language", ["html", "svg", "mermaid"])
def test_a_block_that_clients_would_draw_loses_its_language(language):
    assert inert(f"```{language}\ncontent\n```") == "```\ncontent\n```"


def test_a_tag_at_which_clients_cut_messages_is_broken_even_in_code():
    assert "</think>" not in inert("```\n</think>\n```\n`</think>`")


def test_code_in_a_quote_stays_code():
    assert inert("> It says:\n> ```\n> <b>\n> ```\nSo.") == "> It says:\n\n```\n<b>\n```\n\nSo."


def test_thousands_of_quotes_are_each_read_once():
    assert inert("> ```\n> <b>\nSo.\n" * 5000) == "\n\n".join(["```\n<b>\n```\n\nSo."] * 5000)


def test_an_open_block_is_closed_so_that_what_follows_stands_apart():
    assert inert("````\n```\ncode") == "````\n```\ncode\n````"

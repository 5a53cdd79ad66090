import os
import pickle
import random

import pytest

from readroom_sandbox.guest.files import LINE_CHARS
from readroom_sandbox.guest.ranking import writer
from readroom_sandbox.guest.ranking.analysis import analyse
from readroom_sandbox.guest.ranking.passages import MAX_LINES
from readroom_sandbox.guest.ranking.reader import FILE_PAGE, SYMBOL_PAGE, Ranking
from readroom_sandbox.guest.ranking.roles import FileRole
from readroom_sandbox.guest.ranking.terms import key_of
from readroom_sandbox.guest.ranking.writer import RankingWriter
from readroom_sandbox.guest.symbols.extract import parse_file
from readroom_sandbox.protocol.tools import FindCode, Outline
from readroom_sandbox.protocol.wire import RefusedError
from tests.support.snapshots import build_snapshot


def filler(name, count):
    body = "".join(f"    step_{line} = {line}\n" for line in range(12))
    return "".join(f"def {name}_{each}():\n{body}\n\n" for each in range(count))


RETRY = '''# Waits longer after each failure.
@traced
def retryDelay(attempt):
    """Exponential backoff."""
    return 2**attempt
'''
SHOP = {
    "README.md": "# Shop\n\nSells things.\n\n## Installing\n\nRun `pip install shop`.\n",
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["httpx"]\n',
    ".github/workflows/main.yml": "jobs:\n  check:\n    python: [3.11, 3.12]\n",
    "shop/net.py": filler("before", 9) + RETRY + "\n\n" + filler("after", 9),
    "shop/cart.py": "TAX = 2\nclass Cart:\n    def total(self): ...\n",
    "shop/order.py": "from cart import Cart\ncart = Cart()\nclass Order:\n    def total(self): ...",
    "shop/auth.py": "def check_auth(content_type): ...\n",
    "shop/empty.py": "",
    "tests/test_net.py": "def test_backoff():\n    assert retryDelay(1) == 2\nclass Cart: ...\n",
    "vendor/other/net.py": RETRY,
    "include/pay.h": "int pay(void);\n",
    "lib/pay.c": "int pay(void) { return 0; }\n",
    "lib/ledger.ex": "defmodule Books do\n  def reconcile_accounts(all) do\n    all\n  end\nend\n",
    "docs/i18n.md": "# Größe\n\n购物车的总价\n",
}


def opened(folder):
    return Ranking(folder / "repo", folder / "index/ranking")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return opened(build_snapshot(tmp_path_factory.mktemp("shop"), SHOP))


@pytest.fixture
def ranking_of(tmp_path):
    return lambda files: opened(build_snapshot(tmp_path, files))


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("how is the delay between retries worked out?", "shop/net.py"),
        ("retry_delay", "shop/net.py"),
        ("Cart", "shop/cart.py"),
        ("Order.total", "shop/order.py"),
        ("authentication", "shop/auth.py"),
        ("ContentType", "shop/auth.py"),
        ("reconciling an account", "lib/ledger.ex"),
        ("pay", "lib/pay.c"),
        ("tests for the backoff", "tests/test_net.py"),
        ("How do I install it?", "README.md"),
        ("Which Python does CI use?", ".github/workflows/main.yml"),
        ("dependencies", "pyproject.toml"),
        ("GRÖSSE", "docs/i18n.md"),
        ("总价", "docs/i18n.md"),
    ],
)
def test_the_right_file_comes_first(shop, query, path):
    assert shop.find(FindCode(query)).hits[0].path == path


def test_a_passage_holds_the_definition_with_its_comment(shop):
    assert RETRY in shop.find(FindCode("exponential backoff")).hits[0].text + "\n"


def test_passages_tile_their_file_and_quote_it_exactly(shop):
    spans = sorted(shop.rank("step").passages("shop/net.py"))
    assert all(each.end_line - each.start_line < MAX_LINES for each in spans)
    assert "".join(shop.passage(each).text + "\n" for each in spans) == SHOP["shop/net.py"]


def test_each_file_gets_a_hit_before_any_gets_two(shop):
    found = shop.find(FindCode("step backoff", max_results=4))
    paths = [hit.path for hit in found.hits]
    assert len(set(paths[:3])) == 3
    assert paths[3:] == ["shop/net.py"]
    assert not found.complete
    assert shop.find(FindCode("reconcile")).complete


@pytest.mark.parametrize("query", ["zeppelin", "?!", " ", "_", "\0", "empty", "🙂 ²"])
def test_a_query_that_matches_nothing_gives_no_hits(shop, query):
    found = shop.find(FindCode(query))
    assert (found.hits, found.complete) == ([], True)


def test_terms_come_with_their_rarity(shop):
    common, rare = shop.rank("the carts reconciled").terms()
    assert (common.text, common.files, rare.files) == ("cart", 3, 1)
    assert rare.rarity > common.rarity


def test_a_long_line_is_clipped_around_the_match(ranking_of):
    ranking = ranking_of({"app.min.js": "a=1;" * 9000 + "launchRocket();" + "b=2;" * 9000})
    (hit,) = ranking.find(FindCode("rocket")).hits
    assert "launchRocket" in hit.text
    assert len(hit.text) < LINE_CHARS + 10


def test_lines_keep_their_numbers_after_a_line_of_megabytes(ranking_of):
    ranking = ranking_of({"a.lua": "€" * 2**20 + "\nfunction launch()\nend\n"})
    (found,) = ranking.definitions("launch")
    assert (found.line, found.signature) == (2, "function launch()")


def test_a_macro_at_the_end_of_a_huge_table_is_found(ranking_of):
    table = "".join(f"#define REGISTER_{each}_MASK {each}\n" for each in range(12_000))
    ranking = ranking_of({"registers.h": table})
    assert ranking.find(FindCode("REGISTER_11999_MASK")).hits[0].start_line == 12_000
    assert [each.line for each in ranking.definitions("REGISTER_11999_MASK")] == [12_000]
    assert all(hit.text for hit in ranking.find(FindCode("register", max_results=50)).hits)


def test_a_file_of_countless_tiny_definitions_is_indexed(ranking_of):
    ranking = ranking_of({"a.md": "# x\n" * 300_000, "b.md": "\n" * 2_000_000 + "b"})
    assert ranking.find(FindCode("x")).hits[0].path == "a.md"
    assert not ranking.outline(Outline("a.md", offset=249_900)).complete


@pytest.mark.parametrize(
    ("symbol", "places"),
    [
        ("Cart", [("shop/cart.py", 2), ("tests/test_net.py", 3)]),
        ("pay()", [("lib/pay.c", 1), ("include/pay.h", 1)]),
        ("total", [("shop/cart.py", 3), ("shop/order.py", 4)]),
        ("Order.total", [("shop/order.py", 4)]),
        ("shop::Cart::total", [("shop/cart.py", 3)]),
        ("cart.TAX", [("shop/cart.py", 1)]),
        ("cart", [("shop/order.py", 2)]),
        ("order.Total", [("shop/order.py", 4)]),
        ("checkAuth", [("shop/auth.py", 1)]),
        ("Order.missing", []),
        ("Till.total", []),
        (".", []),
    ],
)
def test_a_symbol_leads_to_its_real_definition_first(shop, symbol, places):
    found = shop.outline(Outline(symbol=symbol)).definitions
    assert [(each.path, each.line) for each in found] == places


def test_a_path_narrows_a_symbol(shop):
    (found,) = shop.outline(Outline("./shop/order.py", "total")).definitions
    assert (found.path, found.signature, found.depth) == (
        "shop/order.py",
        "def total(self): ...",
        1,
    )


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (Outline(), "invalid_arguments"),
        (Outline("shop"), "not_found"),
        (Outline("shop/none.py"), "not_found"),
        (Outline("../index/ranking/segments.json"), "not_found"),
    ],
)
def test_a_bad_outline_call_is_refused(shop, call, code):
    with pytest.raises(RefusedError) as raised:
        shop.outline(call)
    assert raised.value.refusal.code == code


@pytest.mark.parametrize(
    ("arguments", "page"), [({"path": "a.py"}, FILE_PAGE), ({"symbol": "run"}, SYMBOL_PAGE)]
)
def test_outlines_are_paged(ranking_of, arguments, page):
    ranking = ranking_of({"a.py": "def run(): ...\n" * (page + 5)})
    first = ranking.outline(Outline(**arguments))
    second = ranking.outline(Outline(**arguments, offset=first.next_offset))
    assert (first.complete, second.complete, second.next_offset) == (False, True, None)
    lines = [each.line for each in first.definitions + second.definitions]
    assert lines == list(range(1, page + 6))
    assert ranking.outline(Outline(**arguments, offset=2**31)).definitions == []


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("src/contest.py", FileRole.SOURCE),
        ("src/Latest.java", FileRole.SOURCE),
        ("src/main/java/com/example/Cart.java", FileRole.SOURCE),
        ("src/test/java/com/example/Cart.java", FileRole.TEST),
        ("Shop.Tests/Cart.cs", FileRole.TEST),
        ("web/cart.spec.ts", FileRole.TEST),
        ("cart_test.go", FileRole.TEST),
        ("docs/testing/index.md", FileRole.DOCS),
        (".github/workflows/tests.yml", FileRole.SETTINGS),
        ("CMakeLists.txt", FileRole.SETTINGS),
        ("examples/cart.rs", FileRole.EXAMPLE),
        ("CHANGELOG.md", FileRole.CHANGES),
        ("node_modules/a/index.js", FileRole.COPY),
    ],
)
def test_a_path_tells_a_files_role(path, role):
    assert analysed(path, "text\n").role == role


def test_a_header_that_holds_its_functions_is_source():
    assert analysed("a.h", "int f(void);\n").role == FileRole.HEADER
    assert analysed("a.h", "static int f(void) {\n  return 0;\n}\n").role == FileRole.SOURCE


def test_keys_stay_as_stored_snapshots_hold_them():
    """If this fails, raise SNAPSHOT_FORMAT."""
    assert [key_of("cart"), key_of("cart/" * 40)] == [0xB63CBECE28000000, 0x4CA791AB48000000]


def test_an_index_of_no_files_answers_with_nothing(ranking_of):
    ranking = ranking_of({})
    assert ranking.find(FindCode("cart")).hits == ranking.definitions("Cart") == []
    assert ranking.paths() == {}


def write_index(folder, files, base=None, stale=()):
    ranking = RankingWriter(folder, base, stale)
    for path, text in files.items():
        ranking.add(pickle.loads(pickle.dumps(analysed(path, text))))
    for name in ranking.finish():
        os.link(base / name, folder / name)
    return folder


def everything_about(folder):
    ranking = Ranking(folder, folder)
    ranked = ranking.rank("pear_plum and the fig")
    passages = [ranked.passages(each.path) for each in ranked.files]
    return ranked.files, ranked.terms(), passages, [*map(ranking.symbols, ranking.paths())]


def test_an_index_amended_hundreds_of_times_ranks_as_a_fresh_one(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_PASSAGES", 256)
    rng = random.Random(0)
    words = ["apple", "pear", "plum", "fig", "lime", "date"]

    def source():
        names = ("_".join(rng.sample(words, 2)) for _ in range(rng.randrange(5)))
        return "".join(filler(name, 1) for name in names)

    files = {f"{each}.py": source() for each in range(300)}
    folder = write_index(tmp_path / "first", files)
    for commit in range(300):
        changed, removed = {f"{rng.randrange(400)}.py": source()}, f"{rng.randrange(400)}.py"
        files.pop(removed, None)
        files |= changed
        folder = write_index(tmp_path / str(commit), changed, folder, [*changed, removed])
    assert everything_about(folder) == everything_about(write_index(tmp_path / "fresh", files))
    assert len(list(folder.iterdir())) < 16


def analysed(path, text):
    return analyse(path, text, parse_file(path, text).symbols)

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readroom_sandbox.guest.graph import storage
from readroom_sandbox.guest.graph.queries import scanning
from readroom_sandbox.protocol.references import References
from readroom_sandbox.protocol.wire import RefusedError, Span
from tests.sandbox.guest.graph.test_languages import PROGRAMS
from tests.support.marked_code import MarkedRepo
from tests.support.snapshots import build_snapshot, open_snapshot

SHOP = """
    == shop/cart.py
    import json
    def round_up(n): ...
    class Cart:
        def __init__(self): ...
        def total(self, tax):
            json.dumps(len([]))  << dumps?
            net = self.net(); return round_up(net()) + tax.rate()
        def net(self): ...
    class Basket(Cart):  << subtypes
        def total(self, tax): ...  << overrides all?
    == shop/tax.py
    class Tax:
        def rate(self): ...
        def total(self): ...
    == shop/views.py
    from shop.cart import Cart
    from shop.tax import Tax
    def show(cart: Cart, tax: Tax):
        hook = cart.total  << all
        Cart()  << made?
        tax.total()  << tax
        return cart.total(tax)  << all calls
    == tests/test_cart.py
    from shop.cart import Cart
    Cart().total(None)  << all calls tests made?
    == shop/cart.html
    <p>{{ cart.total }}</p>  << all? tax? calls?
    == README.md
    Call `total` for the total.
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return MarkedRepo(tmp_path_factory.mktemp("shop"), SHOP)


def refusal(repo, *arguments, **named):
    with pytest.raises(RefusedError) as refused:
        repo.ask(*arguments, **named)
    return refused.value.refusal


@pytest.mark.parametrize(
    "symbol",
    ["Cart.total", "Cart::total", "Cart#total", "shop.cart.Cart.total()", " `(*Cart).total` "],
)
def test_a_symbol_is_taken_as_people_write_it(shop, symbol):
    assert shop.found(symbol) == shop.marked("all")


def test_a_use_picks_the_definition_that_it_leads_to(shop):
    assert shop.found("total", path="shop/views.py", line=7) == shop.marked("all")
    assert shop.found("total", path="shop/views.py", line=6) == shop.marked("tax")
    assert shop.found("total", path="shop/tax.py") == shop.marked("tax")


def test_an_inherited_method_is_found_by_the_subclass(shop):
    assert [each.line for each in shop.ask("Basket.net").definitions] == [8]


def test_a_name_with_several_definitions_says_so(shop):
    result = shop.ask("total")
    assert [(each.path, each.kind) for each in result.definitions] == [
        ("shop/cart.py", "method"),
        ("shop/cart.py", "method"),
        ("shop/tax.py", "method"),
    ]
    assert "3 different things are named total" in result.notes[0]


def test_calls_leave_out_other_uses_and_say_that_there_are_some(shop):
    assert shop.found("Cart.total", "calls") == shop.marked("calls")
    assert "a callback does: 2." in shop.ask("Cart.total", "calls").notes[0]


def test_calling_a_class_may_call_its_constructor(shop):
    assert shop.found("Cart.__init__", "calls") == shop.marked("made")


def test_a_methods_implementations_are_its_overrides(shop):
    assert shop.found("Cart.total", "implementations") == shop.marked("overrides")
    assert shop.found("total", "implementations") == shop.marked("overrides")
    assert shop.found("Cart", "implementations") == shop.marked("subtypes")


def test_callees_are_the_repos_own_with_where_they_are_defined(shop):
    callees = shop.ask("Cart.total", "callees").references
    assert [(each.callee, each.certain, each.definition) for each in callees] == [
        ("Cart.net", True, Span("shop/cart.py", 8, 8)),
        ("round_up", True, Span("shop/cart.py", 2, 2)),
        ("Tax.rate", False, Span("shop/tax.py", 2, 2)),
    ]


def test_certain_ones_come_first_and_source_before_tests(shop):
    assert [(r.path, r.within, r.kind) for r in shop.ask("Cart.total").references] == [
        ("shop/views.py", "show", "use"),
        ("shop/views.py", "show", "call"),
        ("tests/test_cart.py", "", "call"),
        ("shop/cart.py", "Basket.total", "implementation"),
        ("shop/cart.html", "", "text"),
    ]


def test_pages_add_up_to_the_whole(shop):
    pages = [shop.ask("Cart.total", max_results=2, offset=offset) for offset in (0, 2, 4)]
    assert [(p.total, p.total_certain, p.complete, p.next_offset) for p in pages] == [
        (5, 3, False, 2),
        (5, 3, False, 4),
        (5, 3, True, None),
    ]
    assert [each for p in pages for each in p.references] == shop.ask("Cart.total").references


def test_under_narrows_the_references_and_not_the_definitions(shop):
    assert shop.found("Cart.total", under="tests") == shop.marked("tests")


def test_a_librarys_symbol_is_matched_by_name(shop):
    assert shop.found("json.dumps") == shop.marked("dumps")
    assert "No definition of json.dumps" in shop.ask("json.dumps").notes[0]


def test_a_misspelt_symbol_gets_a_suggestion(shop):
    assert shop.ask("roundUp").notes[0].endswith("Did you mean round_up?")


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ({"symbol": "a + b"}, "invalid_arguments", "one name"),
        ({"symbol": "total", "line": 3}, "invalid_arguments", "needs the path"),
        ({"symbol": "rate", "path": "shop/views.py", "line": 1}, "invalid_arguments", "not hold"),
        ({"symbol": "rate", "path": "shop/tax.py", "line": 99}, "invalid_arguments", "not hold"),
        ({"symbol": "total", "path": "cart.py"}, "not_found", "shop/cart.py"),
        ({"symbol": "total", "under": "nowhere"}, "not_found", "nowhere"),
    ],
)
def test_a_call_that_makes_no_sense_is_refused_with_the_cause(shop, arguments, code, cause):
    refused = refusal(shop, **arguments)
    assert refused.code == code
    assert cause in refused.message


def test_a_name_that_is_too_common_is_never_called_complete(tmp_path, monkeypatch):
    monkeypatch.setattr(scanning, "MOST_FILES", 2)
    files = {f"m{number}.py": "tick()\n" for number in range(9)}
    result = open_snapshot(build_snapshot(tmp_path, files))(References("tick"))
    assert (result.complete, result.next_offset) == (False, None)
    assert "too common" in result.notes[-1]


def test_another_language_gets_whole_word_matches(tmp_path):
    repo = MarkedRepo(
        tmp_path,
        """
        == cart.lua
        function round_up(n) return n end
        function total(n)
          return round_up(n)  << uses? callees?
        end
        == other.sh
        round_up 1  << uses?
        round_upward 1
        """,
    )
    assert repo.found("round_up") == repo.found("round_up", "calls") == repo.marked("uses")
    assert repo.found("total", "callees") == repo.marked("callees")
    result = repo.ask("round_up")
    assert [(each.path, each.line) for each in result.definitions] == [("cart.lua", 1)]
    assert "total" in [each.within for each in result.references]
    assert "outside the code graph" in result.notes[0]


def test_overloads_are_told_apart_by_their_arguments(tmp_path):
    repo = MarkedRepo(
        tmp_path,
        """
        == Log.java
        class Log {
            void add(String text) {}
            void add(Log other) {}
            void add(java.util.Map<String, Log> all, int n) {}
            void run(String text) {
                add("a, b");  << text
                add(text);  << text
                add(this);  << text?
                add(new java.util.HashMap<String, Log>(), 1);
            }
        }
        """,
    )
    assert repo.found("add", path="Log.java", line=2) == repo.marked("text")


def test_an_import_that_leads_nowhere_is_kept_as_possible(tmp_path):
    repo = MarkedRepo(
        tmp_path,
        """
        == fees.py
        def fee(): ...
        class Base: ...
        == app.py
        from generated import Base, fee as levy  << fee?
        levy()  << fee?
        class Child(Base): ...  << base?
        class Grandchild(Child): ...  << base?
        """,
    )
    assert repo.found("fee") == repo.marked("fee")
    assert repo.found("Base", "implementations") == repo.marked("base")


def test_circles_and_long_chains_end(tmp_path):
    files = {
        "a.py": "from b import *\nfrom b import x\nclass A(B):\n  def go(self): self.stop()\n",
        "b.py": "from a import *\nfrom a import x\nclass B(A):\n  def stop(self): x.stop()\n",
        "c.py": "".join(f"v{n + 1} = v{n}\n" for n in range(3000)) + "v3000.stop()\n",
        "d.py": "".join(f"class C{n + 1}(C{n}): ...\n" for n in range(3000)) + "C3000().stop()\n",
    }
    everything = "".join(f"from m{n} import *\n" for n in range(15))
    files |= {f"m{n}.py": everything + "stop_soon()\n" for n in range(15)}
    call = open_snapshot(build_snapshot(tmp_path, files))
    assert call(References("stop_soon")).total == 15
    found = call(References("stop")).references
    assert [(each.path, each.certain) for each in found] == [
        ("a.py", True),
        ("b.py", False),
        ("c.py", False),
        ("d.py", False),
    ]
    assert "b.py" in [each.path for each in call(References("A", "implementations")).references]
    assert call(References("C0", "implementations")).total == 3000


def test_each_row_of_a_long_table_is_resolved(tmp_path):
    rows = "".join(f'\t"entry number {n}": {{Name: "n"}},\n' for n in range(5000))
    text = f"package a\ntype Row struct{{ Name string }}\nvar rows = map[string]Row{{\n{rows}}}\n"
    call = open_snapshot(build_snapshot(tmp_path, {"a.go": text}))
    assert call(References("Row.Name")).total_certain == 5000


def test_keys_with_one_hash_are_told_apart(tmp_path, monkeypatch):
    repo = MarkedRepo(tmp_path, SHOP)

    def colliding(part, key):
        return [each for one in (key, ":round_up", ".rate") for each in find(part, one)]

    find = storage.GraphPart.find
    monkeypatch.setattr(storage.GraphPart, "find", colliding)
    assert repo.found("Cart.total") == repo.marked("all")
    assert repo.found("Cart", "implementations") == repo.marked("subtypes")


def test_many_types_of_one_name_each_keep_their_own_subtypes(tmp_path):
    files = {f"app{n}.py": "class Model: ...\nclass Book(Model): ...\n" for n in range(300)}
    call = open_snapshot(build_snapshot(tmp_path, files))
    assert call(References("Model", "implementations")).total_certain == 300
    assert call(References("Model", "implementations", path="app7.py")).total == 1


def test_a_commit_changes_edges_from_files_that_it_did_not_touch(tmp_path):
    files = {
        "api.py": "from old import fee\n",
        "old.py": "def fee(): ...\n",
        "app.py": "from api import fee\nfee()\n" + "too_long_to_be_copied()\n" * 9000,
        "gone.py": "from new import fee\n",
    }
    changed = {"api.py": "from new import fee\n", "new.py": "def fee(): ...\n"}
    base = build_snapshot(tmp_path / "base", files)
    amended = open_snapshot(build_snapshot(tmp_path / "next", changed, base, ["gone.py"]))
    found = amended(References("fee", path="new.py")).references
    assert [(each.path, each.line, each.certain) for each in found] == [
        ("api.py", 1, True),
        ("app.py", 1, True),
        ("app.py", 2, True),
    ]
    assert amended(References("fee", path="old.py")).total == 0


@settings(max_examples=60)
@given(st.sampled_from(sorted(PROGRAMS)), st.randoms(use_true_random=False))
def test_broken_code_gives_an_answer_and_no_error(tmp_path_factory, language, random):
    files = {}
    for path, text in MarkedRepo.files_of(PROGRAMS[language]).items():
        for _ in range(random.randrange(4)):
            at = random.randrange(len(text))
            junk = random.choice(["", "é", "(", ".", "}", '"', "::", "<", "\n"])
            text = text[:at] + junk + text[at + random.randrange(9) :]
        files[path] = text
    call = open_snapshot(build_snapshot(tmp_path_factory.mktemp("broken"), files))
    for symbol in ("charge", "Charge", "fee", "Card", "Payer", "run", "pay"):
        for kind in ("all", "implementations", "callees"):
            for each in call(References(symbol, kind)).references:
                assert each.text == files[each.path].split("\n")[each.line - 1]

import json
from textwrap import dedent

import pytest

from readroom_sandbox.guest.symbols import isolation
from readroom_sandbox.guest.symbols.extract import parse_file

# For each file, its text and then its outline as `kind owner.name`.
SAMPLES = {
    "a.py": (
        """
        LIMIT = 3
        class Cart:
            size: int = 0
            def __init__(self):
                self.items = []
                local = 1
            @property
            async def total(self):
                self.items = None
        def pay(): ...
        """,
        "constant LIMIT, class Cart, field Cart.size, method Cart.__init__, field Cart.items, "
        "method Cart.total, function pay",
    ),
    "a.js": (
        """
        export const LIMIT = 3;
        class Cart { size = 0; total() { const local = 1; } }
        const pay = async () => {};
        function* each() {}
        Cart.prototype.empty = function () {};
        const api = { get() {}, put: () => {} };
        """,
        "constant LIMIT, class Cart, field Cart.size, method Cart.total, function pay, "
        "function each, function Cart.empty, variable api, method api.get, method api.put",
    ),
    "a.ts": (
        """
        export interface Item { price: number; tax(): number }
        type Id = string;
        enum Size { Small, Large = 2 }
        export abstract class Cart<T> { private items: T[] = []; total(): number { return 0 } }
        export function pay(id: Id): void {}
        """,
        "interface Item, field Item.price, declaration Item.tax, type Id, enum Size, "
        "constant Size.Small, constant Size.Large, class Cart, field Cart.items, "
        "method Cart.total, function pay",
    ),
    "a.tsx": (
        """
        export const Row = ({ id }: Props) => <tr key={id}>it's</tr>;
        export default function Table() { return <Row id="1" />; }
        """,
        "function Row, function Table",
    ),
    "a.go": (
        """
        package shop
        const (
            Limit = 3
        )
        var rate, fee = 1, 2
        type Cart[T any] struct { items []T }
        type Payer interface { Pay() error }
        func (c *Cart[T]) Total() int { var local int; return local }
        func New() {}
        """,
        "constant Limit, variable rate, variable fee, struct Cart, field Cart.items, "
        "interface Payer, declaration Payer.Pay, method Cart.Total, function New",
    ),
    "a.rs": (
        """
        const LIMIT: u8 = 3;
        pub struct Cart<T> { items: Vec<T> }
        enum Size { Small }
        trait Pay { fn pay(&self); }
        impl<T> Pay for Cart<T> { fn pay(&self) {} }
        macro_rules! twice { () => {} }
        cfg_net! {
            pub fn connect() {}
        }
        """,
        "constant LIMIT, struct Cart, field Cart.items, enum Size, constant Size.Small, trait Pay, "
        "declaration Pay.pay, impl Cart, method Cart.pay, macro twice, function connect",
    ),
    "A.java": (
        """
        public class Cart {
          static final int LIMIT = 3;
          Cart() {}
          @Override public <T> int total(T item) { int local = 0; return local; }
          interface Payer { void pay(); }
          enum Size { SMALL }
          record Line(int count) {}
        }
        """,
        "class Cart, field Cart.LIMIT, method Cart.Cart, method Cart.total, interface Cart.Payer, "
        "declaration Payer.pay, enum Cart.Size, constant Size.SMALL, class Cart.Line",
    ),
    "a.c": (
        """
        #define LIMIT 3
        struct cart { char *items[4]; int (*pay)(void); };
        typedef unsigned long cents;
        enum size { SMALL };
        extern int rate;
        int total(struct cart *);
        #ifdef NAMES
        static const char **names(void) { int local; return 0; }
        #endif
        """,
        "macro LIMIT, struct cart, field cart.items, field cart.pay, type cents, enum size, "
        "constant size.SMALL, declaration rate, declaration total, function names",
    ),
    "a.cpp": (
        """
        namespace shop {
        template <class T> class Cart { int size_; int total() const; void clear() {} };
        template <class T> int Cart<T>::total() const { return 0; }
        using Id = int;
        bool operator<(Id a, Id b) { return true; }
        const Id& first() { return one; }
        }
        """,
        "namespace shop, class shop.Cart, field Cart.size_, declaration Cart.total, "
        "method Cart.clear, function Cart.total, type shop.Id, function shop.operator<, "
        "function shop.first",
    ),
    "cpp.h": ("\nclass Cart {\n public:\n  void clear() {}\n};", "class Cart, method Cart.clear"),
    "macros.hpp": (
        """
        SHOP_NAMESPACE_BEGIN
        class SHOP_API Cart {
          SHOP_PRIVATE:
            SHOP_DEPRECATED(2.0, clear())
            void reset() {}
        };
        """,
        "class Cart, method Cart.reset",
    ),
    "macros.c": ("static void __init start(void)\n{\n}\n", "function start"),
    "A.cs": (
        """
        namespace Shop;
        public interface IPayer { void Pay(); }
        public class Cart {
          const int Limit = 3;
          public int Size { get; set; }
          public int Total() => 0;
          enum Kind { Small }
        }
        """,
        "interface IPayer, declaration IPayer.Pay, class Cart, field Cart.Limit, field Cart.Size, "
        "method Cart.Total, enum Cart.Kind, constant Kind.Small",
    ),
    "a.rb": (
        """
        module Shop
          LIMIT = 3
          class Till::Cart < Base
            attr_reader :items, :size
            def empty?; end
            def self.build; end
          end
        end
        """,
        "module Shop, constant Shop.LIMIT, class Till.Cart, field Cart.items, field Cart.size, "
        "method Cart.empty?, method Cart.build",
    ),
    "a.php": (
        """
        <?php
        interface Payer { public function pay(); }
        class Cart {
          const LIMIT = 3;
          private array $items = [];
          public function __construct(private int $size) {}
        }
        function total() {}
        """,
        "interface Payer, declaration Payer.pay, class Cart, constant Cart.LIMIT, "
        "field Cart.items, method Cart.__construct, field Cart.size, function total",
    ),
    "A.kt": (
        """
        const val LIMIT = 3
        interface Payer {
            fun pay()
        }
        data class Cart(val size: Int, seed: Int) {
            fun total(): Int {
                val local = 1
                return local
            }
        }
        object Till
        enum class Size { SMALL }
        fun String.shout() = uppercase()
        """,
        "constant LIMIT, interface Payer, declaration Payer.pay, class Cart, field Cart.size, "
        "method Cart.total, object Till, enum Size, constant Size.SMALL, function String.shout",
    ),
    "A.swift": (
        """
        let limit = 3
        protocol Payer { func pay() }
        struct Cart {
            var size: Int
            init() { let local = 1 }
        }
        extension Cart { func total() -> Int { 0 } }
        enum Size { case small }
        final class Till {}
        """,
        "variable limit, interface Payer, declaration Payer.pay, struct Cart, field Cart.size, "
        "method Cart.init, extension Cart, method Cart.total, enum Size, constant Size.small, "
        "class Till",
    ),
    "a.ex": (
        "defmodule Shop.Cart do\n  def total(cart) do\n    0\n  end\n  defp empty?(c), do: c\nend",
        "module Shop.Cart, function Cart.total, function Cart.empty?",
    ),
    "A.scala": (
        "final case class Cart(size: Int) {\n  override def total: Int = 0\n}",
        "class Cart, field Cart.size, method Cart.total",
    ),
    "a.lua": (
        "local function pay()\nend\nfunction M.total()\nend",
        "function pay, function M.total",
    ),
    "a.hs": ("data Cart = Cart\ntotal :: Cart -> Int\ntotal _ = 0", "type Cart, function total"),
    "a.dart": (
        "class Cart {\n  Future<int> total(int a) async {\n    if (a) {\n    }\n  }\n}",
        "class Cart, method Cart.total",
    ),
    "a.zig": (
        "pub const Cart = struct {\n    pub fn total() u8 {\n    }\n};",
        "constant Cart, function Cart.total",
    ),
    "deploy": ("#!/bin/sh\nPORT=80\nstart() {\n  run\n}", "constant PORT, function start"),
    "a.sql": ("CREATE TABLE IF NOT EXISTS carts (\n  id int\n);", "type carts"),
    "a.toml": ("[tool.shop]\nlimit = 3\n", "section tool.shop, key tool.shop.limit"),
    "a.md": (
        "---\ntitle: x\n---\n# Shop\n```sh\n# a comment\n```\n## Paying ##\n# Help",
        "heading Shop, heading Shop.Paying, heading Help",
    ),
    "a.rst": (
        "====\nShop\n====\n\nPaying\n------\n\nHelp\n====\n",
        "heading Shop, heading Shop.Paying, heading Help",
    ),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_a_file_is_outlined_in_order_without_its_locals(path):
    text, expected = SAMPLES[path]
    text = dedent(text)
    symbols = parse_file(path, text).symbols
    outline = [f"{each.kind} {each.owner}{'.' * bool(each.owner)}{each.name}" for each in symbols]
    assert outline == expected.split(", ")
    for each in symbols:
        assert each.name in text.split("\n")[each.line - 1]
        assert each.start_line <= each.line <= each.end_line


@pytest.mark.parametrize(
    ("path", "text", "spans"),
    [
        ("a.c", "#define A 1\nint\nf(void)\n{\n}\n", [(1, 1, 1, 0), (2, 3, 5, 0)]),
        (
            "a.c",
            "\nint f()\n{\n\tg();\nout:\n\n}\nint t[] = {\n\t1,\n};\n",
            [(2, 2, 7, 0), (8, 8, 10, 0)],
        ),
        ("a.py", "# é\f\nclass A:\n  def f():\n    pass\n", [(2, 2, 4, 0), (3, 3, 4, 1)]),
        ("a.lua", "function f()\n  a()\n\n  b()\nend\nc()\n", [(1, 1, 5, 0)]),
        ("a.md", "# A\n## B\ntext\n# C\ntext\n", [(1, 1, 3, 0), (2, 2, 3, 1), (4, 4, 5, 0)]),
    ],
)
def test_a_definition_spans_its_whole_text(path, text, spans):
    symbols = parse_file(path, text).symbols
    assert [(each.start_line, each.line, each.end_line, each.depth) for each in symbols] == spans


def test_a_syntax_error_hides_no_other_definition():
    text = "def before(): ...\n\nx = = 1\n\ndef after(): ...\n"
    assert {"before", "after"} <= {each.name for each in parse_file("a.py", text).symbols}


def test_the_case_of_an_extension_does_not_matter():
    assert [each.kind for each in parse_file("A.PY", "class A: ...").symbols] == ["class"]


def kinds_in(path, text):
    return [(each.kind, each.name) for each in parse_file(path, text).symbols]


@pytest.mark.parametrize("indent", [2, 3, 4, "\t"])
def test_outer_keys_are_found_however_a_file_is_indented(indent):
    text = json.dumps({"name": "shop", "scripts": {"test": "jest"}}, indent=indent)
    assert kinds_in("package.json", text) == [("key", "name"), ("key", "scripts")]


def test_a_makefiles_recipe_holds_no_key():
    assert kinds_in("Makefile", "test:\n\tCI=true pytest\n") == [("key", "test")]


def test_c_definitions_keep_their_lines_around_long_bodies():
    body = "{\n" + "\tcall(first, second);\n" * 30 + "}\n"
    symbols = parse_file("a.c", f"int a(void)\n{body}int b(void)\n{body}int c;\n").symbols
    places = [(each.name, each.line, each.end_line) for each in symbols]
    assert places == [("a", 1, 33), ("b", 34, 66), ("c", 67, 67)]


def test_a_file_that_takes_too_long_to_parse_is_scanned_instead(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(isolation, "_MOST_CPU_SECONDS", 0.2)
        assert kinds_in("a.js", "class Cart {}\n" + "/*\n" * 300_000) == [("type", "Cart")]
    assert kinds_in("a.js", "class Cart {}\n") == [("class", "Cart")]


@pytest.mark.parametrize(("path", "line"), [("a.py", "/*\n"), ("A.java", "a<\n")])
def test_a_file_whose_parse_would_take_gigabytes_is_scanned_instead(path, line):
    assert kinds_in(path, line * 20_000 + "\nclass Cart {}\n") == [("type", "Cart")]
    assert kinds_in("a.py", "class Cart: ...\n") == [("class", "Cart")]

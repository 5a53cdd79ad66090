from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readroom_sandbox.guest.symbols.components import scripts_only
from readroom_sandbox.guest.symbols.extract import parse_file
from readroom_sandbox.guest.symbols.schemas import SCANNERS
from readroom_sandbox.protocol.tools import Outline
from tests.support.snapshots import build_snapshot, open_snapshot

SAMPLES = {
    "a.tf": (
        """
        resource "aws_s3_bucket" "logs" {
          dynamic "rule" {}
          tags = {}
        }
        data "aws_ami" "base-image" {}
        variable "region" {}
        module "vpc" {}
        locals { zone = "a" }
        """,
        "object aws_s3_bucket.logs, object aws_ami.base-image, variable variable.region, "
        "module module.vpc, section locals, variable locals.zone",
    ),
    "a.vue": (
        """
        <template><p>é function no() {}</p></template>
        <!-- <script>function old() {}</script> -->
        <script>
        export default { computed: { total() {} }, methods: { async pay() {}, undo: () => 1 } }
        </script>
        <script setup lang="ts" generic="T extends Array<string>">
        const size = ref<number>(0)
        function grow(by: number): void {}
        </script>
        """,
        "method total, method pay, method undo, variable size, function grow",
    ),
    "a.svelte": (
        "<script>export let name; function greet() {}</script>\n{#if name}<p/>{/if}",
        "variable name, function greet",
    ),
    "a.dart": (
        """
        import 'a.dart';
        /// Starts.
        Future<List<int?>> start() async { final local = 1; }
        typedef Done = void Function();
        mixin Priced { int price(); }
        class Cart {
          final int size;
          const Cart.empty() : size = 0;
          int get total => 1;
          set total(int value) {}
          bool isFree() => total == 0;
        }
        """,
        "function start, type Done, trait Priced, declaration Priced.price, class Cart, "
        "field Cart.size, method Cart.empty, method Cart.total, method Cart.total, "
        "method Cart.isFree",
    ),
    "a.scala": (
        "trait Payer { def pay(): Int }\nobject Till:\n  val limit = 3\n  def open =\n"
        "    val local = 1\n    local\nenum Size { case Small }",
        "trait Payer, declaration Payer.pay, object Till, field Till.limit, method Till.open, "
        "enum Size, constant Size.Small",
    ),
    "a.ex": (
        '''
        defmodule Cart do
          @moduledoc """
          def example(), do: 1
          """
          @limit 3
          @type t :: map
          def total(cart) when is_map(cart), do: @limit
          defmacro empty, do: 0
        end
        ''',
        "module Cart, constant Cart.limit, type Cart.t, function Cart.total, function Cart.empty",
    ),
    "a.lua": (
        "local M = {}\nfunction M:pay() local x = 1 end\nM.undo = function() end",
        "constant M, method M.pay, function M.undo",
    ),
    "bin/deploy": (
        "#!/usr/bin/env -S bash -e\nexport PORT=80\nfunction roll-out { local x=1; }",
        "constant PORT, function roll-out",
    ),
    "bin/manage": ("#!/usr/bin/python3.11\nclass Job: ...", "class Job"),
}
SCHEMAS = {
    "sql": (
        """
        -- CREATE TABLE old (id int);
        CREATE TABLE public.depots (note text DEFAULT 'create table no');
        create or replace materialized view "Shop"."Open Orders" as select 1;
        CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS by_name ON depots (name);
        CREATE INDEX ON depots (id);
        CREATE OR ALTER PROCEDURE [dbo].[restock] AS SELECT 1;
        /*!50001 CREATE*/ /*!50013 DEFINER=`a`@`%`*/ /*!50001 VIEW `stock` AS select 1 */;
        CREATE TABLE `project.sales.days` (id int);
        """,
        "type public.depots, type Shop.Open Orders, index by_name, function dbo.restock, "
        "type stock, type sales.days",
    ),
    "proto": (
        """
        option level = 3;
        // message Old {}
        message Cart {
          enum Size { SMALL = 0; }
          string message = 1 [default = "}"];
          map<string, int32> counts = 2;
        }
        service Till { rpc Pay (Cart) returns (Cart); }
        """,
        "struct Cart, enum Cart.Size, constant Size.SMALL, field Cart.message, field Cart.counts, "
        "interface Till, method Till.Pay",
    ),
    "graphql": (
        '''
        """type Old"""
        type Query implements Node {
          cart(id: ID!, at: Time = 0): Cart @cached(for: 3)
          type: String
        }
        scalar Time
        enum Size { SMALL @deprecated }
        extend type Cart { total: Int }
        query Carts($id: ID) { cart(id: $id) { type total } }
        ''',
        "type Query, field Query.cart, field Query.type, type Time, enum Size, "
        "constant Size.SMALL, extension Cart, field Cart.total, function Carts",
    ),
}


def outline(symbols, text):
    assert all(each.name in text.split("\n")[each.line - 1] for each in symbols)
    return ", ".join(f"{s.kind} {s.owner}{'.' * bool(s.owner)}{s.name}" for s in symbols)


@pytest.mark.parametrize("path", SAMPLES)
def test_a_file_is_outlined_by_its_grammar(path):
    text, expected = SAMPLES[path]
    assert outline(parse_file(path, dedent(text)).symbols, text) == expected


@pytest.mark.parametrize("extension", SCHEMAS)
def test_a_schema_is_outlined(extension):
    text, expected = SCHEMAS[extension]
    assert outline(SCANNERS[extension](dedent(text)), text) == expected


def test_an_sql_statement_spans_its_body_and_no_more():
    text = (
        "CREATE FUNCTION f() RETURNS int AS $$\nBEGIN\n  RETURN 1;\nEND;\n$$ LANGUAGE plpgsql;\n"
        "CREATE TRIGGER t AFTER UPDATE ON a\n  EXECUTE FUNCTION f();\nDROP TABLE b;\n"
        "CREATE TABLE c (\n  id int\n)\nGO\nSELECT 1;\n"
    )
    spans = [(each.start_line, each.end_line) for each in SCANNERS["sql"](text)]
    assert spans == [(1, 5), (6, 7), (9, 11)]


WORDS = "create table function type enum message rpc a 1 = : ; { } ( ) ' \" /* $$ as .".split()  # noqa: SIM905


@pytest.mark.parametrize("extension", SCHEMAS)
@given(words=st.lists(st.sampled_from([*WORDS, "\n"])))
def test_a_broken_schema_gives_only_lines_that_it_has(extension, words):
    text = " ".join(words)
    for each in SCANNERS[extension](text):
        assert 1 <= each.start_line <= each.line <= each.end_line <= text.count("\n") + 1


def test_a_components_script_keeps_its_byte_offsets():
    source = "<p>é</p>\n<script>let é = 1</script>\n<style/>".encode()
    assert scripts_only(source) == b" " * 9 + "\n        let é = 1         \n        ".encode()


@pytest.mark.parametrize(
    ("symbol", "line"),
    {"aws_s3_bucket.logs": 2, "logs": 2, "var.region": 7, "module.vpc": 8, "local.zone": 9}.items(),
)
def test_a_terraform_block_is_found_as_it_is_referred_to(tmp_path, symbol, line):
    call = open_snapshot(build_snapshot(tmp_path, {"a.tf": dedent(SAMPLES["a.tf"][0])}))
    assert [each.line for each in call(Outline(symbol=symbol)).definitions] == [line]


@pytest.mark.parametrize(
    ("symbol", "line"),
    {
        "depots": 3,
        "public.depots": 3,
        '"public"."DEPOTS"': 3,
        "[restock]": 7,
        "dbo.stock": 8,
    }.items(),
)
def test_an_sql_name_is_found_with_or_without_its_schema_and_quotes(tmp_path, symbol, line):
    call = open_snapshot(build_snapshot(tmp_path, {"a.sql": dedent(SCHEMAS["sql"][0])}))
    assert [each.line for each in call(Outline(symbol=symbol)).definitions] == [line]


def test_a_dart_method_spans_its_body():
    (_, method) = parse_file("a.dart", "class A {\n  int f() {\n    return 1;\n  }\n}\n").symbols
    assert (method.start_line, method.end_line) == (2, 4)

"""The languages that have a tree-sitter grammar, by their files' extensions.

`queries/README.md` says how a grammar's queries are written.
"""

from collections.abc import Callable

from msgspec import Struct

from readroom_sandbox.guest.symbols import components, simplify


class Grammar(Struct, frozen=True):
    """A tree-sitter language, and the queries that find its definitions."""

    module: str
    queries: str
    """The names of its files in `queries/`."""
    entry: str = "language"
    simplify: Callable[[bytes], bytes] = bytes


C = Grammar("tree_sitter_c", "c", simplify=simplify.c)
CPP = Grammar("tree_sitter_cpp", "c cpp", simplify=simplify.cpp)
_TYPESCRIPT = "ecmascript typescript"

GRAMMARS = {
    extension: grammar
    for extensions, grammar in {
        "py pyi pyw": Grammar("tree_sitter_python", "python"),
        "js jsx mjs cjs": Grammar("tree_sitter_javascript", "ecmascript javascript jsx"),
        "ts mts cts": Grammar("tree_sitter_typescript", _TYPESCRIPT, "language_typescript"),
        "tsx": Grammar("tree_sitter_typescript", f"{_TYPESCRIPT} jsx", "language_tsx"),
        "go": Grammar("tree_sitter_go", "go"),
        "rs": Grammar("tree_sitter_rust", "rust", simplify=simplify.rust),
        "java": Grammar("tree_sitter_java", "java"),
        "c h": C,
        "cc cpp cxx c++ hh hpp hxx h++ ipp inl tpp cu cuh": CPP,
        "cs": Grammar("tree_sitter_c_sharp", "c_sharp"),
        "rb rake gemspec": Grammar("tree_sitter_ruby", "ruby"),
        "php": Grammar("tree_sitter_php", "php", "language_php"),
        "kt kts": Grammar("tree_sitter_kotlin", "kotlin", simplify=simplify.kotlin),
        "swift": Grammar("tree_sitter_swift", "swift"),
        "scala sc": Grammar("tree_sitter_scala", "scala"),
        "dart": Grammar("tree_sitter_dart", "dart"),
        "ex exs": Grammar("tree_sitter_elixir", "elixir"),
        "lua": Grammar("tree_sitter_lua", "lua"),
        "sh bash ksh": Grammar("tree_sitter_bash", "bash"),
        "tf tfvars tofu hcl nomad": Grammar("tree_sitter_hcl", "hcl"),
        "vue svelte": Grammar(
            "tree_sitter_typescript", _TYPESCRIPT, "language_typescript", components.scripts_only
        ),
    }.items()
    for extension in extensions.split()
}

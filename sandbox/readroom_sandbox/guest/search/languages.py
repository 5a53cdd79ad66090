"""The languages that a search can be limited to, and the names of their files."""

from readroom_sandbox.guest.search.globs import ANYTHING, translate

# Each key is a name and its aliases. A value's words are extensions or, after a slash, names.
_TABLE = {
    "assembly asm": "asm s",
    "bazel starlark": "bzl bazel /BUILD /WORKSPACE",
    "c": "c h",
    "clojure clj": "clj cljs cljc edn",
    "cmake": "cmake /CMakeLists.txt",
    "cpp c++ cplusplus": "cc cpp cxx c++ h hh hpp hxx h++ ipp inl tpp cu cuh",
    "csharp c# c-sharp c_sharp cs": "cs csx",
    "css": "css scss sass less",
    "dart": "dart",
    "dockerfile docker": "dockerfile /Dockerfile /Dockerfile.* /Containerfile",
    "elixir": "ex exs heex",
    "erlang": "erl hrl",
    "fortran": "f for f77 f90 f95 f03 f08",
    "fsharp f#": "fs fsi fsx",
    "go golang": "go",
    "graphql": "graphql graphqls gql",
    "groovy": "groovy gradle /Jenkinsfile",
    "haskell": "hs lhs",
    "html": "html htm xhtml",
    "ini": "ini cfg",
    "java": "java",
    "javascript js node ecmascript": "js jsx mjs cjs",
    "json": "json jsonc json5",
    "julia": "jl",
    "kotlin kt": "kt kts",
    "latex": "tex sty cls",
    "lua": "lua",
    "make makefile": "mk mak /Makefile /Makefile.* /GNUmakefile",
    "markdown md": "md markdown mdx",
    "nix": "nix",
    "notebook jupyter": "ipynb",
    "objective-c objc objectivec": "m mm h",
    "ocaml": "ml mli",
    "perl": "pl pm t",
    "php": "php phtml",
    "powershell": "ps1 psm1 psd1",
    "protobuf proto": "proto",
    "python py python3": "py pyi pyw",
    "r": "r rmd",
    "restructuredtext rst": "rst",
    "ruby rb": "rb rake gemspec /Gemfile /Rakefile",
    "rust rs": "rs",
    "scala": "scala sc sbt",
    "shell sh bash": "sh bash zsh ksh",
    "solidity": "sol",
    "sql": "sql",
    "svelte": "svelte",
    "swift": "swift",
    "terraform hcl tf": "tf tfvars hcl",
    "text": "txt",
    "toml": "toml",
    "typescript ts": "ts tsx mts cts",
    "vue": "vue",
    "xml": "xml xsd xsl xslt",
    "yaml yml": "yaml yml",
    "zig": "zig",
}
_GLOBS = {
    name: [word[1:] if word[0] == "/" else f"*.{word}" for word in words.split()]
    for names, words in _TABLE.items()
    for name in names.split()
}

NAMES = [names.split()[0] for names in _TABLE]


def pattern_for(language: str) -> str:
    """A regex for its files' paths. A word that names no language is taken for an extension."""
    word = language.lower()
    names = _GLOBS.get(word) or [f"*.{word.lstrip('*.')}"]
    return rf"(?:{ANYTHING}/)?(?i:{'|'.join(translate(each, lambda _: True) for each in names)})"


def is_known(language: str) -> bool:
    return language.lower() in _GLOBS

"""Finds the file or the package that an import names, by each language's conventions."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from readroom_sandbox.guest.graph.languages import PYTHON, RUST
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.code_files import CodeFiles
from readroom_sandbox.guest.graph.reading.entities import STANDARD, UNKNOWN, Folder, Holder, Module

_PYTHON_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
_SCRIPT_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".d.ts", ".vue")
_SCRIPT_ENDINGS = ("", *_SCRIPT_EXTENSIONS, *(f"/index{each}" for each in _SCRIPT_EXTENSIONS))
_PACKAGE_ENTRIES = ("src/index", "index", "lib/index")
_COMPILED = re.compile(r"\.[cm]?jsx?$")
_PATH_ALIAS = re.compile(r"^(?:[@~#$]\w*|src)/")
_GO_MODULE = re.compile(rb'^module\s+"?([^\s"]+)', re.MULTILINE)
_CRATE_NAME = re.compile(rb'^\[package\][^\[]*?^name\s*=\s*"([^"]+)"', re.MULTILINE)
_PACKAGE_NAME = re.compile(rb'"name"\s*:\s*"([^"]+)"')
_RUST_ROOTS = ("lib.rs", "main.rs")


class Modules:
    """Where one query's imports lead. It only ever looks at files that the snapshot holds."""

    def __init__(self, files: CodeFiles) -> None:
        self._files = files
        self._folders_with = cache(files.folders_with)
        self._manifests = cache(self._read_manifests)
        self._python = cache(self._python_module)
        self._script = cache(self._script_module)
        self.go_path = cache(self._go_path)

    def imported(self, file: CodeFile, module: str) -> Holder:
        """For Python and JavaScript. Other languages' imports are chains of names."""
        find = self._python if file.language is PYTHON else self._script
        return find(posixpath.dirname(file.path), module)

    def child(self, parent: Module | Folder, name: str) -> Holder | None:
        """A submodule that has a file of its own."""
        if isinstance(parent, Folder):
            return self._python_at(posixpath.join(parent.path, name))
        folder, file_name = posixpath.split(parent.file.path)
        if parent.file.language is RUST:
            inner = posixpath.join(self._rust_folder(parent.file), *parent.file.title(parent.scope))
            base = posixpath.join(inner, name)
            return self._first(base, (".rs", "/mod.rs")) or self._first(
                posixpath.join(folder, name), (".rs", "/mod.rs") * self._is_loose_root(parent.file)
            )
        is_package = file_name.startswith("__init__.")
        return self._python_at(posixpath.join(folder, name)) if is_package else None

    def beside(self, file: CodeFile, path: str) -> CodeFile | None:
        """The file that a C include names, if the path is from the including file's folder."""
        return self._files.at(_joined(posixpath.dirname(file.path), path))

    def rust_root(self, file: CodeFile, name: str) -> Holder | None:
        """`crate`, `super` from a file's top level, or another crate of the workspace."""
        if name == "super":
            folder = posixpath.dirname(self._rust_folder(file))
            return self._first(folder, (".rs", "/mod.rs", "/lib.rs", "/main.rs"))
        if name == "crate":
            roots = (self._first(each, _RUST_ROOTS) for each in _folders_above(file.path))
            return next(filter(None, roots), Module(file))
        crates = self._manifests("Cargo.toml", _CRATE_NAME).items()
        home = next((home for home, crate in crates if crate.replace("-", "_") == name), None)
        return None if home is None else self._first(f"{home}src/lib", (".rs",))

    def is_go_standard(self, path: str) -> bool:
        root = path.partition("/")[0]
        modules = self._manifests("go.mod", _GO_MODULE).values()
        is_own = any(each.partition("/")[0] == root for each in modules)
        return "." not in root and bool(modules) and not is_own

    def _go_path(self, folder: str) -> str | None:
        """The import path of a folder, if a `go.mod` or a `vendor` folder gives it one."""
        if "vendor/" in folder:
            return folder.rpartition("vendor/")[2]
        modules = self._manifests("go.mod", _GO_MODULE)
        home = next((each for each in _folders_above(f"{folder}/.") if each in modules), None)
        return None if home is None else f"{modules[home]}/{folder[len(home) :]}".rstrip("/")

    def _python_module(self, folder: str, module: str) -> Holder:
        path = module.lstrip(".").replace(".", "/")
        if dots := len(module) - len(module.lstrip(".")):
            return self._python_at(_joined(folder, "../" * (dots - 1), path)) or UNKNOWN
        top, _, rest = path.partition("/")
        if top in PYTHON.standard:
            return STANDARD
        for root in _nearest_first(self._python_roots(top), folder):
            if found := self._python_at(root + path):
                return found
        # The snapshot's root may itself be the package.
        return (self._files.stored("__init__.py") and self._python_at(rest or ".")) or UNKNOWN

    def _python_roots(self, top: str) -> list[str]:
        """An absolute import starts in a folder that is not itself a package."""
        folders = self._folders_with(f"{top}/") + self._folders_with(f"{top}.py")
        return [
            each for each in folders if not each or not self._files.stored(f"{each}__init__.py")
        ]

    def _python_at(self, path: str) -> Holder | None:
        found = self._first(path, _PYTHON_ENDINGS)
        return found or (Folder(path) if "" in self._folders_with(f"{path}/") else None)

    def _script_module(self, folder: str, module: str) -> Holder:
        if module.startswith("node:"):
            return STANDARD
        paths = [_joined(folder, module)] if module[:1] == "." else self._aliased(folder, module)
        # TypeScript imports `a.ts` as `a.js`.
        names = (name for path in paths for name in dict.fromkeys((path, _COMPILED.sub("", path))))
        return next(filter(None, (self._first(name, _SCRIPT_ENDINGS) for name in names)), UNKNOWN)

    def _aliased(self, folder: str, module: str) -> Iterator[str]:
        """Where a bare import may lead: to a package of the workspace, or below a source root."""
        for home, package in self._manifests("package.json", _PACKAGE_NAME).items():
            if module == package:
                yield from (home + entry for entry in _PACKAGE_ENTRIES)
            elif module.startswith(f"{package}/"):
                yield from (home + top + module[len(package) + 1 :] for top in ("", "src/"))
        if "/" in module:
            for above in _folders_above(f"{folder}/."):
                yield from (above + module, above + _PATH_ALIAS.sub("", module))

    def _rust_folder(self, file: CodeFile) -> str:
        """The folder of the file's submodules."""
        folder, name = posixpath.split(file.path)
        return folder if name in ("mod.rs", *_RUST_ROOTS) else file.path.removesuffix(".rs")

    def _is_loose_root(self, file: CodeFile) -> bool:
        """A test, an example or a binary is a crate's root, whatever its name."""
        return posixpath.basename(posixpath.dirname(file.path)) in ("tests", "examples", "bin")

    def _first(self, path: str, endings: tuple[str, ...]) -> Module | None:
        files = (self._files.at(_joined(path + ending).lstrip("/")) for ending in endings)
        return next((Module(file) for file in files if file), None)

    def _read_manifests(self, name: str, pattern: re.Pattern[bytes]) -> dict[str, str]:
        """What each file of this name calls its package, by the file's folder."""
        return {
            folder: match[1].decode()
            for folder in self._folders_with(name)
            if (stored := self._files.stored(folder + name))
            and (match := pattern.search(stored.text))
        }


def _joined(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


def _folders_above(path: str) -> Iterator[str]:
    """From the nearest to the root, each with its final slash."""
    while path := posixpath.dirname(path).strip("/"):
        yield f"{path}/"
    yield ""


def _nearest_first(roots: list[str], folder: str) -> list[str]:
    """Those above the folder, the deepest first, and then the others, the shallowest first."""
    above = list(_folders_above(f"{folder}/."))

    def distance(root: str) -> tuple[bool, int, int]:
        steps = next(place for place, each in enumerate(above) if root.startswith(each))
        return (False, steps, 0) if root in above else (True, root.count("/"), steps)

    return sorted(roots, key=distance)

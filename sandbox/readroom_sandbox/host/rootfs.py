"""Assembles a sandbox's root file system from this interpreter and the guest's packages.

It needs no registry, holds no shell, and always matches the daemon that made it.
"""

import compileall
import hashlib
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import readroom_policies
import readroom_sandbox
from readroom_sandbox.host import libraries

GRAMMARS = (
    "bash c c-sharp cpp dart elixir go hcl java javascript kotlin lua php python ruby rust scala "
    "swift typescript"
)
GUEST_DISTRIBUTIONS = (
    "chardet",
    "google-re2",
    "markdown-it-py",
    "mdurl",
    "msgspec",
    "numpy",
    "pygments",
    "pypdfium2",
    "pyroaring",
    "pystemmer",
    "rapidfuzz",
    "rurex",
    "stringzilla",
    "tree-sitter",
    "typing-extensions",
    *(f"tree-sitter-{grammar}" for grammar in GRAMMARS.split()),
)

PACKAGES = "opt/readroom"
# The interpreter keeps its layout below here, so that it finds its library as on the host.
INTERPRETER = "opt/python"
LIBRARIES = "opt/lib"

_UNNEEDED_STDLIB = """
    site-packages dist-packages config-* *.opt-?.pyc sitecustomize.*
    test _test* idlelib lib2to3 distutils ensurepip pydoc_data venv
    tkinter _tkinter* turtle* curses _curses* readline* nis.* _*dbm.*
    sqlite3 _sqlite3.* _ssl.* _uuid.* _crypt.* xxlimited*
"""
_UNNEEDED_PACKAGED = re.compile(
    r"(^|/)(\.\.|__pycache__|tests)/|\.(pyi|pyx|pxd|a|c|h|cpp|hpp)$"
    r"|^numpy/(distutils/|f2py/|testing/|_pyinstaller/|_core/_simd\.)"
    # Optional builds for newer processors. `libraries` loads every module, on any processor.
    r"|^rapidfuzz/.*_(x86_64_v\d|avx2)\."
)


def fingerprint() -> str:
    """Changes whenever `assemble` would make something else."""
    interpreter = _interpreter()
    recipe = Path(__file__).read_bytes() + Path(libraries.__file__).read_bytes()
    digest = hashlib.sha256(f"{interpreter} {sys.version}".encode() + recipe)
    for name in GUEST_DISTRIBUTIONS:
        digest.update(f"{name} {metadata.version(name)}".encode())
    for source, target in _own_files():
        digest.update(bytes(target) + source.read_bytes())
    return digest.hexdigest()[:16]


def assemble(root: Path) -> dict[str, str]:
    """Fills `root`, and returns the environment that the guest needs there."""
    interpreter, stdlib = _interpreter(), Path(sysconfig.get_path("stdlib"))
    # Python looks for its library here, though on the host the way may lead through a link.
    new_stdlib = _moved(root, interpreter.parent.parent) / sys.platlibdir / stdlib.name
    unneeded = shutil.ignore_patterns(*_UNNEEDED_STDLIB.split())
    shutil.copytree(stdlib, new_stdlib, ignore=unneeded, ignore_dangling_symlinks=True)
    _copy(interpreter, _moved(root, interpreter))
    _link(root / "usr/bin/python3", _moved(Path("/"), interpreter))
    packaged = dict([*_own_files(), *_distribution_files()])
    for source, target in packaged.items():
        _copy(source, root / PACKAGES / target)
    # The root is read-only, so whatever is not compiled now is compiled on every start.
    compileall.compile_dir(root / "opt", quiet=2, stripdir=str(root), prependdir="/")
    modules = [stdlib / "lib-dynload" / each.name for each in new_stdlib.glob("lib-dynload/*.so")]
    modules += [path for path in packaged if ".so" in path.suffixes]
    for library in libraries.loaded_with(interpreter, modules):
        _copy_library(root, library)
    _open_to_all(root)
    return {
        "PATH": "/usr/bin",
        "PYTHONPATH": f"/{PACKAGES}",
        "PYTHONUTF8": "1",
        "LD_LIBRARY_PATH": f"/{LIBRARIES}",
    }


def _interpreter() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def _own_files() -> Iterator[tuple[Path, Path]]:
    for package in (readroom_policies, readroom_sandbox):
        folder = Path(package.__path__[0])
        for source in sorted(folder.rglob("*")):
            target = source.relative_to(folder.parent)
            if source.is_file() and not {"__pycache__", "host"} & set(target.parts):
                yield source, target


def _distribution_files() -> Iterator[tuple[Path, Path]]:
    for name in GUEST_DISTRIBUTIONS:
        for file in metadata.files(name) or []:
            if not _UNNEEDED_PACKAGED.search(str(file)):
                yield Path(file.locate()), Path(file)


def _copy_library(root: Path, library: Path) -> None:
    """A file may ask for a library by a path from its own folder, by name, or by a whole path."""
    place = Path(os.path.normpath(library))
    _copy(library, _moved(root, place))
    for link in (root / LIBRARIES / place.name, root / place.relative_to("/")):
        _link(link, _moved(Path("/"), place))


def _link(link: Path, target: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    if not link.is_symlink():
        link.symlink_to(target)


def _moved(root: Path, path: Path) -> Path:
    return root / INTERPRETER / path.relative_to("/")


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target)


def _open_to_all(root: Path) -> None:
    """Guests run as another user than the one whose umask made these."""
    for path in (root, *root.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755)

"""A sandbox's files, on hosts that lay out their libraries in other ways."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from readroom_sandbox.host import libraries, rootfs
from readroom_sandbox.host.bubblewrap import BubblewrapRuntime
from readroom_sandbox.host.runtime import SandboxError, Spec
from readroom_sandbox.host.sandbox import running
from tests.support.guests import found_by
from tests.support.repos import write_files

# How Arch's prints the loader.
ARCH_LDD = r"""#!/bin/sh
/usr/bin/ldd "$@" | sed -E 's#^\t(/lib[^ ]*/ld-[^ ]*) \(#\t\1 => /usr\1 (#'
"""


async def starts(cache):
    runtime = BubblewrapRuntime(cache)
    try:
        async with running(runtime, Spec("builder", (), 256, 1)) as sandbox:
            return sandbox.alive
    finally:
        await runtime.close()


@pytest.mark.needs("bwrap")
async def test_a_sandbox_starts_whatever_ldd_prints(tmp_path, monkeypatch):
    (write_files(tmp_path / "bin", {"ldd": ARCH_LDD}) / "ldd").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    assert await starts(tmp_path / "cache")


@pytest.mark.needs("bwrap")
async def test_a_sandbox_starts_with_libraries_from_an_awkward_folder(tmp_path, monkeypatch):
    """Its path has a space, and a `..` that follows a link, so that tidying it would go astray."""
    store = tmp_path / "the store (v2)"
    (store / "bin").mkdir(parents=True)
    (store / "lib").mkdir()
    (tmp_path / "profile").symlink_to(store / "bin")
    used = libraries.loaded_with(rootfs._interpreter(), [])
    for library in used:
        shutil.copy(library, store / "lib")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{tmp_path}/profile/../lib")
    assert any(".." in each.parts for each in libraries.loaded_with(rootfs._interpreter(), []))
    assert await starts(tmp_path / "cache")


def test_the_loader_is_listed_by_the_name_that_the_interpreter_asks_for():
    interpreter = rootfs._interpreter()
    (loader,) = [p for p in libraries.loaded_with(interpreter, []) if p.name.startswith("ld-")]
    assert bytes(loader) + b"\0" in interpreter.read_bytes()
    assert subprocess.run([loader, interpreter, "-c", ""]).returncode == 0


def test_an_interpreter_that_cannot_list_its_libraries_is_explained(tmp_path):
    broken = write_files(tmp_path, {"python": "#!/bin/sh\necho no _ctypes >&2; exit 1"}) / "python"
    broken.chmod(0o755)
    with pytest.raises(SandboxError, match="no _ctypes"):
        libraries.loaded_with(Path(broken), [])


async def test_the_diff_library_runs_compiled_in_a_sandbox(runtime):
    """If its extension does not load, RapidFuzz silently falls back to slow Python."""
    source = "import rapidfuzz\nfound = 'rapidfuzz.distance.metrics_cpp' in sys.modules"
    assert await found_by(runtime, source, role="history")

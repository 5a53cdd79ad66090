"""For any tree, rules and call, no tool returns a denied path or a masked value."""

import asyncio
import random
import string
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from readroom_daemon.core.settings import LimitSettings
from readroom_daemon.repos.folder_source import FolderSource
from readroom_policies.paths import PathRules
from readroom_sandbox.protocol.evidence import GatherEvidence
from readroom_sandbox.protocol.tools import FindCode, ListFiles, Outline, ReadFile, SearchCode
from readroom_sandbox.protocol.wire import RefusedError
from tests.support.repos import write_files
from tests.support.snapshots import build_snapshot, open_snapshot

FOLDERS = ["web", "Web", "billing", "docs", "a b"]
NAMES = ["app.py", "tax.go", "notes.md", "conf.yaml", ".env", "id_rsa"]

paths = st.builds(
    lambda folders, name: "/".join([*folders, name]),
    st.lists(st.sampled_from(FOLDERS), max_size=2),
    st.sampled_from(NAMES),
)
patterns = st.sampled_from(
    [*(f"{name}/" for name in FOLDERS), "*.py", "**/docs/", "web/*", "tax.go"]
)
rule_sets = st.builds(
    PathRules,
    st.just(("**",)) | st.lists(patterns, min_size=1, max_size=3).map(tuple),
    st.lists(patterns, max_size=2).map(tuple),
)


async def permitted_files(folder, rules):
    tree = await FolderSource(folder, LimitSettings(), Path("/nowhere")).tree(rules)
    inventory = await tree.inventory()
    batches = [batch async for batch in tree.read(inventory, sorted(inventory.digests))]
    return {file.path: file.content for batch in batches for file in batch}


def calls_about(path, marker, password):
    yield from (ReadFile(each) for each in (path, f"../{path}", f"web/../{path}", path.upper()))
    yield from (Outline(path), Outline(symbol=marker), ListFiles(path.rpartition("/")[0]))
    for query in (marker, password[:8], "password"):
        yield from (SearchCode(query), FindCode(query), GatherEvidence(query, 4000))
    yield SearchCode(".", regex=True, path=path)


@settings(max_examples=25)
@given(st.lists(paths, min_size=1, max_size=8, unique=True), rule_sets, st.integers())
def test_no_tool_returns_a_denied_path_or_a_masked_value(tree, rules, seed):
    password = "Q7" + "".join(random.Random(seed).sample(string.ascii_letters + string.digits, 14))
    markers = {path: f"marker{number}x" for number, path in enumerate(tree)}
    files = {path: f'def {markers[path]}():\n    password = "{password}"\n' for path in tree}
    with tempfile.TemporaryDirectory() as scratch:
        sent = asyncio.run(permitted_files(write_files(Path(scratch, "source"), files), rules))
        run, results = open_snapshot(build_snapshot(Path(scratch, "snapshot"), sent)), []
        for call in (call for path in tree for call in calls_about(path, markers[path], password)):
            with suppress(RefusedError):
                results.append(run(call))
    allowed = {path for path in tree if rules.permits(path)}
    assert {span.path for result in results for span in result.spans()} == allowed
    for name in (name for result in results for name in result.names()):
        assert any(f"{path}/".startswith(f"{name.rstrip('/')}/") for path in allowed)
    assert {path for path in tree if markers[path] in repr(results)} == allowed
    assert password[:8] not in repr(results)

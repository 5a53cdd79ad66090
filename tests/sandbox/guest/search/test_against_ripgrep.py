"""Generated trees and queries, with ripgrep as the judge of which lines match."""

import json
import random
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readroom_daemon.core.hit_lines import lines_of
from readroom_sandbox.guest.search import postings, segment, writer
from readroom_sandbox.protocol.tools import SearchCode
from tests.support.snapshots import build_snapshot, open_snapshot

pytestmark = pytest.mark.needs("rg")

# Among these: the Kelvin sign, the long s, three sigmas, two sharp s, and the Turkish i's.
PIECES = [
    *"aAbeEkKsSiI01_ .(-\t\f\r\u2028",
    *"\u212a\u017f\u03c3\u03c2\u03a3ß\u1e9e\u0130\u0131éÉжЖ日\u0663\ufb01🙂",
    *shlex.split("self Self ask ss fi error '    ' abab"),
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join)
literals = texts.map(lambda text: "".join(f"\\{c}" if c in ".(-" else c for c in text))
CLASSES = r". \w \W \d \D \s \S \pL \P{Lu} [a-f] [^a] [^\w] [\s.] []a] [[:upper:]] \x61 \x{e9}"
REPEATS = ["*", "+", "?", "*?", "+?", "{2}", "{0,2}", "{1,}"]
single = st.sampled_from([*CLASSES.split(), "a", "s", "é"])
patterns = st.recursive(
    literals
    | single
    | st.sampled_from(["^", "$", r"\b", r"\B"])
    | st.builds("{}{}".format, literals | single, st.sampled_from(REPEATS)),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=4).map("".join)
        | st.builds("({}|{})".format, inner, inner | st.just(""))
        | st.builds("{}|{}".format, inner, inner)
        | st.builds("(?:{}){}".format, inner, st.sampled_from(REPEATS))
        | st.builds("(?{}:{})".format, st.sampled_from(["i", "-i", "s"]), inner)
    ),
    max_leaves=6,
)


def generate_tree(chance, count):
    def text():
        pieces = chance.sample(PIECES, chance.choice([4, 10, len(PIECES)]))
        lines = (
            chance.choices(pieces, k=chance.randrange(12)) for _ in range(chance.randrange(25))
        )
        return "\n".join(map("".join, lines))

    folders = ["", "src/", "src/deep/", "tests/"]
    return {f"{chance.choice(folders)}f{chance.randrange(40)}.py": text() for _ in range(count)}


@pytest.fixture(scope="module", params=["fresh", "amended"])
def snapshot(request, tmp_path_factory):
    chance = random.Random(request.param)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "BLOCK_BYTES", 60)
        patch.setattr(writer, "SEGMENT_BYTES", 4000)
        patch.setattr(writer, "_SMALL_BYTES", 100)
        patch.setattr(postings, "_SLAB_BYTES", 100)
        patch.setattr(segment, "_BATCH_BLOCKS", 5)
        folder = build_snapshot(tmp_path_factory.mktemp("tree"), generate_tree(chance, 50))
        for _ in range(3 if request.param == "amended" else 0):
            changed, removed = generate_tree(chance, 5), list(generate_tree(chance, 5))
            folder = build_snapshot(tmp_path_factory.mktemp("tree"), changed, folder, removed)
        yield folder / "repo", open_snapshot(folder)


@pytest.fixture(scope="module")
def ended(tmp_path_factory):
    """Every file ends with a newline, since a search takes one to be there."""
    files = {path: f"{text}\n" for path, text in generate_tree(random.Random(0), 50).items()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "BLOCK_BYTES", 20)
        patch.setattr(writer, "SEGMENT_BYTES", 4000)
        folder = build_snapshot(tmp_path_factory.mktemp("tree"), files)
    return folder / "repo", open_snapshot(folder)


def all_hits(call, query, **arguments):
    hits, offset = [], 0
    while offset is not None:
        page = call(SearchCode(query, max_results=90 if offset else 3, offset=offset, **arguments))
        hits, offset = hits + page.hits, page.next_offset
    assert page.total == len(hits)
    return hits


def ripgrep_events(repo, *options):
    command = ["rg", "--no-config", "-uuu", "--json", "-i", *options, "."]
    ripgrep = subprocess.run(command, cwd=repo, capture_output=True)
    assert ripgrep.stderr == b""
    events = map(json.loads, ripgrep.stdout.split(b"\n")[:-1])
    found = [each["data"] for each in events if each["type"] in ("match", "context")]
    return [(each["path"]["text"].removeprefix("./"), each) for each in found]


def assert_agrees(snapshot, query, *, regex, case_sensitive, path=""):
    repo, call = snapshot
    options = ["-s" if case_sensitive else "-i", *([] if regex else ["-F"])]
    command = ["rg", "--no-config", "-uuu", "-n0", *options, "-e", query, path or "."]
    ripgrep = subprocess.run(command, cwd=repo, capture_output=True)
    assert ripgrep.stderr == b""
    rows = (row.split("\0") for row in ripgrep.stdout.decode().split("\n")[:-1])
    expected = [(name.removeprefix("./"), *rest.split(":", 1)) for name, rest in rows]

    found, offset = [], 0
    while offset is not None:
        page = call(SearchCode(query, regex, case_sensitive, path, 90 if offset else 3, offset))
        assert page.total == len(expected)
        found += [(hit.path, str(hit.line), hit.text) for hit in page.hits]
        offset = page.next_offset
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize("case_sensitive", [False, True])
def test_each_single_character_matches_the_same_lines(snapshot, case_sensitive):
    for character in sorted(set("".join(PIECES))):
        assert_agrees(snapshot, character, regex=False, case_sensitive=case_sensitive)


@settings(max_examples=100)
@given(query=texts, case_sensitive=st.booleans(), path=st.sampled_from(["", "src", "tests"]))
def test_a_literal_matches_the_same_lines(snapshot, query, case_sensitive, path):
    assert_agrees(snapshot, query, regex=False, case_sensitive=case_sensitive, path=path)


@settings(max_examples=150)
@given(query=patterns, case_sensitive=st.booleans())
def test_a_regular_expression_matches_the_same_lines(snapshot, query, case_sensitive):
    assert_agrees(snapshot, query, regex=True, case_sensitive=case_sensitive)


@settings(max_examples=100)
@given(
    parts=st.tuples(literals | single, st.sampled_from([r"\n", r"\s+", r"[^a]*\n", "(?s:.*?)"])),
    last=st.sampled_from(["", r"\n", "^.+$"]) | literals | single,
)
def test_a_multiline_match_starts_on_the_same_lines(ended, parts, last):
    (repo, call), query = ended, "".join([*parts, last])
    expected = {
        (path, each["line_number"] + each["lines"]["text"].encode().count(b"\n", 0, match["start"]))
        for path, each in ripgrep_events(repo, "-U", "-e", query)
        for match in each["submatches"]
    }
    hits = all_hits(call, query, regex=True, multiline=True)
    assert sorted((hit.path, hit.line) for hit in hits) == sorted(expected)


@settings(max_examples=40)
@given(lines=st.lists(texts, min_size=1, max_size=2), context=st.integers(0, 4))
def test_context_shows_the_same_lines(ended, lines, context):
    (repo, call), query = ended, "\n".join(lines)
    expected = {
        (path, number): text
        for path, each in ripgrep_events(repo, "-UF", f"-C{context}", "-e", query)
        for number, text in enumerate(each["lines"]["text"].split("\n")[:-1], each["line_number"])
    }
    shown = lines_of(all_hits(call, query, context=context))
    assert {(line.hit.path, line.number): line.text for line in shown} == expected

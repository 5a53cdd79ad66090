import functools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readroom_sandbox.guest.history.alignment import Alignment, shared_blocks


@given(*[st.lists(st.sampled_from("abc"), max_size=12)] * 2)
def test_an_alignment_keeps_as_many_lines_as_can_be_kept(old, new):
    @functools.cache
    def most(i, j):
        if i == len(old) or j == len(new):
            return 0
        return 1 + most(i + 1, j + 1) if old[i] == new[j] else max(most(i + 1, j), most(i, j + 1))

    steps = Alignment(old, new).get_opcodes()
    rebuilt = [old[a:b] if kind == "equal" else new[c:d] for kind, a, b, c, d in steps]
    assert [line for part in rebuilt for line in part] == new
    assert sum(b - a for kind, a, b, _, _ in steps if kind == "equal") == most(0, 0)


@pytest.mark.parametrize("distinct", [3, 150, 10**9])
def test_a_large_change_among_repeated_lines_keeps_nearly_all_the_rest(distinct):
    chance = random.Random(0)
    old = [str(chance.randrange(distinct)) for _ in range(20_000)]
    new = list(old)
    for at in sorted(chance.sample(range(len(old)), 1000), reverse=True):
        new[at : at + 1] = chance.choice([[], ["new"], chance.sample(old, 2)])
    steps = Alignment(old, new).get_opcodes()
    rebuilt = [old[a:b] if kind == "equal" else new[c:d] for kind, a, b, c, d in steps]
    assert [line for part in rebuilt for line in part] == new
    assert sum(b - a for kind, a, b, _, _ in steps if kind == "equal") >= 18_900


def test_a_moved_part_does_not_hide_what_stayed():
    first, second = [f"first {n}" for n in range(400)], [f"line {n}" for n in range(900)]
    blocks = Alignment(first + second, second + first).get_matching_blocks()
    assert blocks[:-1] == [(400, 0, 900)]


def test_an_insertion_that_fits_in_two_places_takes_the_later():
    old = ["first", "}", "", "third", "}"]
    new = ["changed", "}", "", "second", "}", "", "third", "}", "end"]
    assert shared_blocks(old, new) == [(1, 1, 2), (3, 6, 2)]


@pytest.mark.parametrize("inserted", [3000, 50_000])
def test_a_long_file_keeps_its_lines_around_a_long_insertion(inserted):
    old = [f"line {n}" for n in range(60_000)]
    new = [*old[1:100], *["new"] * inserted, *old[100:-1]]
    assert shared_blocks(old, new) == [(1, 0, 99), (100, 99 + inserted, 59_899)]

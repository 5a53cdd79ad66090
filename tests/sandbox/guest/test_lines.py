from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from readroom_sandbox.guest import lines


@given(text=st.text("ab\n", max_size=40), first=st.integers(1, 20), count=st.integers(0, 20))
def test_any_range_is_read_wherever_the_chunks_end(tmp_path_factory, text, first, count):
    file = tmp_path_factory.getbasetemp() / "lines.txt"
    file.write_text(text)
    expected = text.encode().splitlines()
    with patch.object(lines, "_CHUNK_BYTES", 4):
        found = lines.LineReader(str(file))
        assert found.total == len(expected)
        assert list(found.between(first, first + count)) == expected[first - 1 : first + count]
        assert [found.at(n) for n in range(found.total + 2)] == [b"", *expected, b""]

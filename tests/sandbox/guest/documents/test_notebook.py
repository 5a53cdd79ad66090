import json
import secrets

import pytest

from readroom_sandbox.guest.intake import admit
from readroom_sandbox.guest.ranking.roles import FileRole, role_of
from readroom_sandbox.guest.symbols.extract import parse_file
from readroom_sandbox.protocol.build import SourceFile
from tests.support.documents import cell, notebook

PAID = 'def paid_rows(frame):\n    return frame[frame["status"] == "paid"]'


def shown(book):
    return admit(SourceFile("Sales.IPYNB", book.encode()))


def names(book):
    return [each.name for each in parse_file("a.ipynb", shown(book)).symbols]


def test_a_notebook_is_a_script_with_its_prose_and_outputs_as_comments():
    image = {"data": {"image/png": "iVBOR" * 900, "text/plain": "<Figure>"}}
    error = {"ename": "KeyError", "evalue": "\x1b[31m'status'"}
    prose = cell(f"# Sales\n\n![](data:image/png;base64,{'A' * 900})", kind="markdown")
    text = shown(notebook(prose, cell(PAID, {"text": ["3 rows\n"]}, image, error)))
    assert text == (
        "# %% notebook (.py)\n\n"
        "# %% cell 1 [markdown]\n# # Sales\n#\n# ![](data:image/png;base64,...)\n\n"
        f"# %% cell 2\n{PAID}\n"
        "# Output:\n# 3 rows\n# [An image is not shown.]\n# KeyError: 'status'\n"
    )
    assert role_of("a.ipynb", text, []) is FileRole.SOURCE


def test_a_long_output_says_how_much_is_missing():
    text = shown(notebook(cell("train()", {"text": "epoch\n" * 500})))
    assert text.endswith("# epoch\n# [480 more lines of output are not shown.]\n")


@pytest.mark.parametrize(
    "magic",
    ["%matplotlib inline", "!echo 'a \\\n (b", "rows = !ls (", "len?", "%%bash\nif [ ' ]; then"],
)
def test_a_magic_is_kept_and_hides_no_definition(magic):
    book = notebook(cell(magic), cell(f"%%time\n{PAID}"))
    assert names(book) == ["paid_rows"]
    assert magic.split("\n")[0] in shown(book)


def test_a_notebook_is_outlined_in_its_kernels_language():
    prose = cell("class Prose {}", kind="markdown")
    assert names(notebook(prose, cell("object Job { def run = 1 }"), language="Scala")) == [
        "Job",
        "run",
    ]


def test_an_old_or_lax_notebook_is_read():
    cells = [{"cell_type": "code", "input": [PAID, " # \ud83d"], "metadata": float("nan")}]
    assert names(json.dumps({"worksheets": [{"cells": cells}]})) == ["paid_rows"]


@pytest.mark.parametrize(
    "book", ["<<<<<<< ours\n" + notebook(cell(PAID)), "[]", '{"cells": 3}', "[" * 9000, ""]
)
def test_a_broken_notebook_stays_plain_text(book):
    assert shown(book) == book


def test_secrets_are_masked_in_cells_and_where_outputs_repeat_them():
    first, second = secrets.token_hex(8), secrets.token_hex(8)
    code = f'password = "{first}"\n%env DB_PASSWORD={second}\nconnect(password=entered)'
    text = shown(notebook(cell(code, {"data": {"text/plain": [f"'{first}'"]}})))
    assert first not in text
    assert second not in text
    assert "connect(password=entered)" in text

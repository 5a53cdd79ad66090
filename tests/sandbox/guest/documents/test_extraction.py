import secrets

import pytest

from readroom_sandbox.guest.documents import extraction
from readroom_sandbox.guest.intake import LeftOutError, admit
from readroom_sandbox.guest.ranking.roles import FileRole, role_of
from readroom_sandbox.protocol.build import SourceFile
from tests.support.documents import archive, cell, docx, notebook, paragraph, pdf, table
from tests.support.repos import commit

LOCKED = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>"


@pytest.fixture(autouse=True)
def _ample_time(monkeypatch):
    monkeypatch.setattr(extraction, "_LEAST_SECONDS", 20)


def shown(path, content):
    return admit(SourceFile(path, content))


def reason_for(path, content):
    with pytest.raises(LeftOutError) as raised:
        shown(path, content)
    return raised.value.reason


def test_a_pdf_is_its_lines_under_page_headings():
    text = shown("docs/A.PDF", pdf(["Refunds", "take five days"], [], ["The end"]))
    assert text == (
        "# Page 1\nRefunds\ntake five days\n\n"
        "# Page 2\n[This page has no text. It may be a scan.]\n\n"
        "# Page 3\nThe end\n"
    )
    assert role_of("A.PDF", text, []) is FileRole.DOCS


def test_a_word_document_is_its_headings_paragraphs_and_rows():
    blocks = paragraph("Refunds", style="Heading2"), paragraph("Ta", "ke 5 &lt; 6 días")
    content = docx(*blocks, table(["Plan", "Days"], ["Gold", "2"]))
    assert shown("a.docx", content) == "## Refunds\nTake 5 < 6 días\nPlan | Days\nGold | 2\n"


def test_deleted_text_is_not_shown():
    content = docx("<w:p><w:del><w:r><w:t>Old</w:t></w:r></w:del></w:p>", paragraph("New"))
    assert shown("a.docx", content) == "New\n"


def test_slides_come_in_order_under_their_numbers():
    slides = {f"ppt/slides/slide{n}.xml": f"<sld><p><t>Point {n}</t></p></sld>" for n in (10, 2)}
    assert shown("a.pptx", archive(slides)) == "# Slide 2\nPoint 2\n# Slide 10\nPoint 10\n"


def test_an_open_document_is_its_headings_and_paragraphs():
    body = '<text><h outline-level="2">Refunds</h><p>Take<s/><span>five</span> days</p></text>'
    assert shown("a.odt", archive({"content.xml": body})) == "## Refunds\nTake five days\n"


def test_a_long_paragraph_has_a_line_for_each_sentence():
    sentence = "Refunds, e.g. for damage, take 2.5 days."
    assert shown("a.docx", docx(paragraph(f"{sentence} " * 60))) == f"{sentence}\n" * 60


@pytest.mark.parametrize("line", ['password = "{}"', "password: {}", "password = \u201c{}\u201d"])
def test_extracted_text_is_masked(line):
    secret = secrets.token_hex(8)
    assert secret not in shown("a.docx", docx(paragraph(line.format(secret))))
    assert secret not in shown("a.pdf", pdf([f"password: {secret}"]))


UNREADABLE = {
    "scan.pdf": (lambda: pdf([]), "no_text"),
    "empty.pdf": (bytes, "no_text"),
    "blank.docx": (lambda: docx(paragraph(" ")), "no_text"),
    "locked.pdf": (lambda: pdf(["Secret"], trailer=LOCKED), "encrypted"),
    "locked.docx": (lambda: b"\xd0\xcf" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    "locked.odt": (lambda: archive({"META-INF/manifest.xml": "<encryption-data/>"}), "encrypted"),
    "cut.pdf": (lambda: pdf(["Text"])[:40], "extraction_failed"),
    "cut.docx": (lambda: docx(paragraph("Text"))[:200], "extraction_failed"),
    "wordy.docx": (lambda: docx(paragraph("a" * 2**22)), "extraction_failed"),
    "vast.docx": (lambda: docx("<w:p/>" * 2**23), "extraction_failed"),
    "lfs.pdf": (lambda: b"version https://git-lfs.github.com/spec/v1\noid sha256:0", "lfs_pointer"),
}


@pytest.mark.parametrize("path", UNREADABLE)
def test_an_unreadable_document_has_its_reason_and_harms_no_other(path):
    content, reason = UNREADABLE[path]
    assert reason_for(path, content()) == reason
    assert shown("next.pdf", pdf(["Fine"])) == "# Page 1\nFine\n"


def test_a_document_that_takes_too_long_is_left_out(monkeypatch):
    monkeypatch.setattr(extraction, "_MOST_SECONDS", 1e-6)
    assert reason_for("a.docx", docx(paragraph("Slow") * 9000)) == "extraction_failed"


async def test_a_sandbox_reads_documents_and_their_history(shop):
    files = {
        "a.ipynb": notebook(cell("def paid_rows(): ...")),
        "a.docx": docx(paragraph("Refunds take days")),
        "a.c": "// 电机过热时关闭输出\n".encode("gbk"),
        "a.tf": 'resource "aws_s3_bucket" "logs" {}\n',
    }
    shop.grant("alice", history=True)
    first = commit(shop.source, files | {"a.pdf": pdf(["Refunds"])})
    second = commit(shop.source, {"a.pdf": pdf(["Refunds", "are slow"])})
    session = await shop.alice.open()

    async def call(tool, **arguments):
        return (await shop.alice.tool(session, tool, **arguments)).body

    for query, total in {"Refunds": 2, "电机过热": 1}.items():
        assert (await call("search_code", query=query))["total"] == total
    for symbol in ("paid_rows", "aws_s3_bucket.logs"):
        assert len((await call("outline", symbol=symbol))["definitions"]) == 1
    blamed = (await call("history", mode="blame", path="a.pdf"))["lines"]
    assert [(each["text"], each["commit"]) for each in blamed] == [
        ("# Page 1", first),
        ("Refunds", first),
        ("are slow", second),
    ]
    (added,) = (await call("history", mode="diff", commit=first, path="a.docx"))["patches"]
    assert added["hunks"][0]["lines"] == ["+Refunds take days"]


async def test_blame_does_not_guess_past_a_version_that_cannot_be_read(shop):
    shop.grant("alice", history=True)
    commit(shop.source, {"a.pdf": pdf(["Refunds"], trailer=LOCKED)})
    commit(shop.source, {"a.pdf": pdf(["Refunds"])})
    blamed = await shop.alice.tool(await shop.alice.open(), "history", mode="blame", path="a.pdf")
    assert [each["commit"] for each in blamed.body["lines"]] == [None, None]

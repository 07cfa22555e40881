"""Files are read whole and in order, and a cut is marked."""

import io
import zipfile

import pytest

from focuscrawl.web import documents
from focuscrawl.web.html.links import MAX_LINKS
from focuscrawl.web.media import DOCX, ODT
from focuscrawl.web.reading import read_document

URL = "http://a.test/file"
UPRIGHT = {0: "1 0 0 1 0 0", 90: "0 1 -1 0 800 0", 180: "-1 0 0 -1 800 800", 270: "0 -1 1 0 0 800"}


def read_pdf(pages, rotate=0, drawn=0):
    """Each page is a list of heights and lines."""
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for rows in pages:
        stream = f"{UPRIGHT[drawn]} cm " + " ".join(f"BT /F 10 Tf 70 {y} Td ({line}) Tj ET" for y, line in rows)
        font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 800 800]/Rotate {rotate}/Contents {len(objects) + 2} 0 R{font}>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return read_document(URL, f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode())


def read_zip(media_type, parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, f"<root xmlns='urn:w' xmlns:w='urn:w'>{xml}</root>")
    return read_document(URL, data.getvalue(), media_type)


@pytest.mark.parametrize("rotate", UPRIGHT)
@pytest.mark.parametrize("drawn", UPRIGHT)
def test_a_pdf_is_read_in_order_without_its_running_lines(rotate, drawn):
    bodies = [[f"Ringing day {page}, entry {row}" for row in range(5)] for page in range(3)]
    pages = [
        [(770, "Ringing log"), *((720 - 13 * row, line) for row, line in enumerate(body)), (30, f"- {page + 7} -")]
        for page, body in enumerate(bodies)
    ]
    assert read_pdf(pages, rotate, drawn).text.split("\n") == ["Ringing log", *bodies[0], *bodies[1], *bodies[2]]


def test_docx_text_boxes_and_notes_come_once():
    box = "<txbxContent><p><r><t>Boxed.</t></r></p></txbxContent>"
    drawing = f"<AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent>"
    parts = {
        "word/document.xml": f"<p><r><t>Terns.</t><footnoteReference w:id='1'/>{drawing}</r></p>",
        "word/footnotes.xml": "<footnote w:id='0'><p/></footnote><footnote w:id='1'><p><t>Arctic.</t></p></footnote>",
    }
    assert read_zip(DOCX, parts).text == "Terns.[1]\nBoxed.\n[1] Arctic."


def test_an_odt_note_follows_its_paragraph():
    note = "<note><note-citation>1</note-citation><note-body><p>Arctic.</p></note-body></note>"
    assert read_zip(ODT, {"content.xml": f"<p>Terns{note}<s/>dive.</p>"}).text == "Terns[1] dive.\nArctic."


def test_markdown_is_a_document_with_a_title_and_links():
    document = read_document(URL, b"<p>Badge</p>\n\n# Terns\n\nSee [gulls](gulls.md).", "text/x-markdown")
    assert (document.kind, document.title) == ("doc", "Terns")
    assert [link.url for link in document.links] == ["http://a.test/gulls.md"]


def test_a_cut_is_marked(monkeypatch):
    def index(count):
        return read_document(URL, "".join(f"<a href=/{n}>{n}</a> " for n in range(count)).encode(), "text/html")

    assert index(MAX_LINKS).truncated == ()
    assert index(MAX_LINKS + 1).truncated == ("links",)
    assert read_document(URL, b"terns " * 200_000, "text/plain").truncated == ("text",)
    monkeypatch.setattr(documents, "MAX_PDF_PAGES", 1)
    assert read_pdf([[(400, "One")], [(400, "Two")]]).truncated == ("text",)

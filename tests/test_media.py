import hashlib
import io
import json
import zipfile
from pathlib import Path

import pytest

from demo.files import pdf_bytes, wav_bytes
from focuscrawl.core.records import UrlRecord
from focuscrawl.focus.ranking.kinds import CLASSES, KindPredictor
from focuscrawl.web.media import ODT, sniff
from focuscrawl.web.reading import read_document
from tests.sites import Answer, page, prose


def file(body, content_type="application/octet-stream"):
    return Answer(body, headers={"Content-Type": content_type})


def archive(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        for name, content in parts.items():
            zipped.writestr(name, content)
    return buffer.getvalue()


def docx(text, link):
    relations = f'<Relationships><Relationship Target="{link}" TargetMode="External"/></Relationships>'
    body = f'<w:document xmlns:w="urn:w"><w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body></w:document>'
    return archive(
        {"[Content_Types].xml": "<Types/>", "word/document.xml": body, "word/_rels/document.xml.rels": relations}
    )


def odt(text):
    return archive({"mimetype": ODT, "content.xml": f'<o xmlns:text="urn:t"><text:p>{text}</text:p></o>'})


def test_documents_are_known_by_their_bytes_judged_by_their_text_and_saved(user, serve):
    site = serve()
    report = pdf_bytes("Bird report", prose("birds", 1), [site.url + "/from-pdf"])
    pages = {
        "/download?id=7": file(report),
        "/as-html": file(pdf_bytes("Nests", prose("birds", 2)), "text/html"),
        "/birds.pdf": file(pdf_bytes("Loans", prose("finance", 1)), "application/pdf"),
        "/signin.pdf": file(page("birds", "sign in"), "application/pdf"),
        "/damaged.pdf": file(b"%PDF-1.4 " + b"x" * 2000),
        "/huge.pdf": file(report + b" " * 300_000),
        "/notes.docx": file(docx(prose("birds", 3), site.url + "/from-docx")),
        "/notes.odt": file(odt(prose("birds", 4))),
        "/notes.txt": file(prose("birds", 5), "text/plain"),
    }
    site.pages |= {"/": page("birds", 0, [*pages, "/photo.jpg"]), **pages}
    ran = user.crawl(site, media="pdf,doc", settings={"FOCUS_MAX_FILE_SIZE": 100_000})
    assert ran.paths == ["/as-html", "/download?id=7", "/notes.docx", "/notes.odt", "/notes.txt"]
    assert {"/from-pdf", "/from-docx"} <= set(site.paths) and "/photo.jpg" not in site.paths
    assert "too large 1" in ran.err and "unreadable 1" in ran.err
    item = next(item for item in ran.items if item["title"] == "Bird report")
    checksum = hashlib.sha256(report).hexdigest()
    assert (item["checksum"], item["size"], item["media_type"]) == (checksum, len(report), "application/pdf")
    saved = Path(item["path"])
    assert saved.name == f"{checksum}.pdf" and saved.read_bytes() == report and len(list(saved.parent.iterdir())) == 5


def test_audio_is_judged_by_its_context_and_topic_any_takes_all_of_a_kind(user, serve):
    players = """<figure><audio src="/a"></audio><figcaption>Bird song: birds at dawn</figcaption></figure>
        <figure><audio><source src="/b"></audio><figcaption>Interest rates explained</figcaption></figure>"""
    feed = '<rss><channel><item><title>Birds of the coast</title><enclosure url="/c" type="audio/wav"/>'
    feed += "</item></channel></rss>"
    head = '<link rel="alternate" type="application/rss+xml" href="/feed">'
    sounds = {f"/{name}": file(wav_bytes(pitch=300 + n)) for n, name in enumerate("abc")}
    site = serve({"/": page("cooking", 0, head=head, extra=players), "/feed": file(feed, "text/xml"), **sounds})
    ran = user.crawl(site, media="audio", settings={"FILES_STORE": "saved"})
    assert ran.paths == ["/a", "/c"] and {item["judged_by"] for item in ran.items} == {"context"}
    assert len(list((user.folder / "saved").glob("*.wav"))) == 2
    assert user.crawl(site, topic="any", media="audio").paths == ["/a", "/b", "/c"]


def test_an_unwanted_file_is_cut_short(user, serve):
    sent = []

    def video(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n\0\0\0\x18ftypmp42")
        for _ in range(2000):
            sent.append(request.wfile.write(bytes(100_000)))

    user.crawl(serve({"/": page("birds", 0, ["/watch"]), "/watch": video}))
    assert sum(sent) < 9_000_000
    assert json.loads(user.run("status", "birds", "--json").out)["outcomes"]["unwanted file"] == 1


def test_a_sites_own_habits_overrule_what_an_extension_claims():
    def record(path):
        return UrlRecord(0, f"http://a.test{path}", "a.test", place="a li")

    predictor = KindPredictor()
    assert [CLASSES[predictor.predict(record(path)).argmax()] for path in ("/get?id=0", "/view/0.pdf")] == [
        "html",
        "pdf",
    ]
    for number in range(6):
        predictor.observe(record(f"/get?id={number}"), "pdf")
        predictor.observe(record(f"/view/{number}.pdf"), "html")
    assert [CLASSES[predictor.predict(record(path)).argmax()] for path in ("/get?id=9", "/view/9.pdf")] == [
        "pdf",
        "html",
    ]


def test_a_pdf_is_no_duplicate_of_its_page_and_wider_media_brings_back_what_was_left_out(user, serve):
    text = prose("birds", "twin", 300)
    home = f"<title>Birds</title><p>{text}</p><a href='/twin.pdf'>PDF</a> <a href='/get?id=1'>song</a>"
    site = serve({"/": home, "/twin.pdf": file(pdf_bytes("Birds", text)), "/get?id=1": file(wav_bytes())})
    assert user.crawl(site, media="pdf").paths == ["/twin.pdf"]
    site.hits.clear()
    assert {"/", "/twin.pdf"} <= set(user.crawl(media="html,pdf,audio").paths)
    assert site.paths == ["/get?id=1"]


@pytest.mark.parametrize(
    ("head", "claimed", "kind"),
    [
        (b'<?xml version="1.0"?>\n<!-- Made with an editor -->\n<svg xmlns="x">', "image/svg+xml", "image"),
        (b"<br />\n<b>Notice</b>: Undefined index<br />\n%PDF-1.4\n", "application/pdf", "pdf"),
        (b"<!doctype html><title>Files that start with %PDF-1.4\n</title>", "application/pdf", "html"),
        (archive({"customXml/item1.xml": "<a/>", "word/document.xml": "<b/>"}), "application/octet-stream", "doc"),
        (b"Notes on birds", "application/force-download", "doc"),
    ],
    ids=["svg", "pdf after a notice", "page about pdf", "docx", "text"],
)
def test_files_are_known_by_their_first_bytes(head, claimed, kind):
    assert sniff(head, claimed)[0] == kind


def test_lazy_images_are_found_and_a_bare_download_link_takes_its_cards_words():
    card = "<div><div>{}</div><div><a href='/{}.mp3'>Download</a></div></div>".format
    markup = f"<img src='data:,' data-src='/a.png'><img srcset='/b.png 1x, /c.png 2x'>{card('Owls', 1)}{card('Tax', 2)}"
    links = read_document("http://a.test/", markup.encode(), "text/html", images=True).links
    assert [link.url[13:] for link in links] == ["/a.png", "/c.png", "/1.mp3", "/2.mp3"]
    assert [link.context.split() for link in links[2:]] == [["Owls", "Download"], ["Tax", "Download"]]

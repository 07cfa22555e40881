"""Read PDF, DOCX, ODT, Markdown and plain text, and the metadata of files that hold no text."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any, NamedTuple

from focuscrawl.core.errors import Unreadable
from focuscrawl.core.records import Document, Link, Provenance
from focuscrawl.web.dates import iso_date
from focuscrawl.web.encoding import decode
from focuscrawl.web.html.links import MAX_LINKS, squeeze
from focuscrawl.web.language import detect_language
from focuscrawl.web.locating.urls import normalise
from focuscrawl.web.media import DOCX, MARKDOWN, ODT
from focuscrawl.web.names import authors_in
from focuscrawl.web.office import docx_text, odt_text
from focuscrawl.web.pdf import read_page, running_text

MAX_TEXT_CHARS = 1_000_000
MAX_PDF_PAGES = 500
_PDFIUM_WANTS_PASSWORD = 4
MAX_PART_BYTES = 50 * 2**20

_WRITTEN_URL = re.compile(r"""https?://[^\s<>"']*[^\s<>"'.,;:!?)\]]""")

_MARKDOWN_LINK = re.compile(r"(?<!!)\[[^\[\]\n]{0,300}\]\(([^\s()]+)")
_MARKDOWN_TITLE = re.compile(r"""^(?:title: *["']?|# +)(.*[^\s"'#])""", re.M)
_FILE_NAME = re.compile(
    r".*\.(?:pdf|docx?|odt|rtf|txt|tex|dvi|e?ps|indd|qx[dp]|p(?:65|md)|cdr|pptx?|xlsx?|html?)|Microsoft \w+ - .*"
    r"|untitled\S*|(?:document|slide) ?\d*|\S*[_\\]\S*",
    re.I,
)
_LICENCE = re.compile(rb"https?://creativecommons\.org/(?:licenses|publicdomain)/[a-z-]+/\d\.\d/?")


class _Contents(NamedTuple):
    title: str
    text: str
    link_targets: Sequence[str] = ()
    provenance: Provenance = Provenance()
    has_more_pages: bool = False


def read_file(url: str, body: bytes, kind: str, media_type: str, content_type: str = "") -> Document:
    """Raises Unreadable for a damaged or encrypted file."""
    readers = {"application/pdf": _read_pdf, DOCX: _read_docx, ODT: _read_odt}
    if media_type == "text/plain":
        contents = _Contents("", decode(body, content_type)[0])
    elif media_type == MARKDOWN:
        contents = _read_markdown(decode(body, content_type)[0])
    elif media_type in readers:
        try:
            contents = readers[media_type](body)
        except Unreadable:
            raise
        except Exception as error:  # Each parser has errors of its own, and any of them means a damaged file.
            problem = "encrypted" if getattr(error, "err_code", None) == _PDFIUM_WANTS_PASSWORD else "damaged"
            raise Unreadable(f"{problem} {kind} file") from error
    else:
        contents = _Contents(*_metadata(body, kind))
    text = re.sub(r"\r\n?", "\n", contents.text[:MAX_TEXT_CHARS]).strip()
    links = _links(url, text, contents.link_targets)
    cuts = {"text": contents.has_more_pages or len(contents.text) > MAX_TEXT_CHARS, "links": len(links) > MAX_LINKS}
    has_text = bool(text) and kind in ("pdf", "doc")
    title = "" if _FILE_NAME.fullmatch(contents.title.strip()) else contents.title
    return Document(
        url,
        kind,
        media_type,
        title=squeeze(title or (text.partition("\n")[0][:120] if has_text else ""))[:300],
        text=text,
        language=detect_language(text),
        links=links[:MAX_LINKS],
        judged_by="text" if has_text else "context",
        provenance=contents.provenance,
        truncated=tuple(part for part, is_cut in cuts.items() if is_cut),
    )


def _links(base: str, text: str, targets: Sequence[str]) -> tuple[Link, ...]:
    written = [(m[0], text[max(0, m.start() - 90) : m.start()]) for m in _WRITTEN_URL.finditer(text)]
    links: dict[str, Link] = {}
    for href, context in [*written, *((target, "") for target in targets)]:
        if len(links) > MAX_LINKS:
            break
        if (url := normalise(href, base)) and url != base:
            links.setdefault(url, Link(url, context=context, place="document"))
    return tuple(links.values())


def _read_markdown(text: str) -> _Contents:
    title = _MARKDOWN_TITLE.search(text, 0, 2000)
    return _Contents(title[1] if title else "", text, _MARKDOWN_LINK.findall(text, 0, MAX_TEXT_CHARS))


def _read_pdf(body: bytes) -> _Contents:
    import pypdfium2

    pdf = pypdfium2.PdfDocument(body)
    try:
        pages = [read_page(pdf, number) for number in range(min(len(pdf), MAX_PDF_PAGES))]
        targets = [target for page in pages for target in page.link_targets]
        title, provenance = pdf.get_metadata_value("Title"), _pdf_provenance(pdf, body)
        return _Contents(title, running_text(pages), targets, provenance, len(pdf) > MAX_PDF_PAGES)
    finally:
        pdf.close()


def _pdf_provenance(pdf: Any, body: bytes) -> Provenance:
    try:
        date, author = pdf.get_metadata_value("CreationDate"), pdf.get_metadata_value("Author")
    except UnicodeError:  # Damaged metadata must not cost the text.
        date = author = ""
    licence = _LICENCE.search(body.partition(b"<x:xmpmeta")[2].partition(b"</x:xmpmeta")[0])
    return Provenance(iso_date(date), authors_in([author]), licence[0].decode() if licence else None)


def _read_docx(body: bytes) -> _Contents:
    archive = zipfile.ZipFile(io.BytesIO(body))
    notes = (_part(archive, f"word/{name}.xml") for name in ("footnotes", "endnotes"))
    text = docx_text(_part(archive, "word/document.xml", required=True), *notes)
    parts = (_part(archive, f"word/_rels/{name}.xml.rels") for name in ("document", "footnotes", "endnotes"))
    relations = [relation for part in parts for relation in part]
    targets = [r.get("Target", "") for r in relations if r.get("TargetMode") == "External"]
    return _office_contents(_part(archive, "docProps/core.xml"), text, targets)


def _read_odt(body: bytes) -> _Contents:
    archive = zipfile.ZipFile(io.BytesIO(body))
    content = _part(archive, "content.xml", required=True)
    targets = [a.get("{http://www.w3.org/1999/xlink}href", "") for a in content.iter("{*}a")]
    return _office_contents(_part(archive, "meta.xml"), odt_text(content), targets)


def _office_contents(properties: Any, text: str, targets: list[str]) -> _Contents:
    date = properties.findtext(".//{*}created") or properties.findtext(".//{*}creation-date") or ""
    author = properties.findtext(".//{*}initial-creator") or properties.findtext(".//{*}creator") or ""
    title = properties.findtext(".//{*}title") or ""
    return _Contents(title, text, targets, Provenance(iso_date(date), authors_in([author])))


def _part(archive: zipfile.ZipFile, name: str, required: bool = False) -> Any:
    from lxml import etree

    if name not in archive.namelist() and not required:
        return etree.Element("absent")
    if archive.getinfo(name).file_size > MAX_PART_BYTES:
        raise Unreadable(f"document unpacks to over {MAX_PART_BYTES >> 20} MiB")
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False, no_network=True))


def _metadata(body: bytes, kind: str) -> tuple[str, str]:
    """A title and a description from the file's own tags, where it has any."""
    if kind in ("audio", "video"):
        from tinytag import TinyTag

        try:
            tag = TinyTag.get(file_obj=io.BytesIO(body), duration=False)
        except Exception:  # Tags are optional: the link's context still describes the file.
            return "", ""
        return tag.title or "", "\n".join(filter(None, (tag.artist, tag.album, tag.genre, tag.comment)))
    # XMP packets, SVG titles and PNG text chunks are plain text inside the file.
    fields = re.findall(
        rb"<(?:dc:title|dc:description|title|desc)>(?:\s*<rdf:[^>]*>)*([^<]{1,500})"
        rb"|tEXt(?:Title|Description|Comment)\x00([ -~]{1,500})(?=[\s\S]{4}\x00\x00)",
        body[:200_000],
    )
    texts = [b"".join(groups).decode("utf-8", "replace").strip() for groups in fields]
    return (texts[0], "\n".join(texts[1:])) if texts else ("", "")

"""Read PDF, DOCX, ODT and plain text, and the metadata of files that hold no text."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from focuscrawl.core.errors import Unreadable
from focuscrawl.core.records import Document, Link, Provenance
from focuscrawl.web.dates import iso_date
from focuscrawl.web.encoding import decode
from focuscrawl.web.html.links import MAX_LINKS, squeeze
from focuscrawl.web.language import detect_language
from focuscrawl.web.locating.urls import normalise
from focuscrawl.web.media import DOCX, ODT

MAX_TEXT_CHARS = 1_000_000
MAX_PDF_PAGES = 500
_PDFIUM_WANTS_PASSWORD = 4
MAX_PART_BYTES = 50 * 2**20

_WRITTEN_URL = re.compile(r"""https?://[^\s<>"']*[^\s<>"'.,;:!?)\]]""")

# PDFium marks a hyphen at the end of a line with one of two control characters, or leaves it.
_BROKEN_WORD = re.compile(r"\b([^\W\d_]++)(?:[\x02\ufffe\u00ad](?:\r?\n)?|-\r?\n)([^\W\d_]+)")
_LIGATURES = str.maketrans({"\ufb00": "ff", "\ufb01": "fi", "\ufb02": "fl", "\ufb03": "ffi", "\ufb04": "ffl"})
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


def read_file(url: str, body: bytes, kind: str, media_type: str, content_type: str = "") -> Document:
    """Raises Unreadable for a damaged or encrypted file."""
    readers = {"application/pdf": _read_pdf, DOCX: _read_docx, ODT: _read_odt}
    if media_type == "text/plain":
        contents = _Contents("", decode(body, content_type)[0])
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
    has_text = bool(text) and kind in ("pdf", "doc")
    title = "" if _FILE_NAME.fullmatch(contents.title.strip()) else contents.title
    return Document(
        url,
        kind,
        media_type,
        title=squeeze(title or (text.partition("\n")[0][:120] if has_text else ""))[:300],
        text=text,
        language=detect_language(text),
        links=_links(url, text, contents.link_targets),
        judged_by="text" if has_text else "context",
        provenance=contents.provenance,
    )


def _links(base: str, text: str, targets: Sequence[str]) -> tuple[Link, ...]:
    written = [(m[0], text[max(0, m.start() - 90) : m.start()]) for m in _WRITTEN_URL.finditer(text)]
    links: dict[str, Link] = {}
    for href, context in [*written, *((target, "") for target in targets)][:MAX_LINKS]:
        if (url := normalise(href, base)) and url != base:
            links.setdefault(url, Link(url, context=context, place="document"))
    return tuple(links.values())


def _read_pdf(body: bytes) -> _Contents:
    import pypdfium2

    pdf = pypdfium2.PdfDocument(body)
    try:
        texts: list[str] = []
        targets: list[str] = []
        for number in range(min(len(pdf), MAX_PDF_PAGES)):
            page = pdf[number]
            texts.append(page.get_textpage().get_text_bounded())
            targets.extend(_pdf_link_targets(pdf, page))
            page.close()
        provenance = _pdf_provenance(pdf, body)
        return _Contents(pdf.get_metadata_value("Title"), _with_whole_words("\n".join(texts)), targets, provenance)
    finally:
        pdf.close()


def _with_whole_words(text: str) -> str:
    """Join words broken at a line's end. The hyphen stays before a capital, or if the text has that compound."""
    text = text.translate(_LIGATURES)
    compounds = set(re.findall(r"\b[^\W\d_]++-[^\W\d_]+", text.lower()))

    def joined(match: re.Match[str]) -> str:
        head, tail = match.groups()
        is_compound = f"{head}-{tail}".lower() in compounds or head[-1].isupper() != tail[0].isupper()
        return f"{head}-{tail}" if is_compound else head + tail

    return re.sub("[\x02\ufffe]", "-", _BROKEN_WORD.sub(joined, text))


def _pdf_provenance(pdf: Any, body: bytes) -> Provenance:
    try:
        date, author = pdf.get_metadata_value("CreationDate"), pdf.get_metadata_value("Author")
    except UnicodeError:  # Damaged metadata must not cost the text.
        date = author = ""
    licence = _LICENCE.search(body.partition(b"<x:xmpmeta")[2].partition(b"</x:xmpmeta")[0])
    return Provenance(iso_date(date), _author(author), licence[0].decode() if licence else None)


def _author(name: str) -> str | None:
    return squeeze(name)[:300] or None


def _pdf_link_targets(pdf: Any, page: Any) -> Iterator[str]:
    import ctypes

    from pypdfium2 import raw

    position, link, buffer = ctypes.c_int(0), raw.FPDF_LINK(), ctypes.create_string_buffer(2048)
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and 1 < raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer)) <= len(buffer):
            yield buffer.value.decode("utf-8", "replace")


def _read_docx(body: bytes) -> _Contents:
    archive = zipfile.ZipFile(io.BytesIO(body))
    paragraphs = _part(archive, "word/document.xml", required=True).iter("{*}p")
    text = "\n".join("".join(run.text or " " for run in p.iter("{*}t", "{*}tab", "{*}br")) for p in paragraphs)
    relations = _part(archive, "word/_rels/document.xml.rels")
    targets = [r.get("Target", "") for r in relations if r.get("TargetMode") == "External"]
    return _office_contents(_part(archive, "docProps/core.xml"), text, targets)


def _read_odt(body: bytes) -> _Contents:
    archive = zipfile.ZipFile(io.BytesIO(body))
    content = _part(archive, "content.xml", required=True)
    for gap in content.iter("{*}s", "{*}tab", "{*}line-break"):
        gap.text = " "
    text = "\n".join("".join(p.itertext()) for p in content.iter("{*}p", "{*}h"))
    targets = [a.get("{http://www.w3.org/1999/xlink}href", "") for a in content.iter("{*}a")]
    return _office_contents(_part(archive, "meta.xml"), text, targets)


def _office_contents(properties: Any, text: str, targets: list[str]) -> _Contents:
    date = properties.findtext(".//{*}created") or properties.findtext(".//{*}creation-date") or ""
    author = properties.findtext(".//{*}initial-creator") or properties.findtext(".//{*}creator") or ""
    title = properties.findtext(".//{*}title") or ""
    return _Contents(title, text, targets, Provenance(iso_date(date), _author(author)))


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

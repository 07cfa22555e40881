"""Tell kinds of file apart: by extension, by Content-Type and by their first bytes."""

import re
from collections.abc import Iterable

from focuscrawl.core.records import FetchPurpose, Tier, UrlRecord
from focuscrawl.web.encoding import decode
from focuscrawl.web.locating.urls import path_of

KINDS = ("html", "pdf", "doc", "audio", "video", "image")
OTHER = "other"
FEED = "feed"
SNIFF_BYTES = 1024

DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
ODT = "application/vnd.oasis.opendocument.text"
MARKDOWN = "text/markdown"

_EXTENSIONS = {
    "html": "html htm xhtml shtml",
    "pdf": "pdf",
    "doc": "doc docx odt txt rtf",
    "audio": "mp3 wav ogg oga opus flac m4a aac wma aif aiff",
    "video": "mp4 m4v webm mkv mov avi wmv mpg mpeg ogv flv",
    "image": "jpg jpeg png gif webp svg bmp tif tiff ico avif heic",
    OTHER: "zip gz tgz bz2 xz zst 7z rar tar iso exe msi dmg deb rpm apk jar bin css woff woff2 ttf eps ps dvi "
    "xls xlsx ods ppt pptx odp epub torrent swf",
}
_KIND_OF_EXTENSION = {extension: kind for kind, names in _EXTENSIONS.items() for extension in names.split()}
_EXTENSION = re.compile(r"\.([A-Za-z0-9]{1,7})$")
_PREAMBLE = rb"(?:\xef\xbb\xbf)?\s*(?:<\?.*?>\s*|<!--.*?-->\s*){0,4}"

# Signature, media type, and the extension that a saved copy gets.
_SIGNATURES = [
    (re.compile(pattern, re.S), media_type, extension)
    for pattern, media_type, extension in (
        (rb"[^<]{0,1000}?%PDF-\d|\s*<br ?/?>.*?%PDF-\d\.\d[\r\n]", "application/pdf", "pdf"),  # PHP's notices.
        (rb"PK\x03\x04.{26}mimetype.{0,40}?application/vnd.oasis.opendocument.text", ODT, "odt"),
        (rb"PK\x03\x04.{26}(?:word/|\[Content_Types\]\.xml|_rels/|docProps/|customXml/)", DOCX, "docx"),
        (rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "application/msword", "doc"),
        (rb"\{\\rtf", "application/rtf", "rtf"),
        (rb"\x89PNG", "image/png", "png"),
        (rb"\xff\xd8\xff", "image/jpeg", "jpg"),
        (rb"GIF8[79]a", "image/gif", "gif"),
        (rb"RIFF....WEBP", "image/webp", "webp"),
        (rb"II\*\x00|MM\x00\*", "image/tiff", "tif"),
        (rb"....ftypavi[fs]", "image/avif", "avif"),
        (rb"....ftyp(?:heic|mif1)", "image/heic", "heic"),
        (_PREAMBLE + rb"<(?:!DOCTYPE svg|svg\b)", "image/svg+xml", "svg"),
        (rb"ID3[\x02-\x04]|\xff[\xfb\xfa\xf3\xf2\xe3]", "audio/mpeg", "mp3"),
        (rb"\xff[\xf1\xf9]", "audio/aac", "aac"),
        (rb"BM....\x00{4}", "image/bmp", "bmp"),
        (rb"RIFF....WAVE", "audio/wav", "wav"),
        (rb"fLaC", "audio/flac", "flac"),
        (rb"OggS.{20,60}theora", "video/ogg", "ogv"),
        (rb"OggS", "audio/ogg", "ogg"),
        (rb"....ftypM4[AB]", "audio/mp4", "m4a"),
        (rb"....ftyp", "video/mp4", "mp4"),
        (rb"RIFF....AVI ", "video/x-msvideo", "avi"),
        (rb"\x1a\x45\xdf\xa3", "video/webm", "webm"),
        (rb"\x00\x00\x01[\xba\xb3]", "video/mpeg", "mpg"),
        (rb"PK\x03\x04", "application/zip", "zip"),
        (rb"\x1f\x8b", "application/gzip", "gz"),
    )
]
_SAVED_AS = {media_type: extension for _, media_type, extension in _SIGNATURES} | {"text/plain": "txt", MARKDOWN: "md"}
_FEED = re.compile(_PREAMBLE + rb"<(?:\w+:)?(?:rss|feed|RDF|urlset|sitemapindex)\b", re.S)
_HTML = re.compile(
    _PREAMBLE + rb"<(?:!doctype\s+html|html|head|body|title|meta|script|div|table|form|h1|p|a|br)[\s>]", re.S | re.I
)
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_VAGUE_TYPE = re.compile(r"|.*/(?:octet-stream|(?:force-|x-)?download)")


def extension_of(url: str) -> str:
    match = _EXTENSION.search(path_of(url).partition("?")[0])
    return match[1].lower() if match else ""


def kind_of_extension(extension: str) -> str:
    return _KIND_OF_EXTENSION.get(extension, "")


def kind_of_type(content_type: str) -> str:
    """The kind that a Content-Type claims, or '' if it claims nothing."""
    media_type = _essence(content_type)
    family = media_type.partition("/")[0]
    if _VAGUE_TYPE.fullmatch(media_type):
        return ""
    if media_type in _HTML_TYPES:
        return "html"
    if media_type in ("application/pdf", "application/x-pdf"):
        return "pdf"
    if media_type in (DOCX, ODT, "application/msword", "application/rtf", "text/plain", MARKDOWN):
        return "doc"
    if media_type in ("application/rss+xml", "application/atom+xml"):
        return FEED
    return family if family in ("audio", "video", "image") else OTHER


def sniff(head: bytes, content_type: str = "") -> tuple[str, str]:
    """The kind and media type of a file. Its first bytes overrule what the server claims."""
    head, claimed = head[:SNIFF_BYTES], _essence(content_type)
    for signature, media_type, _ in _SIGNATURES:
        if signature.match(head):
            return _refine(media_type, claimed)
    if claimed == MARKDOWN and not _is_binary(head, content_type):  # It may begin with a tag.
        return "doc", MARKDOWN
    if _FEED.match(head):
        return FEED, claimed or "application/xml"
    if _HTML.match(head) or (claimed in _HTML_TYPES and not _is_binary(head, content_type)):
        return "html", claimed if claimed in _HTML_TYPES else "text/html"
    kind = kind_of_type(claimed)
    if _is_binary(head, content_type):
        return (kind if kind in ("audio", "video", "image") else OTHER), claimed or "application/octet-stream"
    return ("doc", "text/plain") if claimed == "text/plain" or not kind else (OTHER, claimed)


def _is_binary(head: bytes, content_type: str) -> bool:
    text = decode(head, content_type)[0]
    return len(_BINARY.findall(text)) > len(text) / 50


def _refine(media_type: str, claimed: str) -> tuple[str, str]:
    """Some signatures name only a container, and then the header says what is inside."""
    if media_type in ("video/mp4", "video/webm") and claimed.startswith("audio/"):
        return "audio", claimed
    if media_type == "application/zip" and claimed in (DOCX, ODT):
        return "doc", claimed
    if media_type in (DOCX, "application/msword") and re.search("spreadsheet|presentation|excel|powerpoint", claimed):
        return OTHER, claimed
    return kind_of_type(media_type), media_type


def kinds_to_read(record: UrlRecord, media: Iterable[str]) -> frozenset[str] | None:
    """The kinds that are worth downloading whole for this URL; None means any."""
    if record.purpose == FetchPurpose.SITEMAP:
        return None
    if record.purpose == FetchPurpose.REVISIT:
        media = KINDS
    if record.depth == 0 and extension_of(record.url) in ("", "gz", "xml", "json", "rss", "atom", "rdf", "php"):
        media = (*media, OTHER)  # It may be a sitemap or a feed.
    named_by_user = record.tier == Tier.EXAMPLE or record.depth == 0
    return frozenset(("html", FEED, *media, *(("pdf", "doc") if named_by_user else ())))


def saved_extension(media_type: str) -> str:
    return _SAVED_AS.get(media_type, "bin")


def _essence(content_type: str) -> str:
    return re.split("[;,]", content_type)[0].strip().lower().replace("/x-markdown", "/markdown")

"""Read any response body or local file as a document."""

import re
from collections.abc import Container, Sequence
from pathlib import Path

from focuscrawl.core.errors import Unreadable
from focuscrawl.core.records import Document, Provenance, Reply, Role
from focuscrawl.web.documents import MAX_TEXT_CHARS, read_file
from focuscrawl.web.html.links import link_resolver
from focuscrawl.web.html.listings import find_filing
from focuscrawl.web.html.markup import parse
from focuscrawl.web.html.page import read_html, robots_rules
from focuscrawl.web.html.provenance import provenance_of
from focuscrawl.web.locating.urls import hide_passwords
from focuscrawl.web.media import KINDS, sniff
from focuscrawl.web.reservations import in_headers, in_markup

MAX_LOCAL_BYTES = 50 * 2**20

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_SUSPECT_BYTES = bytes([*range(9), *range(11, 32), 0x7F, 0xED, 0xEF])
_HIGH_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")
_MAY_RESERVE = re.compile(r"no(?:image)?ai|tdm-reservation|rsl\+xml", re.I)
_TYPE_OF_SUFFIX = {".html": "text/html", ".htm": "text/html", ".txt": "text/plain", ".md": "text/plain"}


def read_document(
    url: str,
    body: bytes,
    content_type: str = "",
    robots_tags: Sequence[str] = (),
    agent: str = "",
    images: bool = False,
    fetched: Container[str] = (),
    role: Role | None = None,
) -> Document:
    """Links to the URLs in `fetched` come without their place and context. `role` is given if it is known already."""
    kind, media_type = sniff(body, content_type)
    if kind not in KINDS:
        raise Unreadable(f"cannot read {media_type}")
    if kind == "html":
        document = read_html(url, body, content_type, robots_tags, agent, images, fetched, role)
    else:
        rules = robots_rules(robots_tags, agent)
        document = read_file(url, body, kind, media_type, content_type)
        document = document._replace(
            noindex="noindex" in rules, nofollow="nofollow" in rules, restrictions=in_markup(rules)
        )
        document = document._replace(links=()) if document.nofollow else document
    return document._replace(
        sections=_plain_names(document.sections),
        tags=_plain_names(document.tags),
        media_type=plain(media_type)[:100],
        title=plain(document.title),
        text=plain(document.text[:MAX_TEXT_CHARS]),
        truncated=("text",) * (len(document.text) > MAX_TEXT_CHARS) + document.truncated,
        provenance=_plain_provenance(document.provenance),
    )


def read_declarations(url: str, body: bytes, content_type: str, agent: str = "") -> Document:
    """What a page says of itself, without the slow search for its text. Empty if the body is unreadable."""
    try:
        if sniff(body, content_type)[0] != "html":
            return read_document(url, body, content_type)
        markup = parse(body, content_type)
        if _MAY_RESERVE.search(markup.source):
            return read_document(url, body, content_type, agent=agent)
        provenance = _plain_provenance(provenance_of(markup.tree, url))
        filing = find_filing(markup, url, link_resolver(url, markup.encoding), links_to_sections=True)
        return Document(url, provenance=provenance, tags=_plain_names(filing.tags))
    except Exception:  # One odd body must not keep a stored crawl from opening.
        return Document(url)


def with_headers(document: Document, reply: Reply, agent: str) -> Document:
    """The document with the restrictions in its reply's headers too."""
    rules = robots_rules((value for name, value in reply.headers if name.lower() == "x-robots-tag"), agent)
    return document._replace(restrictions=in_headers(reply.headers, document.restrictions + in_markup(rules)))


def read_local(path: Path) -> Document:
    try:
        if path.stat().st_size > MAX_LOCAL_BYTES:
            raise Unreadable(f"over {MAX_LOCAL_BYTES >> 20} MiB")
        body = path.read_bytes()
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from error
    return read_local_bytes(path.name, body)


def read_local_bytes(name: str, body: bytes) -> Document:
    content_type = _TYPE_OF_SUFFIX.get(Path(name).suffix.lower(), "")
    document = read_document("http://local.invalid/", body, content_type)
    if not document.text or document.judged_by != "text":
        raise Unreadable("no text in it")
    return document._replace(links=())


def _plain_names(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, (" ".join(plain(name).split()) for name in names)))


def _plain_provenance(provenance: Provenance) -> Provenance:
    return Provenance(*(value and plain(value) for value in provenance))


def plain(text: str) -> str:
    """Text that is safe for a database and a terminal, with no password left in its URLs."""
    data = text.encode("utf-8", "surrogatepass")
    # Nearly all text is clean, and these checks on its bytes are far quicker than the substitution.
    clean = len(data.translate(None, _SUSPECT_BYTES)) == len(data) and not _HIGH_CONTROL.search(data)
    return hide_passwords(text if clean else _CONTROLS.sub(" ", text))

"""Read lists of URLs: sitemaps, sitemap indexes, and RSS or Atom feeds."""

import io
import re
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any, NamedTuple

from focuscrawl.core.errors import Unreadable
from focuscrawl.core.records import Link
from focuscrawl.web.media import kind_of_type
from focuscrawl.web.urls import normalise

MAX_SITEMAP_BYTES = 50 * 2**20
MAX_ENTRIES = 50_000
INDEX_PLACE = "sitemap-index"

_BARE_AMPERSAND = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)", re.S)


class Entry(NamedTuple):
    link: Link
    modified: float = 0.0


def read_listing(url: str, body: bytes) -> list[Entry]:
    """The format is told from the bytes, because servers label sitemaps anyhow."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_SITEMAP_BYTES)
        except zlib.error as error:
            raise Unreadable("damaged gzip") from error
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = re.sub(r"^<\?xml[^>]*>", "", body.decode("utf-16", "replace")).encode()
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not body.startswith(b"<"):
        targets = (normalise(line.decode("utf-8", "replace")) for line in islice(io.BytesIO(body), MAX_ENTRIES))
        return [Entry(Link(target, place="sitemap")) for target in targets if target]
    # After one bare ampersand, the parser would drop the escaped ones too.
    body = _BARE_AMPERSAND.sub(lambda match: b"&amp;" if match[0] == b"&" else match[0], body)
    return list(islice(_xml_entries(url, body), MAX_ENTRIES))


def _xml_entries(base: str, body: bytes) -> Iterator[Entry]:
    from lxml import etree

    tags = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")
    try:
        for _, element in etree.iterparse(io.BytesIO(body), tag=tags, recover=True, resolve_entities=False):
            name = element.tag.rpartition("}")[2]
            if name in ("item", "entry"):
                yield from _feed_entries(base, element)
            elif (href := element.findtext("{*}loc")) and (url := normalise(href, base)):
                place = INDEX_PLACE if name == "sitemap" else "sitemap"
                link = Link(url, (element.findtext(".//{*}title") or "")[:200], place=place)
                yield Entry(link, _timestamp(element.findtext("{*}lastmod") or ""))
            element.clear()
    except etree.XMLSyntaxError:
        return


def _feed_entries(base: str, item: Any) -> Iterator[Entry]:
    title = (item.findtext("{*}title") or "").strip()[:200]
    summary = (item.findtext("{*}description") or item.findtext("{*}summary") or "")[:300]
    for node in item.iter("{*}link", "{*}enclosure"):
        href = node.get("href") or node.get("url") or node.text
        if href and (url := normalise(href, base)):
            place = "enclosure" if node.tag.endswith("enclosure") or node.get("rel") == "enclosure" else "feed"
            yield Entry(Link(url, title, summary, place, kind_of_type(node.get("type", ""))))


def _timestamp(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text.strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0.0

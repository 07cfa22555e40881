"""Read lists of URLs: sitemaps, sitemap indexes, and RSS or Atom feeds."""

import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any, NamedTuple

from focuscrawl.core.errors import Unreadable
from focuscrawl.core.records import Link
from focuscrawl.web.encoding import decode
from focuscrawl.web.locating.urls import normalise, resolve
from focuscrawl.web.media import kind_of_type

MAX_SITEMAP_BYTES = 50 * 2**20
MAX_ENTRIES = 50_000
LINKS_AT_ONCE = 100  # The rest of a longer list is scored between requests.
INDEX_PLACE = "sitemap-index"
_ROOT = re.compile(r"<(?:\w+:)?(?:rss|feed|RDF|urlset|sitemapindex)[\s>]")
_MARKDOWN_ITEM = re.compile(r"\s*[-*] \[([^\]]{0,200})\]\((\S+)\):?(.{0,300})")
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
    return list(islice(_entries(url, decode(body)[0].lstrip()), MAX_ENTRIES))


def is_listing(body: bytes) -> bool:
    """For a seed that is neither a page nor plainly a feed: compressed, JSON Feed, odd XML or a list of URLs."""
    head = decode(body[:20_000])[0]
    lines = [line for line in head.splitlines()[:20] if line.strip()]
    if body.startswith(b"\x1f\x8b") or "jsonfeed.org" in head[:1000]:
        return True
    all_urls = bool(lines) and all(re.fullmatch(r"\s*https?://\S+\s*", line) for line in lines)
    return all_urls or ("<html" not in head.lower() and bool(_ROOT.search(head)))


def _entries(base: str, text: str) -> Iterator[Entry]:
    if text.startswith("{"):
        return _json_entries(base, text)
    if text.startswith("<"):
        return _xml_entries(base, text)
    return _text_entries(base, text)


def _text_entries(base: str, text: str) -> Iterator[Entry]:
    """One URL a line, or as in llms.txt, a Markdown list of links with notes."""
    for line in islice(re.finditer(".+", text), MAX_ENTRIES):
        item = _MARKDOWN_ITEM.match(line[0])
        if url := normalise(item[2], base) if item else normalise(line[0]):
            yield Entry(Link(url, item[1], item[3], "sitemap") if item else Link(url, place="sitemap"))


def _json_entries(base: str, text: str) -> Iterator[Entry]:
    with suppress(ValueError, RecursionError, AttributeError, TypeError, KeyError):
        for item in json.loads(text)["items"]:
            title, summary = str(item.get("title", ""))[:200], str(item.get("summary", ""))[:300]
            if (href := item.get("url") or _if_absolute(item.get("id"))) and (url := normalise(href, base)):
                yield Entry(Link(url, title, summary, "feed"))
            for file in item.get("attachments", ()):
                if url := normalise(file["url"], base):
                    yield Entry(Link(url, title, summary, "enclosure", kind_of_type(file.get("mime_type", ""))))


def _if_absolute(text: object) -> str | None:
    return text.strip() if isinstance(text, str) and text.strip().startswith(("http://", "https://")) else None


def _xml_entries(base: str, text: str) -> Iterator[Entry]:
    from lxml import etree

    # After one bare ampersand, the parser would drop the escaped ones too.
    source = io.BytesIO(_BARE_AMPERSAND.sub(lambda match: b"&amp;" if match[0] == b"&" else match[0], text.encode()))
    tags = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")
    with suppress(etree.XMLSyntaxError):
        for _, element in etree.iterparse(source, tag=tags, encoding="utf-8", recover=True, resolve_entities=False):
            name = element.tag.rpartition("}")[2]
            if name in ("item", "entry"):
                yield from _feed_entries(base, element)
            elif (href := element.findtext("{*}loc")) and (url := normalise(href, base)):
                place = INDEX_PLACE if name == "sitemap" else "sitemap"
                title = element.findtext(".//{*}title") if len(element) > 1 else ""
                link = Link(url, (title or "")[:200], place=place)
                yield Entry(link, _timestamp(element.findtext("{*}lastmod") or ""))
            element.clear()


def _feed_entries(base: str, item: Any) -> Iterator[Entry]:
    title = (item.findtext("{*}title") or "").strip()[:200]
    summary = (item.findtext("{*}description") or item.findtext("{*}summary") or "")[:300]
    has_page = False
    for node in item.iter("{*}link", "{*}enclosure"):
        href, relation = node.get("href") or node.get("url") or (node.text or "").strip(), node.get("rel", "alternate")
        if href and relation in ("alternate", "enclosure") and (url := normalise(href, _base_of(node, base))):
            place = "enclosure" if node.tag.endswith("enclosure") or relation == "enclosure" else "feed"
            has_page |= place == "feed"
            yield Entry(Link(url, title, summary, place, kind_of_type(node.get("type", ""))))
    for node in () if has_page else item.iter("{*}guid", "{*}id"):
        if node.get("isPermaLink", "").lower() != "false" and (url := normalise(_if_absolute(node.text) or "")):
            yield Entry(Link(url, title, summary, "feed"))


def _base_of(node: Any, base: str) -> str:
    for element in (*reversed(list(node.iterancestors())), node):
        base = resolve(element.get("{http://www.w3.org/XML/1998/namespace}base", ""), base) or base
    return base


def _timestamp(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text.strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0.0

"""When a page was published, by whom and under what licence: from JSON-LD, meta tags, its markup and its text."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import accumulate, chain, islice, takewhile
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from focuscrawl.core.records import Provenance
from focuscrawl.web.dates import iso_date
from focuscrawl.web.html.headline import headline_of
from focuscrawl.web.html.links import squeeze
from focuscrawl.web.locating.urls import path_of, resolve

_DATE_METAS = """article:published_time og:article:published_time citation_publication_date citation_date datepublished
    dc.date.issued dcterms.issued dc.date dcterms.created dcterms.date date pubdate publishdate publish-date
    publish_date publication_date published_time parsely-pub-date sailthru.date og:published_time"""
_AUTHOR_METAS = "citation_author author article:author dc.creator dcterms.creator parsely-author sailthru.author byl"
_LICENCE_METAS = "dcterms.license dc.rights.license license"
_DATED = ("[itemprop~=datePublished], [itemprop~=dateCreated], time[pubdate], .published", "time")
_DATE_CLASSES = "[class*=date i], [class*=publish i], [class*=posted i], [class*=byline i], [class*=meta i]"
_BYLINES = (
    "[itemprop~=author] [itemprop~=name], [rel~=author], [itemprop~=author]",
    "[class*=author i], [class*=byline i]",
)
_ASIDE = re.compile(r"comment|related|sidebar|recent|footer", re.I)
_OWN = re.compile(r"entry|post-footer")
_WORKS = re.compile(r"Article|Posting|Recipe|Question|Report|Review$|HowTo|Book|Dataset|Episode")
_INTRODUCTION = re.compile(
    r"^(?:(?:written|posted|submitted|words|story|reviewed) )?"
    r"(?:by|von|por|par|av|oleh|door|authors?|autor|yazar)\b:? ?",
    re.I,
)
_AFTER_A_NAME = re.compile(
    r" \(| [|\u2022\u00b7\u2013\u2014-] | (?:on|updated|published|posted|last)\b|[|\u2022]", re.I
)
_NO_NAME = re.compile(
    r"://|@|\d{3}|^(?:admin(?:istrator)?|unknown|anonymous|null|none|user"
    r"|authors?|about.*|view .*|more .*|(?:sign|log) ?in.*|.* read)$",
    re.I,
)
_BY_IN_TEXT = re.compile(
    r"\b(?i:(?:written|posted|submitted) by|^by|^authors?):?\s((?:[A-Z][\w.'\u2019-]+ ?){2,4})", re.M
)
_CITES_A_BOOK = re.compile(r"^(?:ISBN|Publisher)\b", re.M)
_PIECES_BEFORE, _PIECES_AFTER, _MAX_NODES = 4, 25, 3000
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE_IN_PATH = re.compile(r"/(?:19|20)\d\d[/-]\d\d[/-]\d\d(?!\d)")
_NAME_WORDS, _MAX_AUTHORS, _SHORT_CHARS, _OPENING_CHARS = 6, 20, 150, 600


def provenance_of(tree: LexborHTMLParser, url: str) -> Provenance:
    """Call this before the tree is pruned to its main content."""
    try:
        return _search(tree, url)
    except Exception:  # Odd metadata must not cost the page.
        return Provenance()


def _search(tree: LexborHTMLParser, url: str) -> Provenance:
    records = list(_records(tree))
    by_id = {record["@id"]: record for record in records if isinstance(record.get("@id"), str) and "name" in record}
    # The page's own work comes before the page, and reviews or comments inside it do not count.
    works = sorted(records, key=lambda record: not _WORKS.search(str(record.get("@type"))))
    metas: dict[str, list[str]] = {}
    for meta in tree.css("meta[content]"):
        attributes = meta.attributes
        name = attributes.get("name") or attributes.get("property") or attributes.get("itemprop") or ""
        metas.setdefault(name.lower(), []).append(attributes["content"] or "")
    language = ((tree.root and tree.root.attributes.get("lang")) or "en").lower()
    # Each source is searched only if those before it gave nothing, as this runs for every page of a crawl.
    lines = cache(lambda: _lines_around_title(tree))
    texts = filter(_YEAR.search, _date_texts(tree, url, works, metas, lines))
    dates = (iso_date(text, language in ("en", "en-us")) for text in texts)
    authors = map(_names, chain(_declared_authors(works, by_id, metas), _bylines(lines), _marked_authors(tree)))
    return Provenance(_first(dates), _first(authors), _first(_licences(tree, url, works, metas)))


def _lines_around_title(tree: LexborHTMLParser) -> list[str]:
    """The short pieces of text after the main heading, and the few before it."""
    heading = headline_of(tree) or max(tree.css("h1")[:5], key=lambda node: len(node.text(strip=True)), default=None)
    if heading is None or not heading.text(strip=True):
        return []
    block, heading_id = heading, heading.mem_id
    while block.parent and block.tag != "body" and not _holds_an_opening(block):
        block = block.parent
    nodes = islice(block.traverse(include_text=True), _MAX_NODES)
    earlier = list(takewhile(lambda node: node.mem_id != heading_id, nodes))
    after = list(islice(_pieces(nodes), 1, _PIECES_AFTER))  # The first is the heading's own.
    before = list(islice(_pieces(reversed(earlier)), _PIECES_BEFORE))
    return [piece for piece in (*after, *reversed(before)) if len(piece) < _SHORT_CHARS / 2]


def _holds_an_opening(block: LexborNode) -> bool:
    lengths = (len((node.text_content or "").strip()) for node in block.traverse(include_text=True))
    return any(total >= _OPENING_CHARS for total in accumulate(lengths))


def _pieces(nodes: Iterable[LexborNode]) -> Iterator[str]:
    for node in filter(_is_shown, nodes):
        if (piece := squeeze(node.text_content or "")) and not _credits_another_work(node, piece):
            yield piece


def _bylines(lines: Callable[[], list[str]]) -> Iterator[list[str]]:
    opening = "\n".join(lines())
    if not _CITES_A_BOOK.search(opening):
        yield from ([name] for name in _BY_IN_TEXT.findall(opening))


def _is_shown(node: LexborNode) -> bool:
    return node.is_text_node and node.parent is not None and node.parent.tag not in ("script", "style")


def _credits_another_work(node: LexborNode, piece: str) -> bool:
    """Whether the piece names the author of another work, as in "<a>Emma</a> by Jane Austen"."""
    work = node.prev if piece.startswith("by ") else None
    return work is not None and work.tag in ("a", "i", "em", "cite") and not iso_date(work.text())


def _records(tree: LexborHTMLParser) -> Iterator[dict[str, Any]]:
    for script in tree.css("script[type='application/ld+json']")[:30]:
        with suppress(ValueError, RecursionError):
            for top in _objects(json.loads(script.text(), strict=False)):
                for record in (top, *_objects(top.get("@graph"))):
                    yield from (record, *_objects(record.get("mainEntity")))


def _objects(value: object) -> list[dict[str, Any]]:
    return [entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, dict)]


def _date_texts(
    tree: LexborHTMLParser,
    url: str,
    works: list[dict[str, Any]],
    metas: dict[str, list[str]],
    lines: Callable[[], list[str]],
) -> Iterator[str]:
    yield from (str(work.get("datePublished") or work.get("dateCreated") or "") for work in works)
    yield from (value for name in _DATE_METAS.split() for value in metas.get(name, ()))
    yield from _DATE_IN_PATH.findall(path_of(url))
    for selector in (*_DATED, _DATE_CLASSES):
        for node, text in _short_elements(tree, selector):
            attributes = node.attributes
            yield f"{attributes.get('datetime') or attributes.get('content') or attributes.get('title') or ''} {text}"
    yield from lines()


def _declared_authors(
    works: list[dict[str, Any]], by_id: dict[str, dict[str, Any]], metas: dict[str, list[str]]
) -> Iterator[list[str]]:
    for work in works:
        given = work.get("author") or work.get("creator")
        people = given if isinstance(given, list) else [given]
        names = (
            p.get("name") or by_id.get(str(p.get("@id")), {}).get("name") if isinstance(p, dict) else p for p in people
        )
        yield [name for name in names if isinstance(name, str)]
    yield from (metas.get(name, []) for name in _AUTHOR_METAS.split())


def _marked_authors(tree: LexborHTMLParser) -> Iterator[list[str]]:
    """The first piece of text in each byline element. Later pieces are often a job title."""
    for selector in _BYLINES:
        for node, _ in _short_elements(tree, selector):
            pieces = (
                piece
                for piece in node.text(separator="\0").split("\0")
                if len(_INTRODUCTION.sub("", piece.strip())) > 2
            )
            yield [next(pieces, node.attributes.get("content") or "")]


def _licences(
    tree: LexborHTMLParser, url: str, works: list[dict[str, Any]], metas: dict[str, list[str]]
) -> Iterator[str | None]:
    for work in works:
        given = work.get("license")
        given = given[0] if isinstance(given, list) and given else given
        given = given.get("url") or given.get("@id") or given.get("name") if isinstance(given, dict) else given
        yield squeeze(given)[:300] if isinstance(given, str) else None
    yield from (squeeze(value)[:300] for name in _LICENCE_METAS.split() for value in metas.get(name, ()))
    # Elsewhere than in a footer, a link to a licence is usually a picture's credit.
    in_footer = ", ".join(
        f"{place} a[href*='creativecommons.org/licenses/']" for place in ("footer", "#footer", ".footer")
    )
    yield from (
        resolve(node.attributes.get("href") or "", url) for node in tree.css(f"[rel~=license i][href], {in_footer}")
    )


def _short_elements(tree: LexborHTMLParser, selector: str) -> Iterator[tuple[LexborNode, str]]:
    for node in tree.css(selector)[:40]:
        text = squeeze(node.text(separator=" "))
        if len(text) < _SHORT_CHARS and not _is_aside(node):
            yield node, text


def _is_aside(node: LexborNode | None) -> bool:
    for _ in range(5):
        if node is None or node.tag in ("body", "main"):
            return False
        names = node.attributes.get("class") or ""
        if node.tag == "article":
            return "comment" in names.split()
        if node.tag in ("nav", "aside") or (len(names) < 60 and _ASIDE.search(names) and not _OWN.search(names)):
            return True
        if node.tag == "header" and node.parent and node.parent.tag == "body" and not node.css_first("h1"):
            return True  # A masthead shows the day of the visit.
        node = node.parent
    return False


def _names(given: Iterable[str]) -> str | None:
    cleaned = (
        _AFTER_A_NAME.split(_INTRODUCTION.sub("", squeeze(html.unescape(name))))[0].strip(" ,:") for name in given
    )
    names = [n for n in cleaned if 1 < len(n) < _SHORT_CHARS and not _NO_NAME.search(n)]
    names = [name for name in names if len(name.split()) <= _NAME_WORDS * (1 + name.count(","))]
    return "; ".join(list(dict.fromkeys(names))[:_MAX_AUTHORS]) or None


def _first(values: Iterable[str | None]) -> str | None:
    return next(filter(None, values), None)

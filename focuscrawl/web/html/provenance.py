"""When a page was published, by whom and under what licence: from JSON-LD, meta tags, its markup and its text."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from selectolax.lexbor import LexborNode

from focuscrawl.core.records import Provenance
from focuscrawl.web.dates import iso_date
from focuscrawl.web.html.links import squeeze
from focuscrawl.web.html.published import published_day
from focuscrawl.web.html.surroundings import SHORT_CHARS, Surroundings, ancestors, label_of
from focuscrawl.web.html.tree import Tree
from focuscrawl.web.locating.urls import resolve
from focuscrawl.web.names import INTRODUCTION, PARTICLES, authors_in, conjunctions

_DATE_METAS = """article:published_time og:article:published_time citation_publication_date citation_date datepublished
    dc.date.issued dcterms.issued dc.date dcterms.created dcterms.date date pubdate publishdate publish-date
    publish_date publication_date published_time parsely-pub-date sailthru.date og:published_time"""
_AUTHOR_METAS = "citation_author author article:author dc.creator dcterms.creator parsely-author sailthru.author byl"
_LICENCE_METAS = "dcterms.license dc.rights.license license"
_BYLINES = (
    "[itemprop~=author] [itemprop~=name], [rel~=author], [itemprop~=author]",
    "[class*=author i], [class*=byline i]",
)
_WORKS = re.compile(r"Article|Posting|Recipe|Question|Report|Review$|HowTo|Book|Dataset|Episode")
_NO_WORKS = re.compile(r"Comment|Person|Organization|ImageObject")
_CAPITALISED = r"[A-ZÀ-ÖØ-ÞĀ-žА-Я][\w.'\u2019-]"
_NAME = rf"{_CAPITALISED}+(?: (?:(?:{PARTICLES}) )*{_CAPITALISED}+){{1,3}}"
_BY = r"\b(?i:(?:written|posted|submitted) by|^by|^authors?|^von|^por|^par|^av|^oleh|^door):?\s"
_OTHER_CREDIT = re.compile(r"review|edit|check|photo|illustrat|translat", re.I)
_LICENCE = re.compile("license|/publicdomain/", re.I)
_CITES_A_BOOK = re.compile(r"^(?:ISBN|Publisher)\b", re.M)


def provenance_of(tree: Tree, url: str) -> Provenance:
    """Call this before the tree is pruned to its main content."""
    try:
        return _search(tree, url)
    except Exception:  # Odd metadata must not cost the page.
        return Provenance()


def _search(tree: Tree, url: str) -> Provenance:
    records = list(_records(tree))
    by_id = {record["@id"]: record for record in records if isinstance(record.get("@id"), str) and "name" in record}
    # The page's own work comes before the page, and reviews or comments inside it do not count.
    works = [record for record in records if not _NO_WORKS.search(str(record.get("@type")))]
    works.sort(key=lambda record: not _WORKS.search(str(record.get("@type"))))
    metas: dict[str, list[str]] = {}
    for meta in tree.css("meta[content]"):
        attributes = meta.attributes
        name = attributes.get("name") or attributes.get("property") or attributes.get("itemprop") or ""
        metas.setdefault(name.lower(), []).append(attributes["content"] or "")
    language = ((tree.root and tree.root.attributes.get("lang")) or "en").lower()
    # Each source is searched only if those before it gave nothing, as this runs for every page of a crawl.
    page = Surroundings(tree)
    day = _first(iso_date(text, language) for text in _declared_dates(works, metas)) or published_day(
        page, url, language
    )
    found = (authors_in(names, language) for names in chain(_bylines(page, language), _marked_authors(page)))
    authors = chain(_declared_authors(works, by_id, metas, language), found)
    return Provenance(day, _first(authors), _first(_licences(tree, url, works, metas)))


def _bylines(page: Surroundings, language: str) -> Iterator[list[str]]:
    opening = "\n".join(piece for _, piece in page.lines)
    if re.search(_BY, opening, re.M) and not _CITES_A_BOOK.search(opening):
        # After a plain comma comes a job or a place, unless the list ends with "and". Linked names have lines.
        more = rf"(?:\s?,\s{_NAME})*\s?,?\s(?:{conjunctions(language)})\s{_NAME}|(?:\n,\n{_NAME})+"
        for first, others in re.findall(rf"{_BY}({_NAME})((?:{more})*)", opening, re.M):
            names = authors_in([first + others], language) or ""
            yield names.split("; ") if "; " in names else [first]


def _records(tree: Tree) -> Iterator[dict[str, Any]]:
    for script in tree.css("script[type='application/ld+json']")[:30]:
        with suppress(ValueError, RecursionError):
            for top in _objects(json.loads(script.text(), strict=False)):
                for record in (top, *_objects(top.get("@graph"))):
                    yield from (record, *_objects(record.get("mainEntity")))


def _objects(value: object) -> list[dict[str, Any]]:
    return [entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, dict)]


def _declared_dates(works: list[dict[str, Any]], metas: dict[str, list[str]]) -> Iterator[str]:
    yield from (str(work.get("datePublished") or work.get("dateCreated") or "") for work in works)
    yield from (value for name in _DATE_METAS.split() for value in metas.get(name, ()))


def _declared_authors(
    works: list[dict[str, Any]], by_id: dict[str, dict[str, Any]], metas: dict[str, list[str]], language: str
) -> Iterator[str | None]:
    for work in works:
        given = work.get("author") or work.get("creator")
        people = given if isinstance(given, list) else [given]
        names = (
            p.get("name") or by_id.get(str(p.get("@id")), {}).get("name") if isinstance(p, dict) else p for p in people
        )
        yield authors_in((name for name in names if isinstance(name, str)), language)
    for name in filter(metas.__contains__, _AUTHOR_METAS.split()):
        yield authors_in(metas[name], language, lists=not name.startswith(("citation", "dc")))


def _marked_authors(page: Surroundings) -> Iterator[list[str]]:
    for selector in _BYLINES:
        for node, _ in page.short_elements(selector):
            if (name := _name_in(node)) and not page.is_in_a_card(node):
                yield [name, *map(_name_in, _co_authors(node, selector))]


def _co_authors(first: LexborNode, selector: str) -> list[LexborNode]:
    """The elements of the same byline that are marked as its first name is."""

    def marking(node: LexborNode) -> tuple[str | None, ...]:
        return node.tag, *map(node.attributes.get, ("class", "rel", "itemprop"))

    if inner := [node for node in first.css("a[href*=author]") if node.mem_id != first.mem_id]:
        return [node for node in inner if _name_in(inner[0]) == _name_in(first) and _is_credited_as_author(node)]
    blocks = [block for block in islice(ancestors(first), 1, 4) if len(squeeze(block.text())) < SHORT_CHARS]
    others = blocks[-1].css(selector) if blocks else []
    return [node for node in others if marking(node) == marking(first) and _is_credited_as_author(node)]


def _is_credited_as_author(node: LexborNode) -> bool:
    return not _OTHER_CREDIT.search(f"{label_of(node)} {node.text()}") and not re.search(r"\d", node.text())


def _name_in(node: LexborNode) -> str:
    """Its first piece of text. Later pieces are often a job title."""
    pieces = (piece for piece in node.text(separator="\0").split("\0") if len(INTRODUCTION.sub("", piece.strip())) > 2)
    return next(pieces, node.attributes.get("content") or "")


def _licences(tree: Tree, url: str, works: list[dict[str, Any]], metas: dict[str, list[str]]) -> Iterator[str | None]:
    for work in works:
        given = work.get("license")
        given = given[0] if isinstance(given, list) and given else given
        given = given.get("url") or given.get("@id") or given.get("name") if isinstance(given, dict) else given
        yield squeeze(given)[:300] if isinstance(given, str) else None
    yield from (squeeze(value)[:300] for name in _LICENCE_METAS.split() for value in metas.get(name, ()))
    # Elsewhere than in a footer, a link to a licence is usually a picture's credit.
    in_footer = ", ".join(f"{place} a[href*='creativecommons.org/']" for place in ("footer", "#footer", ".footer"))
    links = [node.attributes for node in tree.css(f"[rel~=license i][href], {in_footer}")]
    links = [link for link in links if _LICENCE.search(f"{link.get('rel')} {link.get('href')}")]
    # An RSL file holds terms for crawlers, and stands beside the licence of the work.
    links.sort(key=lambda link: "xml" in (link.get("type") or "") or (link.get("href") or "").endswith(".xml"))
    yield from (resolve(link.get("href") or "", url) for link in links)


def _first(values: Iterable[str | None]) -> str | None:
    return next(filter(None, values), None)

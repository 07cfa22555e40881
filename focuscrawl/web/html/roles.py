"""Is this page content, or a listing of other pages? Links alone never make a listing: wikis and manuals have many."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from focuscrawl.core.records import Link, Relation, Role
from focuscrawl.web.html.listings import Filing, section_names
from focuscrawl.web.locating.listing_urls import Shape, listing_url
from focuscrawl.web.locating.urls import host_of, path_of

# Each sign's points. A page with a positive sum is a listing.
_POINTS = {
    "always": -2.5,
    "section URL": 3.0,
    "archive URL": 2.5,
    "index URL": 2.6,
    "front page": 1.0,
    "listing class": 4.0,
    "listing schema": 1.5,
    "shows posts": 1.5,
    "mostly posts": 1.5,
    "mostly links": 1.0,
    "many dates": 1.0,
    "further pages": 1.0,
    "content class": -3.0,
    "content schema": -2.0,
    "names itself": -3.0,
    "comment form": -2.0,
    "prose alone": -1.5,
    "thread": -5.0,
}
_LISTING_CLASSES = frozenset(
    ("archive", "category", "tag", "paged", "search-results", "blog", "list", "ns-14", "home-template", "tag-template")
)
_CONTENT_CLASSES = frozenset(("single", "single-post", "singular", "wp-singular", "post-template", "ns-0", "item-view"))
_LISTING_SCHEMA = re.compile(r'"@type"\s*:\s*\[?\s*"(?:CollectionPage|SearchResultsPage)"')
_CONTENT_SCHEMA = re.compile(r'"@type"\s*:\s*\[?\s*"(?:\w*Article|BlogPosting|QAPage|Recipe)"')
_THREAD_URL = re.compile(r"[/?](?:threads?|topic|t|questions|discussion)/[^/]*\d|/t/[^/]+/\d|showthread|viewtopic")
_COMMENT_FORM = "#commentform, #respond, #disqus_thread, textarea[name*=comment]"


class Markers(NamedTuple):
    """What a page's markup says of its kind."""

    classes: frozenset[str]
    schema: str
    dates: int
    comment_form: bool
    thread: bool


def markers_of(tree: LexborHTMLParser, url: str) -> Markers:
    nodes = tree.css(f"script[type='application/ld+json'], time, {_COMMENT_FORM}")
    tags = [node.tag for node in nodes]
    schema = " ".join(node.text() for node, tag in zip(nodes, tags, strict=True) if tag == "script")
    return Markers(
        frozenset(((tree.body and tree.body.attributes.get("class")) or "").split()),
        schema,
        tags.count("time"),
        any(tag not in ("script", "time") for tag in tags),
        bool(_THREAD_URL.search(path_of(url))) or "DiscussionForumPosting" in schema,
    )


def role_of(markers: Markers, url: str, text: str, links: tuple[Link, ...], filing: Filing) -> Role:
    points = sum(_POINTS[sign] for sign, holds in _signs(markers, url, text, links, filing).items() if holds)
    return Role.LISTING if points > 0 else Role.CONTENT


def _signs(markers: Markers, url: str, text: str, links: tuple[Link, ...], filing: Filing) -> dict[str, object]:
    own, entries = listing_url(url), filing.entries.values()
    classes, schema = markers.classes, markers.schema
    single = not classes.isdisjoint(_CONTENT_CLASSES)
    in_links = sum(len(link.anchor) for link in links if not link.menu)
    teasers = "".join("".join(entry.teaser for entry in entries).split())
    starts = ["".join(line.split())[:30] for line in text[:1500].split("\n") if len(line) > 60]
    teased = sum(len(entry.teaser.split()) > len(entry.title.split()) for entry in entries)
    return {
        "always": True,
        "section URL": own.shape == Shape.SECTION,
        "archive URL": own.shape == Shape.ARCHIVE,
        "index URL": own.shape == Shape.INDEX,
        "front page": path_of(url) in ("/", "/index.html", "/index.php"),
        "listing class": not classes.isdisjoint(_LISTING_CLASSES) and not single,
        "listing schema": _LISTING_SCHEMA.search(schema),
        "shows posts": teased >= 3,
        "mostly posts": teased >= 1 and 2 * sum(start in teasers for start in starts) >= len(starts),
        "mostly links": in_links > 0.5 * len(text) and own.shape != Shape.OTHER,
        "many dates": markers.dates >= 4 and (teased >= 3 or in_links > 0.5 * len(text)),
        "further pages": (teased >= 3 or own.shape != Shape.OTHER)
        and any(_is_further_page(link.url, url) for link in links),
        "content class": single,
        "thread": markers.thread,
        "content schema": 0 < len(_CONTENT_SCHEMA.findall(schema)) < 3,
        "names itself": filing.names_itself and own.shape == Shape.OTHER,
        "comment form": markers.comment_form,
        "prose alone": not entries and in_links < 0.1 * len(text) and len(text) > 300,
    }


def related_links(url: str, role: Role, links: tuple[Link, ...], filing: Filing) -> tuple[Link, ...]:
    """The links, each with what it is to this page. A listing's entries take their teasers as their context."""
    related, listing = [], role == Role.LISTING
    for link in links:
        target = listing_url(link.url)
        if listing and _is_further_page(link.url, url):
            link = link._replace(relation=Relation.NEXT.value, menu=False)
        elif target.shape == Shape.SECTION or link.relation == Relation.SECTION:
            names = section_names(link.url, "" if target.number else link.anchor)
            link = link._replace(relation=Relation.SECTION.value, sections=tuple(names))
        elif listing and (entry := filing.entries.get(link.url)):
            link = link._replace(anchor=entry.title, context=entry.teaser, menu=False)
            link = link._replace(relation=Relation.ENTRY.value, sections=entry.sections)
        elif (
            listing
            and not (filing.entries or link.menu)
            and target.shape == Shape.OTHER
            and host_of(link.url) == host_of(url)
        ):
            link = link._replace(relation=Relation.ENTRY.value) if path_of(link.url) != "/" else link
        related.append(link)
    return tuple(related)


def _is_further_page(target: str, url: str) -> bool:
    theirs, ours = listing_url(target), listing_url(url)
    return theirs.series == ours.series and theirs.number != ours.number

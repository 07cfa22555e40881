"""Is this page content, or a listing of other pages? A fitted model decides, from counts."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from focuscrawl.core.fitted import fitted
from focuscrawl.core.records import Link, Relation, Role
from focuscrawl.web.html.listings import Filing, section_names
from focuscrawl.web.html.tree import Tree
from focuscrawl.web.locating.listing_urls import ListingUrl, Shape, listing_url
from focuscrawl.web.locating.urls import path_of

_LISTING_CLASSES = frozenset(
    ("archive", "category", "tag", "paged", "search-results", "blog", "list", "ns-14", "home-template", "tag-template")
)
_CONTENT_CLASSES = frozenset(("single", "single-post", "singular", "wp-singular", "post-template", "ns-0", "item-view"))
_LISTING_SCHEMA = re.compile(r'"@type"\s*:\s*\[?\s*"(?:CollectionPage|SearchResultsPage)"')
_CONTENT_SCHEMA = re.compile(r'"@type"\s*:\s*\[?\s*"(?:\w*Article|BlogPosting|QAPage|Recipe|Product)"')
_THREAD_URL = re.compile(r"[/?](?:threads?|topic|t|questions|discussion)/[^/]*\d|/t/[^/]+/\d|showthread|viewtopic")
_JUDGED_CHARS = 10_000
_COMMENT_FORM = "#commentform, #respond, #disqus_thread, textarea[name*=comment]"

_MAX_ITEMS = 200

Content = tuple[LexborNode | None, str]  # The main content and its text.


class Markers(NamedTuple):
    """What a page's markup says of its kind."""

    classes: frozenset[str]
    schema: str
    dates: int
    articles: int
    declared_type: str
    comment_form: bool
    thread: bool


def markers_of(tree: Tree, url: str) -> Markers:
    nodes = tree.css(f"script[type='application/ld+json'], meta[property='og:type'], time, article, {_COMMENT_FORM}")
    tags = [node.tag for node in nodes]
    schema = " ".join(node.text() for node, tag in zip(nodes, tags, strict=True) if tag == "script")
    return Markers(
        frozenset(((tree.body and tree.body.attributes.get("class")) or "").split()),
        schema,
        tags.count("time"),
        tags.count("article"),
        (nodes[tags.index("meta")].attributes.get("content") or "") if "meta" in tags else "",
        not {"script", "meta", "time", "article"}.issuperset(tags),
        bool(_THREAD_URL.search(path_of(url))) or "DiscussionForumPosting" in schema,
    )


def role_of(tree: Tree, markers: Markers, url: str, content: Content, links: tuple[Link, ...], filing: Filing) -> Role:
    chance = fitted("role").chances(_features(tree, markers, url, content, links, filing))[0]
    return Role.LISTING if chance >= 0.5 else Role.CONTENT


def _features(
    tree: Tree, markers: Markers, url: str, content: Content, links: tuple[Link, ...], filing: Filing
) -> dict[str, float]:
    own, entries = listing_url(url), filing.entries.values()
    single = not markers.classes.isdisjoint(_CONTENT_CLASSES)
    node, text = content
    lines = list(filter(str.strip, text[:_JUDGED_CHARS].split("\n")))
    # A link that makes up a list's item is an entry. One inside a sentence is a reference.
    listed = tree.css("li > a:only-child, li > p > a:only-child, td > a, dt a", node)[:_MAX_ITEMS] if node else []
    items = [size for item in listed if item.parent and 2 * (size := len(item.text())) > len(item.parent.text())]
    anchors = [link.anchor for link in links if not link.menu]
    teasers = "".join("".join(entry.teaser for entry in entries).split())
    starts = ["".join(line.split())[:30] for line in lines[:40] if len(line) > 60] if teasers else []
    lengths = list(map(len, lines))
    return {
        "section_url": own.shape == Shape.SECTION,
        "archive_url": own.shape == Shape.ARCHIVE or own.number > 0,
        "index_url": own.shape == Shape.INDEX,
        "front_page": "/" not in own.series and "?" not in own.series,
        "listing_class": not markers.classes.isdisjoint(_LISTING_CLASSES) and not single,
        "listing_schema": bool(_LISTING_SCHEMA.search(markers.schema)),
        "entries": len(entries),
        "teasers": sum(len(entry.teaser.split()) > len(entry.title.split()) for entry in entries),
        "teaser_share": sum(start in teasers for start in starts) / (len(starts) + 1),
        "link_share": sum(map(len, anchors)) / (len(text) + 1),
        "item_share": sum(items) / (len(text[:_JUDGED_CHARS]) + 1),
        "items": len(items),
        "item_length": sum(items) / (len(items) + 1),
        "dates": markers.dates,
        "articles": markers.articles,
        "further_pages": any(_is_further_page(listing_url(link.url), own) for link in links),
        "content_class": single,
        "content_schema": 0 < len(_CONTENT_SCHEMA.findall(markers.schema)) < 3,
        "declared_article": markers.declared_type in ("article", "product"),
        "thread": markers.thread,
        "names_itself": filing.names_itself,
        "comment_form": markers.comment_form,
        "filed": bool(filing.sections),
        "longest_line": max(lengths, default=0),
        "prose_share": sum(length for length in lengths if length > 150) / (sum(lengths) + 1),
    }


def related_links(url: str, role: Role, links: tuple[Link, ...], filing: Filing) -> tuple[Link, ...]:
    """The links, each with what it is to this page. A listing's entries take their teasers as their context."""
    related, listing = [], role == Role.LISTING
    for link in links:
        target = listing_url(link.url)
        if listing and _is_further_page(target, listing_url(url)):
            link = link._replace(relation=Relation.NEXT.value, menu=False)
        elif target.shape == Shape.SECTION or link.relation == Relation.SECTION:
            names = section_names(link.url, "" if target.number else link.anchor)
            link = link._replace(relation=Relation.SECTION.value, sections=tuple(names))
        elif listing and (entry := filing.entries.get(link.url)):
            link = link._replace(anchor=entry.title, context=entry.teaser, menu=False)
            link = link._replace(relation=Relation.ENTRY.value, sections=entry.sections)
        elif listing and not (filing.entries or link.menu or link.relation) and target.shape == Shape.OTHER:
            link = link._replace(relation=Relation.ENTRY.value) if path_of(link.url) != "/" else link
        related.append(link)
    return tuple(related)


def _is_further_page(theirs: ListingUrl, ours: ListingUrl) -> bool:
    return theirs.number != ours.number and theirs.series == ours.series

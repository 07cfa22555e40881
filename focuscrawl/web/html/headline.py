"""Find the heading that names a page, and the post that stands under it."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from focuscrawl.web.html.links import squeeze

_HOME = re.compile(r"(?:\w+://[^/]+)?/?(?:index\.\w+)?")
_POST = re.compile(r"post|entry|article", re.I)
_ONLY_ITS_HEAD = re.compile(r"title|head|hero|banner", re.I)
_MAX_HEADINGS, _MAX_LEVELS = 30, 4


def headline_of(tree: LexborHTMLParser) -> LexborNode | None:
    """The longest heading that is part of the title. The site's name is in the title too, but it links home."""
    title = squeeze(node.text()).casefold() if (node := tree.css_first("title")) else ""
    best, longest = None, 0
    for heading in tree.css("h1, h2, h3")[:_MAX_HEADINGS] if title else ():
        text = squeeze(heading.text()).casefold()
        if len(text) > longest and text in title and not _links_home(heading):
            best, longest = heading, len(text)
    return best


def post_of(tree: LexborHTMLParser) -> LexborNode | None:
    """The nearest element around the headline that is named as a post, and holds more than the post's head."""
    node = headline.parent if (headline := headline_of(tree)) else None
    for _ in range(_MAX_LEVELS):
        if node is None or node.tag in ("body", "html"):
            break
        names = f"{node.tag} {node.attributes.get('class')} {node.id}"
        if _POST.search(names) and not _ONLY_ITS_HEAD.search(names) and node.css_first("p, br, li"):
            return node
        node = node.parent
    return None


def _links_home(heading: LexborNode) -> bool:
    links = (heading.css_first("a[href]"), heading.parent)
    return any(link and (href := link.attributes.get("href")) and _HOME.fullmatch(href) for link in links)

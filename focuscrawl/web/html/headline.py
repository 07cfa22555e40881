"""Find a page's own title, the heading that names it, and the post that stands under it."""

import re

from selectolax.lexbor import LexborNode

from focuscrawl.web.html.links import squeeze
from focuscrawl.web.html.tree import Tree
from focuscrawl.web.locating.urls import host_of, path_of
from focuscrawl.web.template import title_parts

_HOME = re.compile(r"(?:\w+://[^/]+)?/?(?:index\.\w+)?")
_POST = re.compile(r"post|entry|article", re.I)
_ONLY_ITS_HEAD = re.compile(r"title|head|hero|banner", re.I)
_MAX_HEADINGS, _MAX_LEVELS = 30, 4


def title_of(tree: Tree, url: str, metas: dict[str, str]) -> str:
    """The title without the site's name. Where it is only that name, the page's heading takes its place."""
    title, shared = _declared_title(tree), squeeze(metas.get("og:title", ""))
    host = host_of(url).removeprefix("www.")
    given = (metas.get("og:site_name", ""), metas.get("application-name", ""), host, host.rpartition(".")[0])
    site_names = set(map(_letters, given)) - {""}
    h1s = [node for node in tree.css("h1")[:_MAX_HEADINGS] if not _links_home(node)]
    headings = [text for node in h1s if (text := squeeze(node.text()))]
    if not title:
        return next(iter(headings), shared) or (squeeze(node.text()) if (node := tree.css_first("h1")) else "")
    if _HOME.fullmatch(path_of(url)):
        return title
    if shared in headings and _letters(shared) not in site_names:
        if len(parts := title_parts(title)) > 1 and shared in (parts[0], parts[-1]) and shared == max(parts, key=len):
            return shared
        if _unrelated(title, shared) and len(parts) == 1:
            return shared
    if len(headings) == 1 and _letters(headings[0]) not in site_names:
        in_article = any(node.parent and "article" in (node.parent.tag, _tag_around(node.parent)) for node in h1s)
        says_more = in_article and len(headings[0]) > len(title) and _unrelated(title, headings[0])
        if says_more or _letters(title) in site_names:
            return headings[0]
    return _without(shared if shared and _letters(title) in site_names else title, site_names)


def headline_of(tree: Tree) -> LexborNode | None:
    """The longest heading that is part of the title. The site's name is in the title too, but it links home."""
    title = _declared_title(tree).casefold()
    best, longest = None, 0
    for heading in tree.css("h1, h2, h3")[:_MAX_HEADINGS] if title else ():
        text = squeeze(heading.text()).casefold()
        if len(text) > longest and text in title and not _links_home(heading):
            best, longest = heading, len(text)
    return best


def post_of(tree: Tree) -> LexborNode | None:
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


def _declared_title(tree: Tree) -> str:
    node = tree.css_first("title")
    if node and node.parent and node.parent.tag != "head":  # An icon has a title too.
        node = tree.css_first("title:not(svg title)")
    return squeeze(node.text()) if node else ""


def _without(title: str, site_names: set[str]) -> str:
    parts = title_parts(title)
    for count in range(1, len(parts)):  # A site's name can have several parts.
        if _letters("".join(parts[count:])) in site_names:
            return title[: title.index(last := parts[count - 1], len("".join(parts[: count - 1]))) + len(last)]
        if _letters("".join(parts[:count])) in site_names:
            return title[title.index(parts[count], len("".join(parts[:count]))) :]
    return title


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text.casefold())


def _unrelated(title: str, heading: str) -> bool:
    ours, theirs = (set(re.findall(r"\w{4}", text.casefold())) for text in (title, heading))
    return bool(theirs) and ours.isdisjoint(theirs) and title not in heading


def _tag_around(node: LexborNode) -> str | None:
    return node.parent.tag if node.parent else None


def _links_home(heading: LexborNode) -> bool:
    links = (heading.css_first("a[href]"), heading.parent)
    return any(link and (href := link.attributes.get("href")) and _HOME.fullmatch(href) for link in links)

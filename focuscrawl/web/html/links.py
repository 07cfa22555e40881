"""Find the links of a parsed page, with the words and markup around each."""

import re
from collections.abc import Callable, Container
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborNode

from focuscrawl.core.records import Link, Relation
from focuscrawl.web.html.tree import Tree
from focuscrawl.web.locating.urls import hide_passwords, normalise, origin_of
from focuscrawl.web.media import FEED, extension_of, kind_of_extension, kind_of_type
from focuscrawl.web.template import title_parts

MAX_LINKS = 20_000
MENUS = "nav, aside, footer, body > header, [role=navigation], [role=banner], [role=contentinfo]"

_ATTRIBUTE_OF = {"a": "href", "area": "href", "link": "href", "object": "data"}
_HEADINGS = frozenset(("h1", "h2", "h3", "h4"))
_SELECTOR = (
    "a[href], area[href], frame[src], iframe[src], audio[src], video[src], source[src], embed[src], object[data], "
    "link[rel~=enclosure], link[type='application/rss+xml'], link[type='application/atom+xml'], h1, h2, h3, h4, "
    "link[rel~=next i], link[hreflang], link[rel~=search][type*=opensearch]"
)
_PLAYED = ("audio", "video")
_SAYS_NOTHING = re.compile(
    r"(?:https?://\S*|\S+\.\w{3,4}|\W*(?:(?:download|listen|play|watch|audio|video|mp[34]|here|now)\W*)*)", re.I
)
_MAX_MENUS = 200
_WRAPPERS = frozenset(("b", "i", "em", "strong", "span", "font", "code", "audio", "video", "td", "dt"))
_BLOCKS = frozenset(("p", "div", "ul", "ol", "table", "br", "hr", "script", "style", "nav", *_HEADINGS))
_CONTEXT_CHARS = 90
_ANCHOR_CHARS = 200

_cached = lru_cache(maxsize=10_000)(normalise)
LinkResolver = Callable[[str], str | None]


def link_resolver(base: str, encoding: str) -> LinkResolver:
    root = origin_of(base) + "/"

    def target_of(href: str) -> str | None:
        if href[:1] in ("", "#"):
            return None
        # Most links of a site recur, and those that do not depend on the page mean the same on every page.
        if len(href) < 200 and (href[0] == "/" or href.startswith(("http://", "https://"))):
            return _cached(href, root, encoding)
        return normalise(href, base, encoding)

    return target_of


def find_links(
    tree: Tree, target_of: LinkResolver, title: str, *, images: bool = False, fetched: Container[str] = ()
) -> tuple[Link, ...]:
    """Links in page order, one for each URL. There is one more than MAX_LINKS if the page has too many."""
    in_menu = {node.mem_id for menu in tree.css(MENUS)[:_MAX_MENUS] for node in menu.css("a")}
    links: dict[str, Link] = {}
    places: dict[int, str] = {}
    heading, headings, has_feed = "", list[str](), False
    untitled: dict[str, str] = {}  # Recordings whose links say nothing, and the heading above each.
    for node in tree.css(_SELECTOR + (", img, source[srcset]" if images else "")):
        tag = node.tag or ""
        if tag in _HEADINGS:
            heading = squeeze(node.text())[:_CONTEXT_CHARS]
            headings.append(heading)
            continue
        attributes = node.attributes
        href = attributes.get(_ATTRIBUTE_OF.get(tag, "src")) or ""
        if tag in ("img", "source"):
            href = _image_address(href, attributes)
        url = target_of(href)
        if url is None:
            continue
        menu, earlier = node.mem_id in in_menu or (tag == "link" and "hreflang" in attributes), links.get(url)
        if earlier and (menu or (earlier.anchor and not earlier.menu)):
            continue
        if len(links) > MAX_LINKS:
            break
        rel = (attributes.get("rel") or "").lower().split()
        relation = Relation.SECTION.value if "tag" in rel else Relation.NONE.value
        if url in fetched and tag == "a" and not menu:
            links[url] = Link(url, _anchor(node, attributes), relation=relation)
            continue
        place = f"{tag} {_ancestry(node, places)}"
        anchor, around = _anchor(node, attributes), "" if menu else _surroundings(node)
        hint = _promised_kind(place, attributes)
        kind = kind_of_extension(extension_of(url)) if "." in url[-8:] or "?" in url else ""
        if around.isspace() and anchor.count(" ") < 2 and kind not in ("", "html"):
            around = _card_text(node, anchor)
        if tag == "link" and "search" in rel:
            relation = Relation.FEED.value
        elif tag == "link" and hint == FEED and not has_feed:  # Later ones are mostly those of comments.
            relation, has_feed = Relation.FEED.value, True
        untitled.pop(url, None)
        if (kind in _PLAYED or hint in _PLAYED) and _SAYS_NOTHING.fullmatch(anchor):
            anchor, untitled[url] = "", heading
        context = "" if menu else f"{heading} {around}"
        links[url] = Link(url, anchor, context, place, hint, menu, "nofollow" in rel, relation)
    if untitled:
        _describe_recordings(links, untitled, _headline(title, headings), tree)
    return tuple(links.values())


def _headline(title: str, headings: list[str]) -> str:
    """The page's own title, without its site's name."""
    parts = title_parts(title)
    # A site's name may be a heading too, but then it comes first.
    return next((heading for heading in reversed(headings) if heading in parts), "") or max(parts, key=len, default="")


def _describe_recordings(links: dict[str, Link], untitled: dict[str, str], headline: str, tree: Tree) -> None:
    own_headings = len(set(untitled.values())) > 1
    summary = tree.css_first("meta[name=description], meta[property='og:description']")
    about = "" if own_headings or not summary else (summary.attributes.get("content") or "")[: 4 * _CONTEXT_CHARS]
    for url, heading in untitled.items():
        name = (heading if own_headings else headline) or heading or headline
        links[url] = links[url]._replace(anchor=name[:_ANCHOR_CHARS], context=f"{links[url].context} {about}")


def _image_address(src: str, attributes: dict[str, str | None]) -> str:
    """Where images load lazily, `src` is missing or a placeholder."""
    in_set = (attributes.get("srcset") or "").split(", ")[-1].split()
    return attributes.get("data-src") or (in_set[0] if in_set and (not src or src.startswith("data:")) else src)


def squeeze(text: str) -> str:
    return " ".join(text.split())


def _anchor(node: LexborNode, attributes: dict[str, str | None]) -> str:
    text = node.text(separator=" ").strip() if node.tag == "a" else ""
    if not text:
        image = node.css_first("img[alt]") if node.tag == "a" else None
        alternatives = (image.attributes["alt"] if image else "", *map(attributes.get, ("alt", "title", "aria-label")))
        text = next(filter(None, alternatives), "")
    return hide_passwords(squeeze(text[: 4 * _ANCHOR_CHARS]))[:_ANCHOR_CHARS]


def _surroundings(node: LexborNode) -> str:
    """The words on both sides, from the nearest level of the tree that has any."""
    embedded = node.tag != "a"
    for _ in range(3):
        before, after = _neighbours(node, "prev", embedded), _neighbours(node, "next", embedded)
        parent = node.parent
        if before.strip() or after.strip() or parent is None or parent.tag not in _WRAPPERS:
            break
        node = parent
    if len(before) > _CONTEXT_CHARS:
        before = before[-_CONTEXT_CHARS:].partition(" ")[2] or before[-_CONTEXT_CHARS:]
    if len(after) > _CONTEXT_CHARS:
        after = after[:_CONTEXT_CHARS].rpartition(" ")[0] or after[:_CONTEXT_CHARS]
    return f"{before} {after}"


def _card_text(node: LexborNode, anchor: str) -> str:
    """A bare "Download" is described by the small block that it closes."""
    block = node.parent
    for _ in range(3):
        if block is None or block.tag in ("ul", "ol", "body") or len(list(islice(block.iter(), 7))) > 6:
            break
        if len(text := squeeze(block.text(separator=" "))) > len(anchor):
            return text if len(text) <= 4 * _CONTEXT_CHARS else ""
        block = block.parent
    return ""


def _neighbours(node: LexborNode, direction: str, cross_blocks: bool) -> str:
    text = ""
    for _ in range(4):
        node = getattr(node, direction)
        if node is None or (node.tag in _BLOCKS and not cross_blocks):
            break
        piece = node.text(separator=" ") or ""
        text = f"{piece} {text}" if direction == "prev" else f"{text} {piece}"
        if len(text) >= _CONTEXT_CHARS:
            break
    return text


def _ancestry(node: LexborNode, known: dict[int, str]) -> str:
    parent = node.parent
    if parent is None:
        return ""
    key = parent.mem_id
    if key not in known:
        steps: list[str] = []
        while parent is not None and len(steps) < 3 and parent.tag != "body":
            classes = (parent.attrs.get("class") or "").split() if parent.is_element_node else []
            steps.append(f"{parent.tag}.{classes[0][:24]}" if classes else str(parent.tag)[:24])
            parent = parent.parent
        known[key] = " ".join(steps)
    return known[key]


def _promised_kind(place: str, attributes: dict[str, str | None]) -> str:
    tag, _, ancestors = place.partition(" ")
    if tag == "source":
        tag = ancestors[:5]
    if tag in ("audio", "video", "img"):
        return "image" if tag == "img" else tag
    return kind_of_type(declared) if (declared := attributes.get("type")) else ""

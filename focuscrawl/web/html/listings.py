"""Find the posts that a page lists, and the tags and categories that it or each of them is filed under."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from focuscrawl.web.html.links import LinkResolver, squeeze
from focuscrawl.web.html.markup import Markup
from focuscrawl.web.html.tree import Tree
from focuscrawl.web.locating.listing_urls import Shape, listing_url
from focuscrawl.web.locating.urls import host_of, path_of

_TITLE_LINKS = (
    "h1 a[href], h2 a[href], h3 a[href], h4 a[href], a[href][rel~=bookmark], [class*=title] > a[href], "
    "[class*=title] > span > a[href]"
)
_WRAPPED_TITLES = "a[href] h2, a[href] h3, a[href] h4"
_SIDELINE = re.compile(r"sidebar|widget(?! blog)|related|comment|menu|\bnav|popular|recent|breadcrumb")
_FILING = re.compile(r"tag|categ|label|meta|posted|topic|taxonom|catlinks|byline|info|post|entry|article")
_CLOUD = re.compile(r"cloud|sidebar|menu|cat-item|\bnav")
_BREADCRUMBS = (
    ":is([class*=breadcrumb], [id*=breadcrumb], [aria-label=breadcrumb i], [itemtype*=BreadcrumbList]) a[href]"
)
# WordPress and WooCommerce put these on each post.
_POST_CLASS = re.compile(r"(?:^| )(?:category|tag|product_cat|product_tag)-([^\s%]*[^\s\d%][^\s%]*)")
# How site software names a page's section without a tag link.
_DECLARATIONS = (
    "meta[property='article:section'], meta[property='article:tag']",
    ".menu-item-type-taxonomy.current-menu-parent > a",
    ".quarto-title .quarto-category",
    ".dt-tags > *",
)
_MAX_ENTRIES = 500
_MAX_FILED = 15  # More tags than this side by side are a tag cloud.
_TEASER_CHARS = 2000
_NAME_CHARS = 60


class Entry(NamedTuple):
    title: str
    teaser: str
    sections: tuple[str, ...]


class Filing(NamedTuple):
    entries: dict[str, Entry]  # By URL.
    names_itself: bool  # A title on it links to the page itself, as a single post's does.
    sections: tuple[str, ...]  # Those named outside the entries.
    tags: tuple[str, ...]  # Of those, the tags and categories, each under one name.


def find_filing(markup: Markup, url: str, target_of: LinkResolver, links_to_sections: bool) -> Filing:
    tree, may_have_sections = markup.tree, links_to_sections or markup.tree.may_have(".hentry")
    titles: dict[str, LexborNode] = {}
    for node in _title_links(tree):
        target = target_of(node.attributes.get("href") or "")
        if target and target not in titles and _may_be_post(target, url) and not _is_sidelined(node):
            titles[target] = node
    names_itself = titles.pop(url, None) is not None
    blocks = _blocks(list(titles.values()))
    owner_of = {part.mem_id: target for target, parts in zip(titles, blocks, strict=True) for part in parts}
    filed: defaultdict[str, list[str]] = defaultdict(list)
    tags: list[str] = []
    for node, names in _filing_marks(tree, target_of) if may_have_sections else ():
        owners = (owner_of[up.mem_id] for up in (node, *_ancestors(node)) if up.mem_id in owner_of)
        owner = next(owners, "") if len(titles) > 1 else ""
        if not owner:  # Links come first. A post's classes repeat their slugs.
            tags += (
                [name for name in names if name][-1:] if node.tag == "a" else (n for n in names if n not in filed[""])
            )
        filed[owner] += names
    declared = list(_declared_sections(tree))
    filed[""] += [*declared, *_sections_above(markup, url, target_of)]
    entries = {
        target: Entry(
            squeeze(node.text(separator=" "))[:200],
            " ".join(part.text(separator=" ")[:_TEASER_CHARS] for part in parts)[:_TEASER_CHARS],
            tuple(dict.fromkeys(filed[target])),
        )
        for (target, node), parts in zip(titles.items(), blocks, strict=True)
    }
    return Filing(
        entries, names_itself, tuple(dict.fromkeys(filed[""])), _distinct([*declared, *tags] or _keywords(markup))
    )


def _keywords(markup: Markup) -> list[str]:
    head = markup.tree.head
    meta = head and head.css_first("meta[name=keywords i]")
    names = re.split("[,\u3001\uff0c]", (meta and meta.attributes.get("content")) or "")
    return [name for name in map(squeeze, names[: 2 * _MAX_FILED]) if 0 < len(name) <= _NAME_CHARS]


def _distinct(names: list[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name.casefold().replace("-", " "), name)
    return tuple(first.values())


def _title_links(tree: Tree) -> Iterator[LexborNode]:
    yield from tree.css(_TITLE_LINKS)[: 2 * _MAX_ENTRIES]
    for heading in tree.css(_WRAPPED_TITLES)[:_MAX_ENTRIES]:
        yield from islice((up for up in _ancestors(heading) if up.tag == "a"), 1)


def _may_be_post(target: str, url: str) -> bool:
    return host_of(target) == host_of(url) and path_of(target) != "/" and listing_url(target).shape == Shape.OTHER


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    for _ in range(40):
        parent = node.parent
        if parent is None or parent.tag in ("body", "html"):
            return
        yield (node := parent)


def _marks(node: LexborNode) -> str:
    attributes = node.attributes
    return f"{attributes.get('class') or ''} {attributes.get('id') or ''}".lower()


def _is_sidelined(node: LexborNode) -> bool:
    # A wrapper of the whole page may be named for the sidebar that it holds, so only near ones and short names count.
    near = enumerate(_ancestors(node))
    return any(
        up.tag in ("nav", "aside")
        or (level < 5 and up.tag != "article" and len(marks := _marks(up)) < 60 and _SIDELINE.search(marks))
        for level, up in near
    )


def _blocks(titles: list[LexborNode]) -> list[list[LexborNode]]:
    """For each title, the largest element that holds no other. If that is only its heading, what follows it too."""
    paths = [[node, *_ancestors(node)] for node in titles]
    holding = Counter(node.mem_id for path in paths for node in path)
    blocks = []
    for path in paths:
        own = [node for node in path if holding[node.mem_id] == 1] or path[:1]
        parts = [own[-1] if len(titles) > 1 else own[min(3, len(own) - 1)]]
        if parts[0].tag in ("a", "h1", "h2", "h3", "h4", "header", "dt"):
            while len(parts) < 12 and (following := parts[-1].next) and following.mem_id not in holding:
                parts.append(following)
        blocks.append(parts)
    return blocks


def _filing_marks(tree: Tree, target_of: LinkResolver) -> Iterator[tuple[LexborNode, list[str]]]:
    """Elements that file their post, each with the names that it gives."""
    groups: defaultdict[int, list[tuple[LexborNode, list[str]]]] = defaultdict(list)
    posts = [
        (post, _POST_CLASS.findall(post.attributes.get("class") or ""))
        for post in tree.css(".hentry, .type-post, .type-product")[:_MAX_ENTRIES]
    ]
    # Where posts name their sections, an unmarked link to another section belongs to a teaser beside them.
    of_posts = {name for _, names in posts for name in names}
    for node in tree.css("a[href]")[: 10 * _MAX_ENTRIES]:
        attributes = node.attributes
        declared = not {"tag", "category"}.isdisjoint((attributes.get("rel") or "").split())
        target = target_of(attributes.get("href") or "")
        if not target or not (declared or listing_url(target).shape == Shape.SECTION) or listing_url(target).number:
            continue
        near = list(islice(_ancestors(node), 4))
        marks = " ".join(map(_marks, [node, *near[:3]]))
        in_post = _FILING.search(marks) or any(up.tag == "article" for up in near)
        in_post = in_post and not (of_posts and of_posts.isdisjoint(listing_url(target).slugs))
        if (
            near
            and (declared or in_post)
            and not (_CLOUD.search(marks) or any(up.tag in ("nav", "aside") for up in near))
        ):
            holder = near[1] if near[0].tag in ("li", "span") and len(near) > 1 else near[0]
            groups[holder.mem_id].append((node, section_names(target, node.text(separator=" "))))
    for group in groups.values():
        yield from group if len(group) <= _MAX_FILED else ()
    yield from posts


def _declared_sections(tree: Tree) -> Iterator[str]:
    for selector in _DECLARATIONS:
        for node in tree.css(selector)[: 2 * _MAX_FILED]:
            yield squeeze(node.attributes.get("content") or node.text())[:_NAME_CHARS]


def _sections_above(markup: Markup, url: str, target_of: LinkResolver) -> Iterator[str]:
    tree = markup.tree
    for crumb in tree.css(_BREADCRUMBS)[1:7] if "readcrumb" in markup.source else ():  # The first is the site itself.
        if target_of(crumb.attributes.get("href") or "") not in (None, url):
            yield squeeze(crumb.text(separator=" "))[:_NAME_CHARS]
    for up in tree.css("[rel=up][href], a[accesskey=u i][href]")[:1]:
        if (chapter := target_of(up.attributes["href"] or "")) and chapter != url:
            yield last_slug(chapter)


def last_slug(url: str) -> str:
    return listing_url(url).series.partition("/")[2].rpartition("/")[2][:_NAME_CHARS]


def section_names(url: str, anchor: str) -> list[str]:
    """A section goes by its link's text and by its URL, either of which may be just a number."""
    name = re.sub(r"\s*\(?\b\d+\)?$", "", squeeze(anchor))
    return [*listing_url(url).slugs, *([name] if len(name) <= _NAME_CHARS else [])]

"""Which elements only surround a page's content, by their tags and by the names that the web gives to such parts."""

import re
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode

from focuscrawl.web.html.tree import Tree, is_inside


class Part(Enum):
    FRAME = auto()  # Menus, side bars, adverts and the like.
    UNSEEN = auto()
    NOTICE = auto()  # About cookies.
    COMMENT = auto()


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_FRAME_TAGS = _set("nav aside footer button form figcaption label noscript")
_FRAME_ROLES = _set("navigation banner contentinfo complementary search dialog alertdialog menu menubar")
_FRAME_WORDS = _set(
    """nav navbar navigation navheader navfooter menu megamenu sidebar sphinxsidebar sidenav subnav topbar offcanvas
    drawer dropdown toolbar masthead footer copyright breadcrumb breadcrumbs pagination pager skip toc search login
    share sharing sharedaddy social related relatedposts recommended recommendations trending popular newsletter
    subscribe signup promo ad ads advert advertisement sponsored outbrain taboola popup modal tooltip tags byline meta
    metadata caption credit bio signature editsection headerlink catlinks printfooter navbox noprint
    ambox ombox hatnote infobox sistersitebox shortdescription sitenotice
    postmeta postmetadata postinfo postauthor"""
)
_UNSEEN_CLASSES = _set("sr-only visually-hidden visuallyhidden screen-reader-text hidden hide d-none")
_NOTICE_WORDS = _set(
    "consent gdpr onetrust cookiebot cookieconsent cookielaw cookiebanner cookienotice cmplz cky didomi"
)
_COOKIE_WORDS = _set("cookie cookies")
_COMMENT_WORDS = _set("comment comments commentlist commentarea postcomments nocomments disqus respond")
# "has-sidebar" and "tag-social" describe an element, and do not name it.
_DESCRIBING_WORDS = _set("has with without no is tag category result results")
_NEVER_MARKED = _set("body main code pre h1")
_INLINE = _set("span a b i em strong abbr")
_NAMED_BY_THEIR_TEXT = _set("h2 h3 h4 h5 h6 dt span a")
_TELLING, _TELLING_TAGS = _set("role hidden style"), _FRAME_TAGS | {"header"}
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_NOTE = re.compile(r"note\b|admonition|callout|warning|caution|\btip\b")
_FOLD = re.compile(r"accordion|collaps|faq|answer|toggle-content|tab-?pane", re.I)
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_WORD_OF_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


def marked_parts(tree: Tree) -> list[tuple[LexborNode, Part]]:
    """Those that are still in the body, in page order."""
    assert tree.body
    marked, telling_classes = [], set(filter(_part_named, tree.classes))
    # A menu goes whole, so its many parts need no look. One with paragraphs may have been left open around the article.
    menus = (menu for menu in tree.css("nav") if not menu.css_first("p, br"))
    in_menus = {part.mem_id for menu in menus for part in menu.css("*")[1:]}
    for node, tag, attributes in zip(tree.elements, tree.tags, tree.attributes, strict=True):
        is_telling = attributes and (
            attributes.get("class") in telling_classes
            or ("id" in attributes and tag not in _NAMED_BY_THEIR_TEXT)
            or not _TELLING.isdisjoint(attributes)
        )
        if not (is_telling or tag in _TELLING_TAGS) or node.mem_id in in_menus:
            continue  # Most elements have only an ordinary class.
        part = None
        if (tag in _FRAME_TAGS and not _is_content(node, tag, attributes)) or (tag == "header" and _is_masthead(node)):
            part = Part.FRAME
        if attributes and tag not in _NEVER_MARKED:
            part = _part_by_attributes(node, tag, attributes) or part
        if part is Part.FRAME and "caption" in f"{tag} {attributes.get('class')}".lower() and not _is_of_picture(node):
            continue
        if part and not _in_code(node) and not (part is not Part.UNSEEN and _in_sentence(node, tag)):
            marked.append((node, part))
    return [(node, part) for node, part in marked if is_inside(node, tree.body)]


def _is_masthead(header: LexborNode) -> bool:
    """The header of an article or a section has its heading and its standfirst."""
    outer = header.parent
    while outer is not None and outer.tag not in ("article", "section", "main"):
        outer = outer.parent
    return not header.css_first("h1" if outer is None else f"p, {_HEADINGS}")


def _is_content(node: LexborNode, tag: str, attributes: dict[str, str | None]) -> bool:
    """Manuals set their footnotes and warnings aside, and an accordion has its questions in buttons."""
    if tag == "aside":
        return bool(_NOTE.search(f"{attributes.get('class')} {attributes.get('role')}"))
    if tag not in ("button", "label"):
        return False
    if node.parent and node.parent.tag in ("h2", "h3", "h4", "h5", "h6", "dt", "summary"):
        return node.parent.text(strip=True) == node.text(strip=True)
    if _FOLD.search(" ".join(map(str, attributes.values()))):
        return True
    unfolds = "aria-expanded" in attributes or "aria-controls" in attributes
    return unfolds and (node.text(strip=True).rstrip("+ ").endswith(("?", "\uff1f")) or bool(node.css_first(_HEADINGS)))


def _is_of_picture(caption: LexborNode) -> bool:
    """A picture's caption goes with the picture. That of a table, a listing or a quotation stays."""
    figure: LexborNode | None = caption
    while figure is not None and figure.tag != "table":
        if figure.css_first("img, picture"):
            return True
        if figure.css_first("table, pre, blockquote"):
            return False
        if figure.tag == "figure":
            return True
        figure = figure.parent
    return figure is None


def _is_one_click_away(node: LexborNode, attributes: dict[str, str | None]) -> bool:
    """A closed panel of an accordion, or of tabs."""
    if attributes.get("role") in ("tabpanel", "region") or _FOLD.search(attributes.get("class") or ""):
        return True
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    opener = before and before.css_first("[aria-expanded]:not([aria-haspopup]), [aria-controls]:not([aria-haspopup])")
    return bool(opener and not node.css_first("input"))


def _part_by_attributes(node: LexborNode, tag: str, attributes: dict[str, str | None]) -> Part | None:
    part = _part_named(names) if (names := attributes.get("class")) else None
    if part is None and (identifier := attributes.get("id")) and (part := _part_named(identifier)):
        part = None if tag in _NAMED_BY_THEIR_TEXT or _is_named_for_its_heading(node, identifier) else part
    if part is Part.NOTICE and not _is_notice(node):
        part = None
    if part is None and attributes.get("role") in _FRAME_ROLES:
        return Part.FRAME
    style = attributes.get("style")
    hidden = ("hidden" in attributes and attributes["hidden"] != "until-found") or (
        style and _HIDDEN_STYLE.search(style)
    )
    if part is Part.UNSEEN or (hidden and part is None):
        return None if _is_one_click_away(node, attributes) else Part.UNSEEN
    return Part.UNSEEN if hidden and part is not Part.NOTICE else part


@lru_cache(maxsize=20_000)
def _part_named(names: str) -> Part | None:
    words: set[str] = set()
    for name in names.split():
        own = [word.lower() for word in _WORD_OF_NAME.findall(name)]
        if _DESCRIBING_WORDS.isdisjoint(own) and ":" not in name and "[" not in name:
            words.update(own)
    if words & (_NOTICE_WORDS | _COOKIE_WORDS):
        return Part.NOTICE
    if words & _COMMENT_WORDS:
        return Part.COMMENT
    # With a colon, as in "hidden md:block", it is hidden only on some screens.
    if not _UNSEEN_CLASSES.isdisjoint(names.split()) and not re.search(r":|d-\w\w-", names):
        return Part.UNSEEN
    return Part.FRAME if words & _FRAME_WORDS else None


def _is_named_for_its_heading(node: LexborNode, identifier: str) -> bool:
    """Manuals give each section its heading as an id."""
    heading = node.css_first(_HEADINGS)
    if heading is None:
        return False
    words, text = _WORD_OF_NAME.findall(identifier.lower()), heading.text().lower()
    if node.tag == "section" or "sect" in (node.attributes.get("class") or ""):
        return words[0] in text
    # "Related posts" names furniture in its heading too, but then it has little else to say.
    return len(words) > 2 and words == _WORD_OF_NAME.findall(text) and node.css_first("p") is not None


def _is_notice(node: LexborNode) -> bool:
    """A recipe for cookies is none, nor is a page whose wrapper is named for the notice that it shows."""
    names = f"{node.attributes.get('class')} {node.attributes.get('id')}".lower()
    return not node.css_first("main, article, h1") and bool(
        node.css_first("button, [role=button]")
        or re.search("consent|gdpr|banner|notif|notice|bar|law|popup|modal|dialog|polic|trust|cmplz|cky|didomi", names)
    )


def _in_sentence(node: LexborNode, tag: str) -> bool:
    return tag in _INLINE and node.parent is not None and node.parent.tag == "p"


def _in_code(node: LexborNode) -> bool:
    """Highlighters have classes such as "comment" and "meta"."""
    inner: LexborNode | None = node
    while inner is not None and inner.tag == "span":
        inner = inner.parent
    return inner is not None and inner.tag in ("pre", "code")

"""Read an HTML page: its main text, its links and its rules for robots."""

import re
from collections.abc import Iterable

from resiliparse.extract.html2text import extract_plain_text
from selectolax.lexbor import LexborHTMLParser

from focuscrawl.core.records import Document, Link, Role
from focuscrawl.web.encoding import decode
from focuscrawl.web.html.links import MENUS, find_links, link_resolver, squeeze
from focuscrawl.web.html.listings import find_filing
from focuscrawl.web.html.roles import related_links, role_of
from focuscrawl.web.language import detect_language
from focuscrawl.web.listing_urls import Shape, listing_url
from focuscrawl.web.urls import normalise, resolve

_REFRESH = re.compile(r"""\s*(\d{0,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
_ADDRESSED = re.compile(r"\s*([\w.-]+)\s*:(.*)", re.S)
_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_MENU_SELECTORS = [*MENUS.split(", "), ".menu", "#menu", ".nav", "#nav", "#footer", ".footer"]
_ARTICLE_CHARS = 1000
_SHELL_CHARS = 200


def read_html(
    url: str,
    body: bytes,
    content_type: str = "",
    robots_tags: Iterable[str] = (),
    agent: str = "",
    images: bool = False,
) -> Document:
    markup, encoding = decode(body, content_type)
    tree = LexborHTMLParser(markup)
    tags = tree.css("base[href], meta[content], link[rel~=canonical i][href]")  # One walk of the tree for all three.
    base_tag, canonical = (next((node for node in tags if node.tag == name), None) for name in ("base", "link"))
    base = (base_tag and resolve(base_tag.attributes["href"] or "", url)) or url
    rules, refresh = robots_rules(robots_tags, agent), None
    for meta in (node for node in tags if node.tag == "meta"):
        attributes = meta.attributes
        content = attributes["content"] or ""
        if (attributes.get("name") or "").strip().lower() in ("robots", agent):
            rules |= robots_rules([content], agent)
        elif (
            (attributes.get("http-equiv") or "").lower() == "refresh" and meta.parent and meta.parent.tag != "noscript"
        ):
            refresh = refresh or _REFRESH.match(content)
    text = main_text(markup)
    target_of = link_resolver(base, encoding)
    links = find_links(tree, target_of, images=images)
    tagged = any(link.relation or listing_url(link.url).shape == Shape.SECTION for link in links)
    filing = find_filing(tree, url, target_of, tagged or "hentry" in markup)
    role = role_of(tree, url, text, links, filing)
    links = related_links(url, role, links, filing)
    forward = (refresh and normalise(refresh[2], base, encoding)) or ""
    if forward == url:
        forward = ""
    elif refresh and forward and int(refresh[1] or 0) > 0 and len(text) > _SHELL_CHARS:
        links, forward = (*links, Link(forward, place="meta")), ""
    title = _title(tree)
    return Document(
        url,
        title=title,
        text=text,
        language=detect_language(text or title, (tree.root and tree.root.attributes.get("lang")) or ""),
        links=() if "nofollow" in rules else links,
        canonical=(canonical and normalise(canonical.attributes["href"] or "", base)) or "",
        forward=forward,
        noindex="noindex" in rules,
        script_shell=len(text) < _SHELL_CHARS and _runs_scripts(tree, text),
        role=role.value,
        sections=listing_url(url).slugs if role == Role.LISTING else filing.sections,
    )


def main_text(markup: str) -> str:
    """The article if there is one; for lists, directories and home pages, all text outside the menus."""
    text = _extract(markup, main_content=True)
    if len(text) < _ARTICLE_CHARS:
        everything = _extract(markup, main_content=False)
        if len(text) < len(everything) / 3:
            text = everything
    return text


def _extract(markup: str, main_content: bool) -> str:
    return extract_plain_text(
        markup,
        main_content=main_content,
        list_bullets=False,
        alt_texts=False,
        comments=False,
        post_meta=False,
        skip_elements=None if main_content else _MENU_SELECTORS,
    ).strip()


def robots_rules(values: Iterable[str], agent: str) -> set[str]:
    """The rules in meta tags or X-Robots-Tag headers that address every robot or this one."""
    rules: set[str] = set()
    for value in values:
        applies = True
        for part in value.lower().split(","):
            addressed = _ADDRESSED.match(part)
            if addressed and addressed[1] not in _RULES_WITH_VALUES:
                applies = addressed[1] == agent
            if applies:
                rules.update(re.split(r"[\s;:]+", part) if not part.strip().startswith(_RULES_WITH_VALUES) else ())
    return rules | {"noindex", "nofollow"} if "none" in rules else rules


def _title(tree: LexborHTMLParser) -> str:
    for selector in ("title", "h1"):
        if (node := tree.css_first(selector)) and (title := squeeze(node.text())):
            return title[:300]
    return ""


def _runs_scripts(tree: LexborHTMLParser, text: str) -> bool:
    """Whether a nearly empty page has scripts that are likely to fill it."""
    if not any("json" not in (script.attributes.get("type") or "") for script in tree.css("script")):
        return False
    mounts = tree.css("div[id], main, app-root")[:50]
    return len(text) < 60 or "javascript" in text.lower() or any(len(node.text(strip=True)) < 20 for node in mounts)

"""Read an HTML page: its main text, its links and its rules for robots."""

import re
from collections.abc import Container, Iterable

from focuscrawl.core.records import Document, Link, Role
from focuscrawl.core.restrictions import TDM_RESERVED
from focuscrawl.web.html.headline import title_of
from focuscrawl.web.html.links import MAX_LINKS, find_links, link_resolver
from focuscrawl.web.html.listings import find_filing, last_slug
from focuscrawl.web.html.markup import interjections_in, parse
from focuscrawl.web.html.provenance import provenance_of
from focuscrawl.web.html.roles import markers_of, related_links, role_of
from focuscrawl.web.html.search_box import search_template
from focuscrawl.web.html.tree import Tree
from focuscrawl.web.language import detect_language
from focuscrawl.web.locating.listing_urls import Shape, listing_url
from focuscrawl.web.locating.urls import normalise, resolve
from focuscrawl.web.reservations import RSL_TYPE, in_markup

REFRESH = re.compile(r"""\s*(\d{0,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
_ADDRESSED = re.compile(r"\s*([\w.-]+)\s*:(.*)", re.S)
_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_RULE_WITH_VALUE = re.compile(rf"(?:{'|'.join(_RULES_WITH_VALUES)})\s*[:=]?\s*[^\s;]*")
_SHELL_CHARS = 200
_ONE_LINE_SCRIPT = 300
_SETS_LOCATION = re.compile(
    r"""\blocation(?:(?:\.href)?\s*=|\.(?:replace|assign)\s*\()\s*(["'])([^"']+)\1\s*(?![\s+])"""
)


def read_html(
    url: str,
    body: bytes,
    content_type: str = "",
    robots_tags: Iterable[str] = (),
    agent: str = "",
    images: bool = False,
    fetched: Container[str] = (),
    role: Role | None = None,
) -> Document:
    markup = parse(body, content_type)
    tree, encoding = markup.tree, markup.encoding
    tags = tree.css("base[href], meta[content], link[rel~=canonical i][href]")  # One walk of the tree for all three.
    base_tag, canonical = (next((node for node in tags if node.tag == name), None) for name in ("base", "link"))
    base = (base_tag and resolve(base_tag.attributes["href"] or "", url)) or url
    rules, refresh, tdm_value = robots_rules(robots_tags, agent), None, ""
    metas: dict[str, str] = {}
    for meta in (node for node in tags if node.tag == "meta"):
        attributes = meta.attributes
        content = attributes["content"] or ""
        metas.setdefault(attributes.get("property") or attributes.get("name") or "", content)
        if (name := (attributes.get("name") or "").strip().lower()) in ("robots", agent):
            rules |= robots_rules([content], agent)
        elif name == TDM_RESERVED:
            tdm_value = content
        elif (
            (attributes.get("http-equiv") or "").lower() == "refresh" and meta.parent and meta.parent.tag != "noscript"
        ):
            refresh = refresh or REFRESH.match(content)
    has_rsl = tree.css_first(f"link[type='{RSL_TYPE}'], script[type='{RSL_TYPE}']") is not None
    title = title_of(tree, url, metas)[:300]
    provenance = provenance_of(tree, url)
    target_of = link_resolver(base, encoding)
    links = find_links(tree, target_of, title, images=images, fetched=fetched)
    links, truncated = links[:MAX_LINKS], ("links",) * (len(links) > MAX_LINKS)
    tagged = any(link.relation or listing_url(link.url).shape == Shape.SECTION for link in links)
    filing = find_filing(markup, url, target_of, tagged)
    markers, declared = markers_of(tree, url), (tree.root and tree.root.attributes.get("lang")) or ""
    canonical_url = (canonical and normalise(canonical.attributes["href"] or "", base)) or ""
    search = search_template(tree, url, base)
    _, text = main = markup.content(markers.thread)
    role = role or role_of(tree, markers, url, main, links, filing)
    links = related_links(url, role, links, filing)
    forward = (refresh and normalise(refresh[2], base, encoding)) or ""
    if forward == url:
        forward = ""
    elif refresh and forward and int(refresh[1] or 0) > 0 and len(text) > _SHELL_CHARS:
        links, forward = (*links, Link(forward, place="meta")), ""
    whole = Tree(markup.source) if len(text) < _SHELL_CHARS and tree.may_have("script") else None
    if whole and not forward and (href := _script_redirect(whole)):
        forward = "" if (target := normalise(href, base, encoding)) in (None, url) else str(target)
    return Document(
        url,
        title=title,
        text=text,
        language=detect_language(text or title, declared),
        links=() if "nofollow" in rules else links,
        canonical=canonical_url,
        forward=forward,
        noindex="noindex" in rules,
        nofollow="nofollow" in rules,
        script_shell=whole is not None and _runs_scripts(whole, text),
        role=role.value,
        provenance=provenance,
        sections=filing.sections if role == Role.CONTENT else _names_of_listing(url),
        search=search,
        truncated=truncated,
        interjections=interjections_in(tree, *main),
        tags=filing.tags,
        restrictions=in_markup(rules, tdm_value, has_rsl),
    )


def _names_of_listing(url: str) -> tuple[str, ...]:
    address = listing_url(url)
    return (last_slug(url),) if address.shape == Shape.OTHER and "?" not in url else address.slugs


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
                rules.update(re.split(r"[\s;:]+", _RULE_WITH_VALUE.sub(" ", part)))
    return rules | {"noindex", "nofollow"} if "none" in rules else rules


def _runs_scripts(tree: Tree, text: str) -> bool:
    """Whether a nearly empty page has scripts that are likely to fill it."""
    if not any("json" not in (script.attributes.get("type") or "") for script in tree.css("script")):
        return False
    mounts = tree.css("div[id], main, app-root")[:50]
    return len(text) < 60 or "javascript" in text.lower() or any(len(node.text(strip=True)) < 20 for node in mounts)


def _script_redirect(tree: Tree) -> str:
    """Where a one-line script sends every visitor."""
    lines = [script.text() for script in tree.css("script:not([src])")]
    for line in (*lines, (tree.body and tree.body.attributes.get("onload")) or ""):
        conditional = re.search(r"\bif\b|&&|\bfunction\s+\w|click|\bcookie\b", line)
        if len(line) < _ONE_LINE_SCRIPT and not conditional and (match := _SETS_LOCATION.search(line)):
            return match[2].replace("\\/", "/")
    return ""

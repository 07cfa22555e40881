"""Whether a date or a name belongs to the page itself, going by where it stands and by the words before it."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice, takewhile

from selectolax.lexbor import LexborNode

from focuscrawl.web.dates import iso_date
from focuscrawl.web.html.headline import headline_of
from focuscrawl.web.html.links import squeeze
from focuscrawl.web.html.tree import Tree

SHORT_CHARS = 150

_ASIDE = re.compile(r"comment|related|sidebar|recent|footer", re.I)
_OWN = re.compile(r"entry|post-footer")
_LINKED_HEADING = ":is(h2, h3, h4, h5) a[href]:not([href*='#']), a[href] :is(h2, h3, h4, h5)"
_PIECES_BEFORE, _PIECES_AFTER, _MAX_NODES = 4, 25, 3000
_OPENING_CHARS, _LABEL_CHARS, _CARD_TITLE_WORDS = 600, 40, 3


class Surroundings:
    """Each part is worked out only when it is asked for, as most pages declare their date and author."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @cached_property
    def _heading(self) -> LexborNode | None:
        tree = self._tree
        heading = headline_of(tree) or max(tree.css("h1")[:5], key=lambda h1: len(h1.text(strip=True)), default=None)
        return heading if heading and heading.text(strip=True) else None

    @cached_property
    def _around_heading(self) -> set[int]:
        return {node.mem_id for node in ancestors(self._heading)}

    @cached_property
    def lines(self) -> list[tuple[LexborNode, str]]:
        """The short pieces of text after the main heading, and the few before it."""
        if (block := self._heading) is None:
            return []
        heading_id = block.mem_id
        while block.parent and block.tag != "body" and not _holds_an_opening(block):
            block = block.parent
        nodes = islice(block.traverse(include_text=True), _MAX_NODES)
        earlier = list(takewhile(lambda node: node.mem_id != heading_id, nodes))
        after = list(islice(_pieces(nodes), 1, _PIECES_AFTER))  # The first is the heading's own.
        before = list(islice(_pieces(reversed(earlier)), _PIECES_BEFORE))
        return [(node, piece) for node, piece in (*after, *reversed(before)) if len(piece) < SHORT_CHARS / 2]

    def short_elements(self, selector: str) -> Iterator[tuple[LexborNode, str]]:
        for node in self._tree.css(selector)[:40]:
            text = squeeze(node.text(separator=" "))
            if len(text) < SHORT_CHARS and not _is_aside(node):
                yield node, text

    def is_in_a_card(self, node: LexborNode) -> bool:
        """Whether it stands in a small block that shows another page, away from this page's heading."""
        for block in islice(ancestors(node), 5) if self._heading else ():
            if block.mem_id in self._around_heading or _holds_an_opening(block):
                break
            if block.tag == "a" and block.css_first("h2, h3, h4, h5"):
                return True
            titles = block.css(f"{_LINKED_HEADING}, a[href]" if block.tag == "li" else _LINKED_HEADING)
            if any(map(self._names_another_page, titles)):
                return True
        return False

    def _names_another_page(self, link: LexborNode) -> bool:
        text, own = squeeze(link.text()), squeeze(self._heading.text()) if self._heading else ""
        by_whom = "author" in f"{link.attributes}"
        return len(text.split()) >= _CARD_TITLE_WORDS and own not in text and not by_whom and not iso_date(text)


def ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    """The node and those around it, innermost first."""
    while node is not None and node.tag != "html":
        yield node
        node = node.parent


def label_of(node: LexborNode) -> str:
    """The few words just before a node, such as "Updated on"."""
    for level in islice(ancestors(node), 3):
        earlier = level.prev
        for _ in range(3):
            if earlier is None:
                break
            if text := squeeze(earlier.text() or ""):
                # A label that has a date of its own is spent.
                if earlier.is_text_node:
                    return text[-_LABEL_CHARS:]
                return "" if len(text) > _LABEL_CHARS or re.search(r"\d", text) or earlier.css("time, h1, h2") else text
            earlier = earlier.prev
    return ""


def _holds_an_opening(block: LexborNode) -> bool:
    lengths = (len((node.text_content or "").strip()) for node in block.traverse(include_text=True))
    return any(total >= _OPENING_CHARS for total in accumulate(lengths))


def _pieces(nodes: Iterable[LexborNode]) -> Iterator[tuple[LexborNode, str]]:
    for node in filter(_is_shown, nodes):
        if (piece := " ".join((node.text_content or "").split(None, SHORT_CHARS // 2))) and not _credits_another_work(
            node, piece
        ):
            yield node, piece


def _is_shown(node: LexborNode) -> bool:
    return node.is_text_node and node.parent is not None and node.parent.tag not in ("script", "style")


def _credits_another_work(node: LexborNode, piece: str) -> bool:
    """Whether the piece names the author of another work, as in "<a>Emma</a> by Jane Austen"."""
    work = node.prev if piece.startswith("by ") else None
    return work is not None and work.tag in ("a", "i", "em", "cite") and not iso_date(work.text())


def _is_aside(node: LexborNode | None) -> bool:
    for _ in range(5):
        if node is None or node.tag in ("body", "main"):
            return False
        names = node.attributes.get("class") or ""
        if node.tag == "article":
            return "comment" in names.split()
        if node.tag in ("nav", "aside") or (len(names) < 60 and _ASIDE.search(names) and not _OWN.search(names)):
            return True
        if node.tag == "header" and node.parent and node.parent.tag == "body" and not node.css_first("h1"):
            return True  # A masthead shows the day of the visit.
        node = node.parent
    return False

"""Parse a page as a browser would."""

import html
import re
from itertools import pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from focuscrawl.web.encoding import decode
from focuscrawl.web.html.content import all_but_menus, main_content
from focuscrawl.web.html.text import text_of
from focuscrawl.web.html.tree import Tree

_EMPTY_ELEMENT = re.compile(r"""<(?!br\b|p\b)([A-Za-z][\w:-]*+)((?:[^<>"'/]|/(?!>)|"[^"]*"|'[^']*')*+)/>""")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_NEXT_TO_NOTHING = 40  # Characters.
_SHORT_LINE, _PROSE_LINE = 40, 80
_LABELS = (
    "h1, h2, h3, h4, h5, h6",  # These settle most pages.
    "b, strong, dt, th, summary, caption, figcaption, button, pre, li, p[class*=title], div[class*=title]",
)


class Markup(NamedTuple):
    source: str
    encoding: str
    tree: Tree

    def content(self, is_thread: bool) -> tuple[LexborNode | None, str]:
        """The main content and its text. The tree is pruned to get them."""
        node = main_content(self.tree, is_thread)
        text = text_of(node, self.tree.may_have) if node else ""
        if len(text) < _NEXT_TO_NOTHING and (body := all_but_menus(Tree(self.source))):
            return body, text_of(body)
        return node, text


def interjections_in(tree: Tree, content: LexborNode | None, text: str) -> tuple[str, ...]:
    """The short lines after a paragraph that are no heading and introduce nothing, such as an advert's placeholder."""
    paragraphs = text.split("\n\n")
    lines = {
        line
        for before, after in pairwise(paragraphs)
        if len(after) < _SHORT_LINE and len(before) >= _PROSE_LINE
        for line in after.split("\n")
        if "\t" not in line and not line.endswith((":", "\uff1a"))
    }
    for selector in _LABELS:
        if content and lines:
            labels = "\n".join(map(LexborNode.text_lexbor, tree.css(selector, content))).split("\n")
            lines.difference_update(map(" ".join, map(str.split, labels)))
    return tuple(sorted(lines))


def parse(body: bytes, content_type: str) -> Markup:
    source, encoding = decode(body, content_type)
    if "xhtml" in content_type.lower():  # There, <script/> is a whole element.
        source = _CDATA.sub(lambda section: html.escape(section[1]), _EMPTY_ELEMENT.sub(r"<\1\2></\1>", source))
    return Markup(source, encoding, Tree(source))

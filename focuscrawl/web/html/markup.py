"""Parse a page as a browser would."""

import html
import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from focuscrawl.web.encoding import decode
from focuscrawl.web.html.content import all_but_menus, main_content
from focuscrawl.web.html.text import text_of

_EMPTY_ELEMENT = re.compile(r"""<(?!br\b|p\b)([A-Za-z][\w:-]*+)((?:[^<>"'/]|/(?!>)|"[^"]*"|'[^']*')*+)/>""")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_NEXT_TO_NOTHING = 40  # Characters.


class Markup(NamedTuple):
    source: str
    encoding: str
    tree: LexborHTMLParser

    def content(self, is_thread: bool) -> tuple[LexborNode | None, str]:
        """The main content and its text. The tree is pruned to get them."""
        node = main_content(self.tree, is_thread)
        text = text_of(node) if node else ""
        if len(text) < _NEXT_TO_NOTHING and (body := all_but_menus(LexborHTMLParser(self.source))):
            return body, text_of(body)
        return node, text


def parse(body: bytes, content_type: str) -> Markup:
    source, encoding = decode(body, content_type)
    if "xhtml" in content_type.lower():  # There, <script/> is a whole element.
        source = _CDATA.sub(lambda section: html.escape(section[1]), _EMPTY_ELEMENT.sub(r"<\1\2></\1>", source))
    return Markup(source, encoding, LexborHTMLParser(source))

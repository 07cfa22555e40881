"""A parsed page with a list of its tags and attributes, so that selectors which cannot match are skipped."""

import re
from collections import defaultdict
from functools import cache
from operator import attrgetter

from selectolax.lexbor import LexborHTMLParser, LexborNode

_ALTERNATIVE = re.compile(r"(?:[^,(]|\([^()]*\))+")
_PSEUDO_CLASS = re.compile(r":[\w-]+(?:\([^()]*\))?(?![^\[]*\])")
_ID, _VALUE = re.compile(r"#([\w-]+)"), re.compile(r"[~*]?=[^\]]*")
_NEEDED_NAME = re.compile(r"[.\[]?[\w-]+")
_NEEDED_VALUE = re.compile(r"\[([\w-]+)[~*]?='?([^\]' ]+)")


class Tree:
    """Each selector costs a walk over all elements, and most of the 150 that a page is read with find nothing."""

    def __init__(self, source: str) -> None:
        self._parser = parser = LexborHTMLParser(source)
        self.root, self.head, self.body = parser.root, parser.head, parser.body
        # As they were parsed. Pruning leaves these lists as they are.
        self.elements = parser.css("*")
        self.tags: list[str] = list(map(attrgetter("tag"), self.elements))
        self.attributes: list[dict[str, str | None]] = list(map(attrgetter("attributes"), self.elements))
        values: defaultdict[str, set[str]] = defaultdict(set)
        for attributes in self.attributes:
            for name in attributes:
                values[name].add(attributes[name] or "")
        self.classes = values.get("class", set())
        self._values = {name: " ".join(given).lower() for name, given in values.items()} | {"": ""}
        classes = " .".join(self._values.get("class", "").split())
        self._names = {*self.tags, *f".{classes}".split(), *map("[".__add__, values)}

    def css(self, selector: str, within: LexborNode | None = None) -> list[LexborNode]:
        """The elements that match, in page order and each once."""
        possible = self._possible(selector)
        return (within or self._parser).css(possible) if possible else []

    def css_first(self, selector: str) -> LexborNode | None:
        possible = self._possible(selector)
        return self._parser.css_first(possible) if possible else None

    def may_have(self, selector: str) -> bool:
        return bool(self._possible(selector))

    def _possible(self, selector: str) -> str:
        """The selector without the alternatives that need a tag, class, attribute or value that the page lacks."""
        kept = [
            alternative
            for alternative, names, attribute, value in _alternatives(selector)
            if names <= self._names and value in self._values[attribute]
        ]
        return f":is({','.join(kept)})" if len(kept) > 1 else "".join(kept)


@cache
def _alternatives(selector: str) -> list[tuple[str, frozenset[str], str, str]]:
    """Each with the tags, classes and attributes that it needs, and one attribute with the text that it must hold."""
    alternatives = []
    for alternative in map(str.strip, _ALTERNATIVE.findall(selector)):
        plain = _ID.sub(r"[id=\1]", _PSEUDO_CLASS.sub("", alternative)).lower()
        attribute, value = next(iter(_NEEDED_VALUE.findall(plain)), ("", ""))
        alternatives.append((alternative, frozenset(_NEEDED_NAME.findall(_VALUE.sub("", plain))), attribute, value))
    return alternatives


def is_inside(node: LexborNode | None, ancestor: LexborNode) -> bool:
    """Whether it is the ancestor, or still stands in it."""
    wanted = ancestor.mem_id
    while node is not None and node.mem_id != wanted:
        node = node.parent
    return node is not None

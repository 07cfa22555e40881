"""Cut a page into blocks, and describe each for the model that chooses the main text."""

import re
from functools import cached_property, lru_cache

import numpy as np
from selectolax.lexbor import LexborNode

from focuscrawl.core.fitted import Features
from focuscrawl.core.records import Floats
from focuscrawl.web.html.headline import headline_of
from focuscrawl.web.html.layout import lays_out_page
from focuscrawl.web.html.tree import Tree

_CONTAINERS = ("div", "section", "article", "main", "aside", "header", "form", "center", "ul", "td")
_TAG_NUMBERS = {tag: number for number, tag in enumerate(_CONTAINERS)}
_CHARS, _STOPS, _LINKED, _LINKS, _PARAGRAPHS, _HEADINGS, _EXHIBITS, _HEADLINES = range(8)
# A cell is a block only where its table lays out the page.
_BLOCKS = f"td:has(> div, > p, > table, > br), {', '.join(_CONTAINERS[:-1])}"
_LONG_TEXT = 1000  # From this length on, NumPy counts faster than `str.count`.
_NAMES = {
    "text": re.compile("content|body|text|prose|entry|article|markdown|message|desc"),
    "lead": re.compile("lead|lede|intro|standfirst|summary|excerpt|subtitle|dek|hero"),
    "facts": re.compile("faq|accordion|spec|detail|feature|price|answer|question|recipe"),
    "teaser": re.compile("card|teaser|carousel|slide|swiper|tile|widget|-more|more-|latest|recent|next|\\bprev\\b"),
    "person": re.compile("author|user|profile|avatar|review|testimonial|rating|date|time|stats"),
    "appeal": re.compile(
        "cta|banner|btn|button|form\\b|contact|disclaim|legal|cart|filter|action|alert|footer|bottom|side"
    ),
}


class Blocks:
    """A block is a container's own text, without that of the containers in it. They are numbered in page order."""

    def __init__(self, tree: Tree) -> None:
        assert tree.body
        self._tree, self.nodes, self.parents, self._texts = tree, [tree.body], [0], [tree.body.text_lexbor()]
        self._numbers = {tree.body.mem_id: 0}
        in_grids = {node.mem_id for table in tree.css("table") if _is_grid(table) for node in table.css("td, div, ul")}
        for node in tree.css(_BLOCKS):
            if node.mem_id not in in_grids and (text := node.text_lexbor()) and not text.isspace():
                self.parents.append(self.around(node.parent))
                self._numbers[node.mem_id] = len(self.nodes)
                self.nodes.append(node)
                self._texts.append(text)
        self._ends = list(range(1, len(self.nodes) + 1))
        for number in range(len(self.nodes) - 1, 0, -1):
            self._ends[self.parents[number]] = max(self._ends[self.parents[number]], self._ends[number])
        lengths = list(map(visible_length, self._texts))
        self.chars = self._own_part(lengths)
        self._linked, self._links = self._anchors(lengths)
        self.prose = np.maximum(self.chars - self._linked, 0)
        headline = headline_of(tree)
        self._headlines = self._count([*tree.css("h1"), *([headline] if headline and headline.tag != "h1" else ())])
        self.has_headline = self._headlines > 0

    @cached_property
    def exhibits(self) -> Floats:
        return self._count(self._tree.css("pre, th, dt"))

    def _count(self, nodes: list[LexborNode]) -> Floats:
        """How many of the nodes each block has."""
        return np.bincount(np.array([self.around(node.parent) for node in nodes], int), minlength=len(self.nodes))

    def _own_part(self, totals: list[int]) -> Floats:
        """Each container's total, less those of the containers in it."""
        own = totals.copy()
        for number in range(1, len(own)):
            own[self.parents[number]] -= totals[number]
        return np.array(own, float)

    def _anchors(self, lengths: list[int]) -> tuple[Floats, Floats]:
        """How much of each block's text is in links, and how many links it has."""
        anchors: list[list[str]] = [[] for _ in self.nodes]
        for node in self._tree.css("a[href]"):
            anchors[self.around(node.parent)].append(node.text_lexbor())
        linked, chars = [visible_length("".join(texts)) for texts in anchors], self.chars.tolist()
        for number, outer in enumerate(self.parents[1:], 1):  # A link around a container has that container's text.
            moved = max(0, min(linked[outer] - chars[outer], lengths[number]))
            linked[outer] -= moved
            linked[number] += moved
        return np.array(linked, float), np.array(list(map(len, anchors)))

    def _counts(self) -> tuple[Floats, Floats]:
        """A row for each block's own counts, and one with those of the blocks in it too."""
        stops = self._own_part([text.count(".") + text.count(",") + text.count("\u3002") for text in self._texts])
        paragraphs, headings = (self._count(self._tree.css(tags)) for tags in ("p", "h2, h3, h4, h5"))
        columns = self.chars, stops, self._linked, self._links, paragraphs, headings, self.exhibits, self._headlines
        own = np.array(columns, float).T
        sums = np.vstack([np.zeros(len(columns)), own.cumsum(axis=0)])
        return own, sums[self._ends] - sums[:-1]

    def around(self, node: LexborNode | None) -> int:
        """The block that holds the node, or that it is."""
        if node is None:
            return 0
        if (number := self._numbers.get(identity := node.mem_id)) is None:
            while node is not None and (number := self._numbers.get(node.mem_id)) is None:
                node = node.parent
            number = self._numbers[identity] = number or 0
        return number

    def within(self, number: int) -> slice:
        return slice(number, self._ends[number])

    def features(self, core: int, is_post: bool, is_thread: bool) -> Features:
        """`core` is the block that the markup declares to be the content."""
        size, (own, whole), prose = len(self.nodes), self._counts(), self.prose
        in_core = np.zeros(size)
        in_core[self.within(core)] = 1
        longest, total = int((prose * in_core).argmax()), prose.sum() + 1
        classes = [node.attrs.get("class") or "" for node in self.nodes]
        # A group is the nearest container with more text, and a branch is the largest one without the longest block.
        groups, branches, repeated, alike = [0] * size, list(range(size)), [False] * size, [0] * size
        names, kinds, seen, chars = [0] * size, dict[object, int](), set[str](), whole[:, _CHARS].tolist()
        for number in range(1, size):
            parent = self.parents[number]
            is_wrapped = chars[parent] == chars[number]
            groups[number] = groups[parent] if is_wrapped else parent
            names[number] = _names_in(classes[number])
            if not parent <= longest < self._ends[parent]:
                branches[number] = branches[parent]
                names[number] |= names[parent]
            repeated[number] = repeated[parent] or (not is_wrapped and self._texts[number] in seen)
            seen.add(self._texts[number])
            alike[number] = kinds.setdefault((classes[number], classes[parent]), len(kinds) + 1)
        group, branch, kind = np.array(groups), np.array(branches), np.array(alike)
        fork, before = np.array(self.parents)[branch], prose.cumsum() - prose
        filled = np.flatnonzero(self.chars)
        place = np.searchsorted(filled, np.arange(size))
        tags = np.array([_TAG_NUMBERS.get(node.tag or "", 0) for node in self.nodes])
        features = {
            "in_core": in_core,
            "core_share": prose @ in_core / total,
            "is_post": is_post,
            "is_thread": is_thread,
            "page_prose": total,
            "longest_share": prose[longest] / total,
            "position": before / total,
            "from_longest": (before - before[longest]) / total,
            "from_headline": before - before[self.has_headline.argmax()],
            "like_longest": kind == kind[longest],
            "alike": np.bincount(kind)[kind],
            "alike_share": np.bincount(kind, prose)[kind] / total,
            "repeated": np.array(repeated),
            "tag": tags,
            "is_list": tags == _CONTAINERS.index("ul"),
            "chars": self.chars,
            "page_linked": whole[0, _LINKED] / (whole[0, _CHARS] + 1),
            "page_run": total / len(filled),
            "page_stops": whole[0, _STOPS] / total,
            "longest_alike": prose @ (kind == kind[longest]) / total,
            "alike_chars": np.bincount(kind, self.chars)[kind] / (whole[0, _CHARS] + 1),
            "branch_position": (before[branch] - before[longest]) / total,
            "after_branch": 1 - (before[branch] + whole[branch, _CHARS] - whole[branch, _LINKED]) / total,
            "group_paragraphs": whole[group, _PARAGRAPHS],
            "group_headings": whole[group, _HEADINGS],
            "branch_headings": whole[branch, _HEADINGS],
            "paragraphs": own[:, _PARAGRAPHS],
            "headings": own[:, _HEADINGS],
            "headline": whole[branch, _HEADLINES],
            "fork_headline": whole[fork, _HEADLINES],
            "exhibits": whole[group, _EXHIBITS],
        }
        for name, column in zip(_NAMES, (np.array(names) >> np.arange(len(_NAMES))[:, None]) & 1, strict=True):
            features[f"named_{name}"] = column
        neighbours = (own[filled.take(place + step, mode="clip")] for step in (-1, 1))
        views = np.stack([own, *neighbours, *(whole[at] for at in (group, group[group], branch, fork))])
        for measure, columns in _measures(views, total).items():
            for view, column in zip(("own", "last", "next", "group", "outer", "branch", "fork"), columns, strict=True):
                features[f"{view}_{measure}"] = column
        return features


def visible_length(text: str) -> int:
    """Its characters, without white space."""
    if len(text) < _LONG_TEXT:
        return len(text) - text.count(" ") - text.count("\n") - text.count("\t")
    return len(text) - int(np.count_nonzero(np.frombuffer(text.encode("utf-16-le"), "<u2") <= ord(" ")))


def _is_grid(table: LexborNode) -> bool:
    """A table of data is kept or dropped whole."""
    return table.css_first("th") is not None and not lays_out_page(table)


def _measures(counts: Floats, total: float) -> dict[str, Floats]:
    chars = counts[..., _CHARS] + 1
    return {
        "share": (chars - counts[..., _LINKED]) / total,
        "linked": counts[..., _LINKED] / chars,
        "stops": counts[..., _STOPS] / chars,
        "run": chars / (1 + counts[..., _LINKS] + counts[..., _HEADINGS]),
    }


@lru_cache(maxsize=20_000)
def _names_in(classes: str) -> int:
    """A bit for each kind of name."""
    return sum(bool(pattern.search(classes.lower())) << bit for bit, pattern in enumerate(_NAMES.values()))

"""Cut a page into blocks, and describe each for the model that chooses the main text."""

import re
from collections import defaultdict
from functools import lru_cache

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
_COUNTED = {
    "p": _PARAGRAPHS,
    "h1": _HEADLINES,
    **dict.fromkeys(("h2", "h3", "h4", "h5"), _HEADINGS),
    **dict.fromkeys(("pre", "th", "dt"), _EXHIBITS),
}
# A cell is a block only where its table lays out the page.
_SELECTOR = f"a[href], td:has(> div, > p, > table, > br), {', '.join((*_CONTAINERS[:-1], *_COUNTED))}"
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
        body, headline = tree.body, headline_of(tree)
        assert body
        self.nodes, self.parents, self._texts = [body], [0], [body.text_lexbor()]
        self._numbers = {body.mem_id: 0}
        counts = [_counts_of(self._texts[0])]
        anchors: defaultdict[int, list[str]] = defaultdict(list)
        in_grids = {node.mem_id for table in tree.css("table") if _is_grid(table) for node in table.css("td, div, ul")}
        for node in tree.css(_SELECTOR):
            tag, owner = node.tag or "", self.around(node.parent)
            if tag == "a":
                anchors[owner].append(node.text_lexbor())
            elif tag in _COUNTED:
                counts[owner][_COUNTED[tag]] += 1
            elif node.mem_id not in in_grids and (text := node.text_lexbor()) and not text.isspace():
                self._numbers[node.mem_id] = len(counts)
                self.nodes.append(node)
                self.parents.append(owner)
                self._texts.append(text)
                counts.append(inner := _counts_of(text))
                counts[owner][_CHARS] -= inner[_CHARS]
                counts[owner][_STOPS] -= inner[_STOPS]
        for owner, texts in anchors.items():
            counts[owner][_LINKED], counts[owner][_LINKS] = visible_length("".join(texts)), len(texts)
        if headline is not None and headline.tag != "h1":
            counts[self.around(headline)][_HEADLINES] += 1
        # A link around a container has that container's text.
        for number in range(1, len(counts)):
            outer = counts[self.parents[number]]
            if outer[_LINKED] > outer[_CHARS]:
                moved = min(outer[_LINKED] - outer[_CHARS], visible_length(self._texts[number]))
                outer[_LINKED] -= moved
                counts[number][_LINKED] += moved
        self._ends = list(range(1, len(counts) + 1))
        for number in range(len(counts) - 1, 0, -1):
            self._ends[self.parents[number]] = max(self._ends[self.parents[number]], self._ends[number])
        self._own = np.array(counts, float)
        sums = np.vstack([np.zeros(len(counts[0])), self._own.cumsum(axis=0)])
        self._whole = sums[self._ends] - sums[:-1]
        self.chars = self._own[:, _CHARS]
        self.prose = np.maximum(self.chars - self._own[:, _LINKED], 0)
        self.has_headline, self.has_exhibit = self._own[:, _HEADLINES] > 0, self._own[:, _EXHIBITS] > 0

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
        size, own, whole, prose = len(self.nodes), self._own, self._whole, self.prose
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
    return len(text) - int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) <= ord(" ")))


def _is_grid(table: LexborNode) -> bool:
    """A table of data is kept or dropped whole."""
    return table.css_first("th") is not None and not lays_out_page(table)


def _counts_of(text: str) -> list[int]:
    return [visible_length(text), text.count(".") + text.count(",") + text.count("\u3002"), 0, 0, 0, 0, 0, 0]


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

"""A site's template: the lines, title parts and links that recur across its pages."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, repeat
from zlib import crc32

import numpy as np

from focuscrawl.core.records import Document, Link, PageSample, Relation, Role, SiteTemplate
from focuscrawl.web.locating.urls import url_id

MIN_PAGES = 3
_TITLE_SEAM = re.compile(r"(\s+[-|:/~\u2013\u2014\u00b7\u2022\u00ab\u00bb\u203a]{1,2}\s+|\s*[|\uff5c]\s*)")
_LINES_AT_EACH_END = 150
_MASTHEAD_LINES = 8
_MAX_LINKS = 400
_LONG_LINE = 40  # Characters. A shorter line on its own may be a heading that many pages share, such as "Examples".
_LINE_SHARE, _LINK_SHARE = 0.4, 0.6


def sample_of(document: Document) -> PageSample:
    entries = [link for link in document.links if link.relation == Relation.ENTRY]
    links = [link for link in document.links if link.relation in (Relation.NONE, Relation.SECTION)][:_MAX_LINKS]
    lines, keys = _lines_and_keys(document.text)
    lines, keys = list(compress(lines, keys)), list(filter(None, keys))
    if listing := document.role == Role.LISTING:  # From its first entry on, its lines are those of the posts.
        first = entries[0].anchor if entries else ""
        keys = keys[: next((n for n, line in enumerate(lines[:_MASTHEAD_LINES]) if first[:20] in line), 0)]
    interjections = map(_interjection_key, () if listing else document.interjections)
    return PageSample(
        url_id(document.url),
        listing,
        array("I", {*keys[:_LINES_AT_EACH_END], *keys[-_LINES_AT_EACH_END:], *interjections}),
        array("I", set(_keys(title_parts(document.title)))),
        array("I", _keys(map(_link_text, links))),
        array("q", [url_id(link.url) for link in links]),
    )


def template_of(samples: Sequence[PageSample]) -> SiteTemplate:
    links = _recurring([sample.links for sample in samples], _LINK_SHARE)
    pairs = (pair for sample in samples for pair in zip(sample.links, sample.targets, strict=True))
    content, listings = ([sample for sample in samples if sample.listing == side] for side in (False, True))
    # All pages of one listing share its name, so that is template only if a post has it too.
    of_posts = {key for sample in content for key in sample.title_parts}
    titles = [_recurring([sample.title_parts for sample in group], _LINE_SHARE) for group in (content, listings)]
    return SiteTemplate(
        0,
        _recurring([sample.lines for sample in content], _LINE_SHARE)
        | _recurring([sample.lines for sample in listings], _LINK_SHARE),
        titles[0] | (titles[1] & of_posts),
        links,
        frozenset(target for key, target in pairs if key in links),
    )


def is_in_template(link: Link, template: SiteTemplate) -> bool:
    return bool(template.links) and link.relation != Relation.ENTRY and _key(_link_text(link)) in template.links


def title_parts(title: str) -> list[str]:
    return [part for part in _TITLE_SEAM.split(title)[::2] if part]


def for_judging(document: Document, template: SiteTemplate) -> Document:
    """Nothing of the template is left."""
    if not (template.lines or template.title_parts):
        return document
    text, (lines, keys) = document.text, _lines_and_keys(document.text)
    if not template.lines.isdisjoint(keys):
        text = "\n".join([line for line, key in zip(lines, keys, strict=True) if key not in template.lines])
    return document._replace(title=_own_title(document.title, template), text=text)


def for_reading(document: Document, template: SiteTemplate) -> Document:
    """A short line of the template stays where it stands alone among the page's own, if it heads something."""
    if document.kind != "html" or not (template.lines or template.title_parts):
        return document
    lines, keys = _lines_and_keys(document.text)
    filled = list(compress(range(len(lines)), keys))
    shared = [True, *map(template.lines.__contains__, filter(None, keys)), True]
    dropped = {
        number
        for number, before, here, after in zip(filled, shared, shared[1:], shared[2:], strict=False)
        if here
        and not lines[number].startswith(" ")
        and (before or after or len(lines[number]) >= _LONG_LINE or _interjection_key(lines[number]) in template.lines)
        and _has_words(lines[number])
    }
    text = re.sub(r"\n\n\n+", "\n\n", "\n".join(line for number, line in enumerate(lines) if number not in dropped))
    return document._replace(
        title=_own_title(document.title, template) or document.title, text=text.strip("\n") or document.text
    )


def _link_text(link: Link) -> str:
    """A link in running text has other words around it on each page."""
    return f"{link.url} {link.place} {link.context[-60:]}"


def _has_words(line: str) -> bool:
    """A closing brace recurs too, and code needs it."""
    return any(map(str.isalpha, line))


def _own_title(title: str, template: SiteTemplate) -> str:
    pieces = _TITLE_SEAM.split(title)
    while pieces and _key(pieces[-1]) in template.title_parts:
        del pieces[-2:]
    while pieces and _key(pieces[0]) in template.title_parts:
        del pieces[:2]
    return "".join(pieces)


def _recurring(keys: list[Sequence[int]], share: float) -> frozenset[int]:
    if len(keys) < MIN_PAGES:
        return frozenset()
    values, counts = np.unique(np.concatenate(keys), return_counts=True)
    # Among few pages, a handful on one subject can share a line by chance.
    return frozenset(values[counts >= max(MIN_PAGES, min(0.75 * len(keys), 2 + share * len(keys)))].tolist())


@lru_cache(maxsize=1)  # The same text is asked for several times in a row.
def _lines_and_keys(text: str) -> tuple[list[str], list[int]]:
    """An empty line has the key 0."""
    lines = text.split("\n")
    return lines, list(_keys(lines))


def _keys(lines: Iterable[str]) -> Iterator[int]:
    """`_key` of each line, without a call for each."""
    return map(crc32, map(str.encode, map(str.strip, lines), repeat("utf-8"), repeat("replace")))


def _interjection_key(line: str) -> int:
    """A second key, which is in the template if the line recurs as an interjection."""
    return _key(f"\0{line.strip()}")


def _key(text: str) -> int:
    return crc32(text.strip().encode("utf-8", "replace"))

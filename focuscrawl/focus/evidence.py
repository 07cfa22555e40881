"""Pool what every in-link says about a URL, as text and running sums that outlive any one model."""

import struct
from typing import NamedTuple

import numpy as np

from focuscrawl.core.records import AnalysedLink, FetchPurpose, Relation, Tier, UrlRecord
from focuscrawl.focus.memory import ENTRIES, ON_TOPIC

SOURCE = np.dtype([("id", "<i8"), ("score", "<f4"), ("position", "<u2"), ("fanout", "<u2")])

_pack_source = struct.Struct("<qfHH").pack
NEUTRAL_SCORE = 0.1  # Of a source that says nothing for or against its links, such as a sitemap.
LISTS = (Relation.SITEMAP, Relation.FEED, Relation.GUESS)  # These are read as lists of URLs, and not as pages.
_FROM_A_SEARCH = {Relation.ENTRY.value: Relation.RESULT.value, Relation.NEXT.value: Relation.SEARCH.value}
_MAX_SOURCES = 16
_ANCHOR_TERMS = 16
_CONTEXT_TERMS = 48
_SECTIONS = 24
_POSITIONS = 2**16


class Referrer(NamedTuple):
    """The page on which links were seen."""

    record: UrlRecord
    score: float
    sequence: int
    fanout: int
    zone: int = 0
    sections: str = ""  # The keys of the section that this page lists, if it does.


def first_record(analysed: AnalysedLink, tier: int, position: int = 0, reach: int = 0) -> UrlRecord:
    """A URL that the user gave."""
    url, stamp = analysed.link.url, position / _POSITIONS
    return UrlRecord(
        analysed.id,
        url,
        analysed.host,
        url_terms=analysed.url_terms,
        first_seen=stamp,
        last_seen=-stamp,
        reach=reach,
        tier=int(tier),
    )


def with_link(known: UrlRecord | None, analysed: AnalysedLink, position: int, referrer: Referrer) -> UrlRecord:
    """The record after one more page is seen to link to it."""
    link, parent, score = analysed.link, referrer.record, referrer.score
    source = _pack_source(parent.id, score, min(position, _POSITIONS - 1), min(referrer.fanout, _POSITIONS - 1))
    barren = 0 if score >= ON_TOPIC or link.relation == Relation.ENTRY else parent.barren + 1
    offset, sections, relation = position / _POSITIONS, analysed.sections, link.relation
    if parent.relation == Relation.SEARCH:
        relation = _FROM_A_SEARCH.get(relation, relation)
    elif relation in (Relation.ENTRY, Relation.NEXT):
        sections = _pooled(sections, referrer.sections, True, _SECTIONS)
    if known is None:
        return UrlRecord(
            analysed.id, link.url, analysed.host, parent=parent.id, anchor=link.anchor,
            depth=1 if relation == Relation.SITEMAP else parent.depth + 1,
            anchor_terms=analysed.anchor_terms, context_terms=analysed.context_terms, url_terms=analysed.url_terms,
            place=link.place, hint=link.hint, inlinks=1, menu_links=int(link.menu), nofollow_links=int(link.nofollow),
            relevance=score, sources=source, barren=barren, first_seen=referrer.sequence + offset,
            last_seen=referrer.sequence - offset, reach=referrer.zone, relation=relation, sections=sections,
            purpose=(FetchPurpose.SITEMAP if relation in LISTS else FetchPurpose.VISIT).value,
        )  # fmt: skip
    better = score * known.inlinks > known.relevance
    sources = known.sources + source
    if len(sources) > _MAX_SOURCES * SOURCE.itemsize:
        sources = sources[SOURCE.itemsize :] if better else known.sources
    anchor, context = known.anchor_terms, known.context_terms
    if link.relation == Relation.ENTRY and tells_more(analysed, known):
        # A teaser is the page's own text, which says more than any words around a link to it.
        anchor, context = analysed.anchor_terms, analysed.context_terms
    elif link.relation != Relation.ENTRY and known.relation not in ENTRIES:
        context = _pooled(context, analysed.context_terms, better, _CONTEXT_TERMS)
    if parent.depth + 1 < known.depth:
        known = known._replace(depth=parent.depth + 1, parent=parent.id, anchor=link.anchor)
    return known._replace(
        anchor_terms=_pooled(anchor, analysed.anchor_terms, better, _ANCHOR_TERMS),
        context_terms=context,
        place=link.place if better or not known.place else known.place,
        hint=known.hint or link.hint,
        inlinks=known.inlinks + 1,
        menu_links=known.menu_links + link.menu,
        nofollow_links=known.nofollow_links + link.nofollow,
        relevance=known.relevance + score,
        sources=sources,
        barren=min(known.barren, barren),
        last_seen=referrer.sequence - offset,
        reach=known.reach | referrer.zone,
        relation=relation if relation == Relation.RESULT else known.relation or relation,
        sections=_pooled(known.sections, sections, True, _SECTIONS),
    )


def tells_more(entry: AnalysedLink, known: UrlRecord) -> bool:
    """Whether a listing's entry is the first for its URL, or has a teaser where the earlier ones had only a title."""
    return known.relation not in ENTRIES or len(entry.context_terms) > 2 * len(known.context_terms)


def redirected(origin: UrlRecord, analysed: AnalysedLink, zone: int) -> UrlRecord:
    """A redirect's target keeps the evidence that chose its origin, and is fetched next."""
    return origin._replace(
        id=analysed.id,
        url=analysed.link.url,
        host=analysed.host,
        url_terms=analysed.url_terms,
        reach=zone,
        redirects=origin.redirects + 1,
        tier=int(Tier.FRESH if origin.tier >= Tier.SPARE else max(origin.tier, Tier.SEED)),
    )


def merged(known: UrlRecord, direct: UrlRecord) -> UrlRecord:
    """A record that is already known, now also named by the user or by a redirect."""
    return known._replace(
        tier=max(known.tier, direct.tier),
        depth=min(known.depth, direct.depth),
        parent=direct.parent if direct.depth < known.depth else known.parent,
        reach=known.reach | direct.reach,
        redirects=direct.redirects,
    )


def _pooled(old: str, new: str, new_first: bool, limit: int) -> str:
    if not new or new == old or (not new_first and old.count(" ") >= limit - 1):
        return old
    terms = f"{new} {old}" if new_first else f"{old} {new}"
    return " ".join(list(dict.fromkeys(terms.split()))[:limit])

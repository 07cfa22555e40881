"""Pool what every in-link says about a URL, as text and running sums that outlive any one model."""

import struct
from typing import NamedTuple

import numpy as np

from focuscrawl.core.records import AnalysedLink, Relation, Tier, UrlRecord

SOURCE = np.dtype([("id", "<i8"), ("score", "<f4"), ("position", "<u2"), ("fanout", "<u2")])

_pack_source = struct.Struct("<qfHH").pack
NEUTRAL_SCORE = 0.1  # Of a source that says nothing for or against its links, such as a sitemap.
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
    source = _pack_source(parent.id, score, position, referrer.fanout)
    barren = 0 if score >= 0.5 or link.relation == Relation.ENTRY else parent.barren + 1
    offset, sections = position / _POSITIONS, analysed.sections
    if link.relation in (Relation.ENTRY, Relation.NEXT):
        sections = _pooled(sections, referrer.sections, True, _SECTIONS)
    if known is None:
        return UrlRecord(
            analysed.id, link.url, analysed.host, parent.depth + 1, parent.id, link.anchor,
            analysed.anchor_terms, analysed.context_terms, analysed.url_terms, link.place, link.hint,
            1, int(link.menu), int(link.nofollow), score, source, barren,
            referrer.sequence + offset, referrer.sequence - offset, referrer.zone,
            relation=link.relation, sections=sections,
        )  # fmt: skip
    better = score * known.inlinks > known.relevance
    sources = known.sources + source
    if len(sources) > _MAX_SOURCES * SOURCE.itemsize:
        sources = sources[SOURCE.itemsize :] if better else known.sources
    if link.relation == Relation.ENTRY and tells_more(analysed, known):
        # A teaser is the page's own text, which says more than any words around a link to it.
        known = known._replace(anchor_terms=analysed.anchor_terms, context_terms=analysed.context_terms)
    if parent.depth + 1 < known.depth:
        known = known._replace(depth=parent.depth + 1, parent=parent.id, anchor=link.anchor)
    return UrlRecord(
        known.id, known.url, known.host, known.depth, known.parent, known.anchor,
        _pooled(known.anchor_terms, analysed.anchor_terms, better, _ANCHOR_TERMS),
        known.context_terms if Relation.ENTRY in (known.relation, link.relation)
        else _pooled(known.context_terms, analysed.context_terms, better, _CONTEXT_TERMS),
        known.url_terms, link.place if better or not known.place else known.place, known.hint or link.hint,
        known.inlinks + 1, known.menu_links + link.menu, known.nofollow_links + link.nofollow,
        known.relevance + score, sources, min(known.barren, barren),
        known.first_seen, referrer.sequence - offset, known.reach | referrer.zone,
        known.redirects, known.tier, known.purpose,
        known.relation or link.relation, _pooled(known.sections, sections, True, _SECTIONS),
    )  # fmt: skip


def tells_more(entry: AnalysedLink, known: UrlRecord) -> bool:
    """Whether a listing's entry is the first for its URL, or has a teaser where the earlier ones had only a title."""
    return known.relation != Relation.ENTRY or len(entry.context_terms) > 2 * len(known.context_terms)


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

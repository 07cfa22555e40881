"""Formal Concept Analysis: group pages by the key terms that they share."""

from collections.abc import Sequence
from typing import NamedTuple


class FormalConcept(NamedTuple):
    """The pages of the extent are all those that have every term of the intent, and they share no other."""

    extent: frozenset[int]
    intent: frozenset[int]


def concept_lattice(pages: Sequence[frozenset[int]], limit: int) -> list[FormalConcept]:
    """The concepts with a page and a term, widest first. A lattice can be exponential, so only `limit` are kept."""
    extents: dict[frozenset[int], frozenset[int]] = {}
    for terms in pages:
        # Every intent is an intersection of pages, so a new page adds only its intersections with the known ones.
        for intent in [terms, *(terms & known for known in extents)]:
            if intent and intent not in extents:
                extents[intent] = frozenset(number for number, page in enumerate(pages) if intent <= page)
        widest = sorted(extents, key=lambda intent: (-len(extents[intent]), -len(intent)))[:limit]
        extents = {intent: extents[intent] for intent in widest}
    return [FormalConcept(extent, intent) for intent, extent in extents.items()]

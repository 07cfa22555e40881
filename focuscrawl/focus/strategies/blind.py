"""Breadth-first and depth-first order, each taking a page's first link first."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.ranking.ranker import Ranker

# Keeps 16 bits of link position and 27 bits of page number distinct in a double.
_PAGES = 2.0**27


class BreadthFirst(Ranker):
    focused = learns = False

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        return np.array([1 - (min(record.depth, 126) + record.first_seen / _PAGES + 1) / 128 for record in records])


class DepthFirst(Ranker):
    focused = learns = False

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        return np.array([(record.last_seen + 1) / _PAGES for record in records])

"""Breadth-first and depth-first order, each taking a page's first link first."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.focus.ranker import Ranker
from focuscrawl.records import Floats, Lead

# Keeps 16 bits of link position and 27 bits of page number distinct in a double.
_PAGES = 2.0**27


class BreadthFirst(Ranker):
    focused = learns = False

    def score(self, leads: Sequence[Lead]) -> Floats:
        return np.array([1 - (min(lead.depth, 126) + lead.first_seen / _PAGES + 1) / 128 for lead in leads])


class DepthFirst(Ranker):
    focused = learns = False

    def score(self, leads: Sequence[Lead]) -> Floats:
        return np.array([(lead.last_seen + 1) / _PAGES for lead in leads])

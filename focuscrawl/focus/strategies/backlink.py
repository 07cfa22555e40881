"""The URL that most fetched pages link to goes first, whatever the topic."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.focus.inheritance import ties_by_discovery
from focuscrawl.focus.ranker import Ranker
from focuscrawl.records import Floats, Lead


class Backlink(Ranker):
    focused = learns = False

    def score(self, leads: Sequence[Lead]) -> Floats:
        inlinks = np.array([lead.inlinks for lead in leads], float)
        return ties_by_discovery(inlinks / (inlinks + 100), leads)

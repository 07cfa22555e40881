"""The URL that most fetched pages link to goes first, whatever the topic."""

from collections.abc import Sequence

import numpy as np

from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.ranking.ranker import Ranker
from focuscrawl.focus.strategies.support.page_rater import ties_by_discovery


class Backlink(Ranker):
    focused = learns = False

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        inlinks = np.array([record.inlinks for record in records], float)
        return ties_by_discovery(inlinks / (inlinks + 100), records)

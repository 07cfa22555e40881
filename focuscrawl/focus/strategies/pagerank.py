"""PageRank over the graph seen so far, whatever the topic.

Unfetched URLs have no known links, so their rank returns to all pages alike. That only scales the solution, which
leaves rank = 1 + damping * inflow, where inflow sums rank / links over a page's sources.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.evidence import SOURCE
from focuscrawl.focus.memory import TrainingPage, adjacency
from focuscrawl.focus.ragged import unpack
from focuscrawl.focus.ranking.ranker import Ranker
from focuscrawl.focus.strategies.support.page_rater import ties_by_discovery

_DAMPING = 0.85
_ITERATIONS = 50


class PageRank(Ranker):
    focused = False

    def __init__(self, context: FocusContext) -> None:
        super().__init__(context)
        self._inflow: defaultdict[int, float] = defaultdict(float)

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        sources, groups = unpack((record.sources for record in records), SOURCE)
        at_least = groups.total(1 / sources["fanout"].clip(1))  # Sources that left the memory have a rank of 1 or more.
        inflow = np.maximum([self._inflow.get(record.id, 0.0) for record in records], at_least)
        return ties_by_discovery(inflow / (inflow + 1), records)

    def observe(self, pages: Sequence[TrainingPage]) -> None:
        """Until the next full computation, a new page passes on the rank that it had in the queue."""
        for page in pages:
            share = (1 + _DAMPING * self._inflow[page.id]) / max(1, len(page.outlinks))
            for target in page.outlinks.tolist():
                self._inflow[target] += share

    def learn(self) -> Iterator[None]:
        pages = self.memory.fetched()
        if not pages:
            return
        backlinks = adjacency(pages).T
        counts = np.array([len(page.outlinks) for page in pages])
        shares = np.zeros(len(pages))
        for _ in range(_ITERATIONS):
            shares = (1 + _DAMPING * (backlinks @ shares)) / counts.clip(1)
        yield
        targets, slots = np.unique(np.concatenate([page.outlinks for page in pages]), return_inverse=True)
        inflow = np.bincount(slots, np.repeat(shares, counts), len(targets))
        self._inflow = defaultdict(float, zip(targets.tolist(), inflow.tolist(), strict=True))

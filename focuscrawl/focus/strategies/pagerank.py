"""PageRank over the graph seen so far, whatever the topic.

Unfetched URLs have no known links, so their rank returns to all pages alike. That only scales the solution, which
leaves rank = 1 + damping * inflow, where inflow sums rank / links over a page's sources.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from focuscrawl.focus.evidence import SOURCE
from focuscrawl.focus.inheritance import ties_by_discovery
from focuscrawl.focus.link_features import unpack
from focuscrawl.focus.memory import Visit, adjacency
from focuscrawl.focus.ranker import Knowledge, Ranker
from focuscrawl.records import Floats, Lead

_DAMPING = 0.85
_ITERATIONS = 50


class PageRank(Ranker):
    focused = False

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__(knowledge)
        self._inflow: defaultdict[int, float] = defaultdict(float)

    def score(self, leads: Sequence[Lead]) -> Floats:
        sources, groups = unpack((lead.sources for lead in leads), SOURCE)
        at_least = groups.total(1 / sources["fanout"].clip(1))  # Sources that left the memory have a rank of 1 or more.
        inflow = np.maximum([self._inflow.get(lead.id, 0.0) for lead in leads], at_least)
        return ties_by_discovery(inflow / (inflow + 1), leads)

    def observe(self, visits: Sequence[Visit]) -> None:
        """Until the next full computation, a new page passes on the rank that it had in the queue."""
        for visit in visits:
            share = (1 + _DAMPING * self._inflow[visit.id]) / max(1, len(visit.outlinks))
            for target in visit.outlinks.tolist():
                self._inflow[target] += share

    def learn(self) -> Iterator[None]:
        visits = self.memory.fetched()
        if not visits:
            return
        backlinks = adjacency(visits).T
        counts = np.array([len(visit.outlinks) for visit in visits])
        shares = np.zeros(len(visits))
        for _ in range(_ITERATIONS):
            shares = (1 + _DAMPING * (backlinks @ shares)) / counts.clip(1)
        yield
        targets, slots = np.unique(np.concatenate([visit.outlinks for visit in visits]), return_inverse=True)
        inflow = np.bincount(slots, np.repeat(shares, counts), len(targets))
        self._inflow = defaultdict(float, zip(targets.tolist(), inflow.tolist(), strict=True))

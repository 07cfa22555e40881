"""What most classic strategies share: they rate pages, and a link inherits the worth of its best source."""

from collections.abc import Iterator, Sequence

import numpy as np

from focuscrawl.focus.evidence import SOURCE
from focuscrawl.focus.link_features import unpack
from focuscrawl.focus.memory import Visit
from focuscrawl.focus.ranker import Knowledge, Ranker
from focuscrawl.records import Floats, Lead


def ties_by_discovery(scores: Floats, leads: Sequence[Lead]) -> Floats:
    """The same order, except that of two equal leads the one seen first wins."""
    seen = np.array([lead.first_seen for lead in leads])
    return (scores.astype(float).clip(0, 1) + 1e-6) * (1 - 1e-5 * (1 + seen / (seen + 1e4)))


class PageRater(Ranker):
    """A subclass supplies `fit` and `rate`."""

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__(knowledge)
        self.worth: dict[int, float] = {}
        self._usual_worth = (0.0, 0.5)  # Of an off-topic and an on-topic page.

    def fit(self, visits: Sequence[Visit]) -> None:
        """Build the model afresh. There may be no visits, and none of them need be on topic."""
        raise NotImplementedError

    def rate(self, visits: Sequence[Visit]) -> Floats:
        """What each page's links are worth, between 0 and 1."""
        raise NotImplementedError

    def score(self, leads: Sequence[Lead]) -> Floats:
        return ties_by_discovery(self.inherited(leads), leads)

    def inherited(self, leads: Sequence[Lead]) -> Floats:
        """A source that has left the memory is worth what pages with its verdict usually are."""
        sources, groups = unpack((lead.sources for lead in leads), SOURCE)
        guesses = np.interp(sources["score"], (0, 1), self._usual_worth).tolist()
        return groups.best(np.fromiter(map(self.worth.get, sources["id"].tolist(), guesses), float, len(sources)))

    def observe(self, visits: Sequence[Visit]) -> None:
        if not self.worth:  # The first pages may come before the first `learn`.
            self.fit([*self.memory.visits.values(), *visits])
        self._note(visits)

    def learn(self) -> Iterator[None]:
        self.fit(list(self.memory.visits.values()))
        yield
        self.worth = {}
        if visits := self.memory.fetched():
            worth, verdicts = self._note(visits), np.array([visit.score for visit in visits])
            off, on = 1 - verdicts, verdicts
            self._usual_worth = (float(off @ worth / (off.sum() + 0.1)), float(on @ worth / (on.sum() + 0.1)))

    def _note(self, visits: Sequence[Visit]) -> Floats:
        worth = self.rate(visits)
        self.worth.update(zip((visit.id for visit in visits), worth.tolist(), strict=True))
        return worth

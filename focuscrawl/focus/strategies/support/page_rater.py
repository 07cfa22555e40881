"""What most classic strategies share: they rate pages, and a link inherits the worth of its best source."""

from collections.abc import Iterator, Sequence

import numpy as np

from focuscrawl.core.records import Floats, UrlRecord
from focuscrawl.focus.context import FocusContext
from focuscrawl.focus.evidence import SOURCE
from focuscrawl.focus.memory import TrainingPage
from focuscrawl.focus.ragged import unpack
from focuscrawl.focus.ranking.ranker import Ranker


def ties_by_discovery(scores: Floats, records: Sequence[UrlRecord]) -> Floats:
    """The same order, except that of two equal URLs the one seen first wins."""
    seen = np.array([record.first_seen for record in records])
    return (scores.astype(float).clip(0, 1) + 1e-6) * (1 - 1e-5 * (1 + seen / (seen + 1e4)))


class PageRater(Ranker):
    """A subclass supplies `fit` and `rate`."""

    def __init__(self, context: FocusContext) -> None:
        super().__init__(context)
        self.worth: dict[int, float] = {}
        self._usual_worth = (0.0, 0.5)  # Of an off-topic and an on-topic page.

    def fit(self, pages: Sequence[TrainingPage]) -> None:
        """Build the model afresh. There may be no pages, and none of them need be on topic."""
        raise NotImplementedError

    def rate(self, pages: Sequence[TrainingPage]) -> Floats:
        """What each page's links are worth, between 0 and 1."""
        raise NotImplementedError

    def score(self, records: Sequence[UrlRecord]) -> Floats:
        return ties_by_discovery(self.inherited(records), records)

    def inherited(self, records: Sequence[UrlRecord]) -> Floats:
        """A source that has left the memory is worth what pages with its verdict usually are."""
        sources, groups = unpack((record.sources for record in records), SOURCE)
        guesses = np.interp(sources["score"], (0, 1), self._usual_worth).tolist()
        return groups.best(np.fromiter(map(self.worth.get, sources["id"].tolist(), guesses), float, len(sources)))

    def observe(self, pages: Sequence[TrainingPage]) -> None:
        if not self.worth:  # The first pages may come before the first `learn`.
            self.fit([*self.memory.pages.values(), *pages])
        self._note(pages)

    def learn(self) -> Iterator[None]:
        self.fit(list(self.memory.pages.values()))
        yield
        self.worth = {}
        if pages := self.memory.fetched():
            worth, verdicts = self._note(pages), np.array([page.score for page in pages])
            off, on = 1 - verdicts, verdicts
            self._usual_worth = (float(off @ worth / (off.sum() + 0.1)), float(on @ worth / (on.sum() + 0.1)))

    def _note(self, pages: Sequence[TrainingPage]) -> Floats:
        worth = self.rate(pages)
        self.worth.update(zip((page.id for page in pages), worth.tolist(), strict=True))
        return worth
